//! `closure!` and `thunk!`: closures that carry the stack that made them.
//!
//! ```text
//! closure!(|x| BODY)
//!
//! { let stack = Stack::current(); |x| { let guard = Stack::enter_closure(&*stack); BODY } }
//! ```
//!
//! The closure is the block's value, so its signature is still inferred from the expected type.
//! `ccprof-macros` has given it the captures of edition 2021, so it borrows the `'static` stack itself,
//! not the local variable, and can outlive the block.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ExprClosure;

use crate::syntax::compile_error;
use crate::{fragments, guard};

/// Makes a closure push its maker's centres on its caller's stack.
pub fn closure(closure: TokenStream) -> TokenStream {
    carrying(closure, quote!(enter_closure))
}

/// Makes a closure replace its caller's stack with its maker's.
pub fn thunk(closure: TokenStream) -> TokenStream {
    carrying(closure, quote!(resume))
}

fn carrying(closure: TokenStream, enter: TokenStream) -> TokenStream {
    let mut closure: ExprClosure = match syn::parse2(fragments::parenthesise(closure)) {
        Ok(closure) => closure,
        Err(error) => return compile_error(error),
    };
    let stack = guard::variable("stack");
    let guard = guard::hold(quote!(::__ccprof::Stack::#enter(&*#stack)));
    guard::prepend_to_closure(&mut closure, guard);
    quote!({ let #stack = ::__ccprof::Stack::current(); #closure })
}
