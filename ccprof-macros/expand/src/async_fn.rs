//! The transform of an `async fn`.
//!
//! ```text
//! async fn f(self, a: A, (b, _): B) -> T { BODY }
//!
//! async fn f(self, a: A, argument1: B) -> T {
//!     let arguments = Arguments::hand_over((self, a, argument1));
//!     call_async(centre!(…), async move {
//!         let values = arguments.take();
//!         let renamed_self = values.0;
//!         let a = values.1;
//!         let mut argument1 = values.2;
//!         let (b, _) = argument1;
//!         match () { () => { BODY } }
//!     }).await
//! }
//! ```
//!
//! The block does not capture the arguments, since the future would then store them once more.
//! The `match` drops the temporaries of the body's last expression before the parameters, as an
//! `async fn` does in every edition.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{
    Attribute, Block, Expr, Pat, PathArguments, ReturnType, Signature, Type, TypeParamBound,
};

use crate::guard::{self, variable};
use crate::parameters::{self, Transfer};
use crate::syntax::mentions;
use crate::{Facts, exits};

pub fn wrap(
    attributes: &[Attribute],
    signature: &mut Signature,
    body: &mut Block,
    centre: &TokenStream,
    facts: &Facts,
) {
    type_returned_closures(&signature.output, body);
    guard::enclose(body, facts, |mut block| {
        let Transfer { hand_over, take } = if attributes.iter().any(is_tracing) {
            Transfer::default()
        } else {
            parameters::transfer(signature, &mut block)
        };
        let (declare_output, pin_output) = output_hint(&signature.output);
        quote! {
            #declare_output
            #pin_output
            #hand_over
            ::__ccprof::call_async(#centre, async move {
                #take
                #pin_output
                match () { () => #block }
            }).await
        }
    });
}

/// `#[tracing::instrument]` logs the names in the signature's patterns, so they must stay. It moves
/// the body into an `async move` block itself, so capturing the parameters keeps their drop order.
fn is_tracing(attribute: &Attribute) -> bool {
    mentions(attribute.meta.to_token_stream(), &["instrument"])
}

/// Gives the block the function's return type before its body is checked, so that `?` and coercions
/// work. Returns a declaration, and a `return` that never runs, to go in the function and the block.
///
/// The type is inferred, because `impl Trait` cannot be written out in a body. An empty array of
/// function pointers carries it at no cost in size or in auto traits.
pub fn output_hint(output: &ReturnType) -> (TokenStream, TokenStream) {
    match output {
        ReturnType::Type(_, ty) if !matches!(**ty, Type::Never(_)) => {
            let (output, make) = (variable("output"), variable("make"));
            (
                quote!(let #output: [fn() -> _; 0] = [];),
                quote!(if let [#make] = #output.as_slice() { return #make(); }),
            )
        }
        _ => Default::default(),
    }
}

/// The bounds of an `impl Fn(A)` do not reach the block, so a returned `|a| …` becomes `|a: A| …`.
fn type_returned_closures(output: &ReturnType, body: &mut Block) {
    let Some(types) = callable_inputs(output) else {
        return;
    };
    exits::for_each(body, &mut |exit| {
        let Expr::Closure(closure) = exit else { return };
        for (input, ty) in closure.inputs.iter_mut().zip(&types) {
            if !matches!(input, Pat::Type(_)) {
                *input = Pat::Verbatim(quote!(#input: #ty));
            }
        }
    });
}

/// `A` and `B` in `-> impl Fn(A, B)`.
fn callable_inputs(output: &ReturnType) -> Option<Vec<&Type>> {
    let ReturnType::Type(_, ty) = output else {
        return None;
    };
    let Type::ImplTrait(opaque) = &**ty else {
        return None;
    };
    opaque.bounds.iter().find_map(|bound| match bound {
        // A lifetime from `for<'a>` cannot be named in the body.
        TypeParamBound::Trait(bound) if bound.lifetimes.is_none() => {
            match &bound.path.segments.last()?.arguments {
                PathArguments::Parenthesized(call) => {
                    Some(call.inputs.iter().map(|input| &input.ty).collect())
                }
                _ => None,
            }
        }
        _ => None,
    })
}
