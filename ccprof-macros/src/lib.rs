//! The macros of ccprof. Use them through `ccprof-rt`.
//!
//! This crate only hands tokens to `ccprof-expand`. It stays on edition 2021 because the tokens that
//! a macro makes have the macro's edition: a 2021 block keeps the temporaries of its last expression
//! alive for the enclosing statement, as the bare expression would.

use ccprof_expand::{Build, Deferred};
use proc_macro::TokenStream;

/// Makes a function a cost centre, or every function in an `impl`, a `trait` or an inline `mod`.
///
/// - `#[cost_centre(name = "layout")]` chooses the name that reports show.
/// - `#[cost_centre(values(a, b))]` makes these arguments value sites, as `value!` would.
/// - `#[cost_centre(skip)]` exempts an item inside an annotated one.
/// - On a lazy static, it charges the initialiser to `MAIN;CAF`, whoever asks first.
///
/// Outside `cargo ccprof`, the item is left as it is.
#[proc_macro_attribute]
pub fn cost_centre(arguments: TokenStream, item: TokenStream) -> TokenStream {
    ccprof_expand::cost_centre(arguments.into(), item.into(), build()).into()
}

/// Another spelling of [`macro@cost_centre`].
#[proc_macro_attribute]
pub fn cost_center(arguments: TokenStream, item: TokenStream) -> TokenStream {
    cost_centre(arguments, item)
}

/// `scc!("name", expression)` evaluates the expression in a cost centre of that name.
///
/// To charge asynchronous work, give it an async block: `scc!("name", async { … }).await`.
#[proc_macro]
pub fn scc(input: TokenStream) -> TokenStream {
    ccprof_expand::scc(input.into(), build()).into()
}

/// `closure!(|x| …)` is a closure that remembers the stack that made it.
///
/// Each call runs under the caller's stack, followed by those of the maker's cost centres that the
/// two stacks do not share.
#[proc_macro]
pub fn closure(input: TokenStream) -> TokenStream {
    ccprof_expand::deferred(Deferred::Closure, input.into(), build()).into()
}

/// `thunk!(|| …)` is a closure that runs under the stack that made it; its caller pays nothing.
///
/// `thunk!(expression)` is short for `thunk!(move || expression)`.
#[proc_macro]
pub fn thunk(input: TokenStream) -> TokenStream {
    ccprof_expand::deferred(Deferred::Thunk, input.into(), build()).into()
}

/// ccprof's rustc wrapper sets the variable. It builds in a target directory of its own, so cargo
/// need not track it.
fn build() -> Build {
    match std::env::var_os("CCPROF_INSTRUMENT") {
        Some(_) => Build::Profiled,
        None => Build::Plain,
    }
}
