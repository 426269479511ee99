//! `closure!` and `thunk!`: closures that carry the stack that made them.
//!
//! ```text
//! closure!(|x| BODY)
//!
//! { let stack = Stack::current(); |x| { let guard = Stack::enter_closure(&*stack); BODY } }
//! ```
//!
//! The closure is the block's value, so its signature is still inferred from the expected type.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::spanned::Spanned;
use syn::{Error, Expr, ExprClosure, Result, parse_quote};

use crate::syntax::{compile_error, last_argument};
use crate::{Build, fragments, guard};

const NOT_A_CLOSURE: &str = "expected a closure, as in `closure!(|x| f(x))`";
const NOT_A_THUNK: &str = "expected one closure or expression, as in `thunk!(|| f(x))`";
const ASYNC: &str = "an async closure cannot carry a stack; \
    return `async { … }.in_current_stack()` from an ordinary closure";

/// Which of GHC's rules a closure is entered by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deferred {
    /// The maker's centres are pushed on the caller's stack.
    Closure,
    /// The maker's stack replaces the caller's.
    Thunk,
}

/// Expands `closure!(input)` or `thunk!(input)`.
pub fn deferred(kind: Deferred, input: TokenStream, build: Build) -> TokenStream {
    let parser = |input: ParseStream| parse(kind, input);
    let mut closure = match parser.parse2(fragments::parenthesise(input)) {
        Ok(closure) => closure,
        Err(error) => return compile_error(error),
    };
    if let Some(keyword) = &closure.asyncness {
        let error = compile_error(Error::new(keyword.span, ASYNC));
        return quote!({ #error #closure });
    }
    if closure.capture.is_none() {
        capture_by_2021_rules(&mut closure);
    }
    if build == Build::Plain {
        return closure.into_token_stream();
    }
    let stack = guard::variable("stack");
    let enter = match kind {
        Deferred::Closure => quote!(::__ccprof::Stack::enter_closure(&*#stack)),
        Deferred::Thunk => quote!(::__ccprof::Stack::resume(&*#stack)),
    };
    guard::prepend_to_closure(&mut closure, guard::hold(enter));
    quote!({ let #stack = ::__ccprof::Stack::current(); #closure })
}

fn parse(kind: Deferred, input: ParseStream) -> Result<ExprClosure> {
    let usage = match kind {
        Deferred::Closure => NOT_A_CLOSURE,
        Deferred::Thunk => NOT_A_THUNK,
    };
    match last_argument(input, usage)? {
        Expr::Closure(closure) => Ok(closure),
        value if kind == Deferred::Thunk => {
            let mut closure: ExprClosure = parse_quote!(move || ());
            *closure.body = value;
            Ok(closure)
        }
        other => Err(Error::new(other.span(), usage)),
    }
}

/// From edition 2021, a closure that uses `&*stack` borrows the `'static` stack itself, not the
/// local variable, and so can outlive the macro's block. The span of a closure decides its edition.
/// Both builds get the macro's, so that they capture and drop alike.
fn capture_by_2021_rules(closure: &mut ExprClosure) {
    let bar = &mut closure.inputs_begin.span;
    *bar = Span::call_site().located_at(*bar);
}
