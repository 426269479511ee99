//! The macros of ccprof. Use them through `ccprof-rt`.
//!
//! This crate reports every misuse, in both builds, and makes the macros vanish from a plain one. It
//! reads bare tokens, so that a plain build need not compile a parser. In a profiled build it hands
//! what it has accepted to `ccprof-expand`.
//!
//! | module | job |
//! |---|---|
//! | `attribute` | `#[cost_centre]`, and the annotations nested in a module |
//! | `annotation`, `item`, `parameters` | check its arguments, its item and what `values(…)` names |
//! | `expression`, `suspension` | `scc!`, `closure!` and `thunk!`; finding an `.await` |
//! | `fragments` | keeps the precedence of `macro_rules!` fragments |
//! | `tokens` | small questions about tokens, and error output |
//!
//! It stays on edition 2021 because the tokens that a macro makes have the macro's edition: a 2021
//! block keeps the temporaries of its last expression alive for the enclosing statement, as the bare
//! expression would.

// The unit tests have other token types than the compiler's, and the conversions are for them.
#![allow(clippy::useless_conversion)]

mod annotation;
mod attribute;
mod expression;
mod fragments;
mod item;
mod parameters;
mod suspension;
mod tokens;

use proc_macro::TokenStream;

/// One of `ccprof-expand`'s functions, in a profiled build.
///
/// ccprof's rustc wrapper sets the variable, and switches the feature on. It builds in a target
/// directory of its own, so cargo need not track the variable.
macro_rules! transform {
    ($function:ident($($input:ident),*)) => {
        match std::env::var_os("CCPROF_INSTRUMENT") {
            None => None,
            #[cfg(feature = "expand")]
            Some(_) => Some(|$($input),*| ccprof_expand::$function($($input.into()),*).into()),
            #[cfg(not(feature = "expand"))]
            Some(_) => return tokens::code("compile_error!(\"cargo did not see `cfg(ccprof)`\");").into(),
        }
    };
}

/// Makes a function a cost centre, or every function in an `impl`, a `trait` or an inline `mod`.
///
/// - `#[cost_centre(name = "layout")]` chooses the name that reports show.
/// - `#[cost_centre(values(a, b))]` makes these arguments value sites, as `value!` would.
/// - `#[cost_centre(skip)]` exempts an item inside an annotated one.
/// - On a lazy static, it charges the initialiser to `MAIN;CAF`, whoever asks first.
///
/// Outside `cargo ccprof`, the item is left as it is.
///
/// ```
/// # use ccprof_macros::cost_centre;
/// struct Lexer<'a>(std::str::SplitWhitespace<'a>);
///
/// #[cost_centre]
/// impl<'a> Lexer<'a> {
///     #[cost_centre(skip)]
///     fn new(text: &'a str) -> Self {
///         Self(text.split_whitespace())
///     }
///
///     fn next_word(&mut self) -> Option<String> {
///         self.0.next().map(str::to_lowercase)
///     }
/// }
///
/// assert_eq!(Lexer::new("One two").next_word().unwrap(), "one");
/// ```
#[proc_macro_attribute]
pub fn cost_centre(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let (arguments, item) = (arguments.into(), item.into());
    attribute::cost_centre(arguments, item, transform!(cost_centre(arguments, item))).into()
}

/// Another spelling of [`macro@cost_centre`].
#[proc_macro_attribute]
pub fn cost_center(arguments: TokenStream, item: TokenStream) -> TokenStream {
    cost_centre(arguments, item)
}

/// `scc!("name", expression)` evaluates the expression in a cost centre of that name.
///
/// To charge asynchronous work, give it an async block: `scc!("name", async { … }).await`.
///
/// ```
/// # use ccprof_macros::scc;
/// let squares: Vec<u32> = scc!("squares", (1..4).map(|n| n * n).collect());
/// assert_eq!(squares, [1, 4, 9]);
/// ```
#[proc_macro]
pub fn scc(input: TokenStream) -> TokenStream {
    expression::scc(input.into(), transform!(scc(input))).into()
}

/// `closure!(|x| …)` is a closure that remembers the stack that made it.
///
/// Each call runs under the caller's stack, followed by those of the maker's cost centres that the
/// two stacks do not share.
///
/// ```
/// # use ccprof_macros::{closure, cost_centre};
/// #[cost_centre]
/// fn labeller(unit: &'static str) -> impl Fn(u32) -> String {
///     // The strings are charged to `labeller`, below whoever calls the closure.
///     closure!(move |n| format!("{n} {unit}"))
/// }
///
/// assert_eq!(labeller("ms")(3), "3 ms");
/// ```
#[proc_macro]
pub fn closure(input: TokenStream) -> TokenStream {
    expression::deferred(input.into(), false, transform!(closure(input))).into()
}

/// `thunk!(|| …)` is a closure that runs under the stack that made it; its caller pays nothing.
///
/// `thunk!(expression)` is short for `thunk!(move || expression)`.
///
/// ```
/// # use ccprof_macros::thunk;
/// let table = std::cell::LazyCell::new(thunk!(vec![0u8; 256]));
/// assert_eq!(table.len(), 256);
/// ```
#[proc_macro]
pub fn thunk(input: TokenStream) -> TokenStream {
    expression::deferred(input.into(), true, transform!(thunk(input))).into()
}
