//! The transform of a function whose recursion the optimiser may make a loop.
//!
//! The recorder's `recursive!` has the body twice, once without a guard, so whatever the optimiser does
//! to the plain function it can do to that copy.
//!
//! ```text
//! fn f(a: A) -> T { BODY }   →   fn f(a: A) -> T { recursive!(centre!(…), { BODY }) }
//! ```
//!
//! A body that may hold a static must exist once. It becomes a closure, which is inlined twice:
//!
//! ```text
//! fn f(a: A) -> T {
//!     let body = body(#[inline(always)] move || { let a = a; BODY });
//!     recursive!(centre!(…), (body()))
//! }
//! ```

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Attribute, Block, Expr, Signature, Stmt};

use crate::guard::{self, variable};
use crate::syntax::{is_one_of, mentions};
use crate::{Facts, async_fn, parameters};

/// How a function may come to call itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Recursion {
    /// It does not, or only through calls that cannot be jumps.
    None,
    /// It calls itself, though not last.
    Direct,
    /// It may be in a cycle of tail calls.
    TailCalls,
    /// The same, and a plain build is likely to inline it into another function of the cycle.
    Inlined,
    /// It is a further step in a ring with a call such as `1 + g()`. That can become a loop only if
    /// it has one centre, since the sum cannot be moved into both copies of `g`.
    Accumulated,
}

pub enum Form {
    Copied,
    Closure,
}

/// `None` if neither form would leave the function as it is.
pub fn form(
    attributes: &[Attribute],
    signature: &Signature,
    body: &Block,
    facts: &Facts,
) -> Option<Form> {
    let (code, output) = (guard::code(body, facts), signature.output.to_token_stream());
    let is_opaque = mentions(output.clone(), &["impl"]);
    // Each copy of a closure has a type of its own.
    let may_return_own_type =
        is_opaque && (mentions(code.clone(), &["async"]) || code.to_string().contains('|'));
    if facts.can_copy(&code) && !may_return_own_type {
        return Some(Form::Copied);
    }
    let needs_own_frame = |attribute: &Attribute| {
        let meta = attribute.meta.to_token_stream();
        mentions(meta, &["track_caller", "target_feature"])
    };
    let fits_a_closure = !(attributes.iter().any(needs_own_frame)
        || is_opaque && mentions(output, &["Fn", "FnMut", "FnOnce"])
        || mentions(code.clone(), &["become"])
        || facts.shows_path(&code));
    fits_a_closure.then_some(Form::Closure)
}

/// Such a macro may need to see the body's statements, and mostly has work of its own after them.
pub fn is_attribute_macro(attribute: &Attribute) -> bool {
    #[rustfmt::skip]
    const BUILT_IN: &[&str] = &[
        "allow", "cfg", "cfg_attr", "clippy", "cold", "deny", "deprecated", "doc", "expect", "export_name",
        "forbid", "inline", "link_section", "must_use", "no_mangle", "rustfmt", "target_feature",
        "track_caller", "unsafe", "warn",
    ];
    let first = attribute.path().segments.first();
    !first.is_some_and(|first| is_one_of(&first.ident, BUILT_IN))
}

/// Some cycles become loops only once they are inlined into one function. With its body twice, and
/// called from two copies of its caller's, this one would no longer be.
pub fn force_inlining(attributes: &[Attribute], body: &mut Block) {
    const SETTLED: &[&str] = &[
        "inline",
        "cold",
        "target_feature",
        "no_mangle",
        "export_name",
    ];
    if !(attributes.iter()).any(|it| mentions(it.meta.to_token_stream(), SETTLED)) {
        let attribute = Expr::Verbatim(quote!(#![inline(always)]));
        body.stmts.insert(0, Stmt::Expr(attribute, None));
    }
}

pub fn wrap(
    form: Form,
    signature: &mut Signature,
    body: &mut Block,
    centre: &TokenStream,
    facts: &Facts,
) {
    guard::enclose(body, facts, |block| match form {
        Form::Copied => quote!(::__ccprof::recursive!(#centre, #block)),
        Form::Closure => {
            let (closure, bindings) = (variable("body"), parameters::captured(signature));
            let (mut output, pin_output) = async_fn::output_hint(&signature.output);
            let hint = variable("output");
            if output.is_empty() {
                output = quote!(let #hint = [];);
            }
            quote! {
                #output
                #pin_output
                let #closure = ::__ccprof::body(#hint, #[inline(always)] move || {
                    #bindings
                    match () { () => #block }
                });
                ::__ccprof::recursive!(#centre, (#closure()))
            }
        }
    });
}
