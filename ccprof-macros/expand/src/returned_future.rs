//! The transform of a function that returns a future.
//!
//! ```text
//! fn f() -> impl Future { SETUP; FUTURE }
//!
//! fn f() -> impl Future {
//!     let centre = centre!(…);
//!     let guard = enter_untimed(centre);
//!     SETUP;
//!     continue_async(centre, FUTURE)
//! }
//! ```
//!
//! A boxed future is wrapped inside its `Box::pin(…)`. What `#[async_trait]` makes of an `async fn`
//! has no set-up, and is entered at its first poll like the `async fn` that the user wrote.

use proc_macro2::TokenStream;
use quote::quote;
use syn::punctuated::Punctuated;
use syn::{
    Block, Expr, GenericArgument, Path, PathArguments, ReturnType, Signature, Stmt, Token, Type,
    TypeParamBound,
};

use crate::exits;
use crate::guard::{self, variable};
use crate::syntax::{ends_in, is_one_of, sole_argument, surround};

/// Returns false, with `body` as it was, unless there is a future that is safe to wrap.
pub fn wrap(signature: &Signature, body: &mut Block, centre: &TokenStream) -> bool {
    if let Some(future) = desugared_async_body(signature, body) {
        surround(
            future,
            |future| quote!(::__ccprof::enter_at_first_poll(#centre, #future)),
        );
        return true;
    }
    let ReturnType::Type(_, output) = &signature.output else {
        return false;
    };
    let shared = variable("centre");
    let mut wrapped = false;
    let mut continue_in_centre = |future: &mut Expr| {
        wrapped = true;
        surround(
            future,
            |future| quote!(::__ccprof::continue_async(#shared, #future)),
        );
    };
    match classify(output) {
        Some(Returned::Opaque) => {
            exits::for_all_or_none(&signature.ident, body, &mut continue_in_centre);
        }
        Some(kind) => exits::for_each(body, &mut |exit| {
            if let Some(future) = sole_argument(exit, &["Box"], "pin")
                && (kind == Returned::Boxed || matches!(future, Expr::Async(_)))
            {
                continue_in_centre(future);
            }
        }),
        None => {}
    }
    if wrapped {
        let enter = guard::hold(quote!(::__ccprof::enter_untimed(#shared)));
        guard::prepend(body, quote!(let #shared = #centre; #enter));
    }
    wrapped
}

/// The block in `Box::pin(async move { … })`, if a macro made that from an `async fn`.
fn desugared_async_body<'a>(signature: &Signature, body: &'a mut Block) -> Option<&'a mut Expr> {
    let mut lifetimes = signature.generics.lifetimes();
    lifetimes.find(|l| is_one_of(&l.lifetime.ident, &["async_trait", "async_recursion"]))?;
    let [Stmt::Expr(boxed, None)] = &mut body.stmts[..] else {
        return None;
    };
    sole_argument(boxed, &["Box"], "pin").filter(|future| matches!(future, Expr::Async(_)))
}

#[derive(PartialEq)]
enum Returned {
    /// `impl Future`, with no bound that the wrapper lacks.
    Opaque,
    /// `Pin<Box<dyn Future>>`, or a well-known alias of it.
    Boxed,
    /// A name such as `Self::Future`. If a boxed async block fits it, it is a trait object.
    Alias,
}

fn classify(output: &Type) -> Option<Returned> {
    match output {
        Type::Group(group) => classify(&group.elem),
        Type::ImplTrait(opaque) => is_only_future(&opaque.bounds).then_some(Returned::Opaque),
        Type::Path(ty) if ends_in(&ty.path, &["BoxFuture", "LocalBoxFuture"]) => {
            Some(Returned::Boxed)
        }
        Type::Path(ty)
            if ty
                .path
                .segments
                .last()?
                .ident
                .to_string()
                .ends_with("Future") =>
        {
            Some(Returned::Alias)
        }
        _ => match type_argument(type_argument(output, "Pin")?, "Box")? {
            Type::TraitObject(object) => is_only_future(&object.bounds).then_some(Returned::Boxed),
            _ => None,
        },
    }
}

/// `T` in `Container<T>`.
fn type_argument<'a>(ty: &'a Type, container: &str) -> Option<&'a Type> {
    let Type::Path(ty) = ty else { return None };
    match first_argument(&ty.path)? {
        GenericArgument::Type(argument) if ends_in(&ty.path, &[container]) => Some(argument),
        _ => None,
    }
}

fn first_argument(path: &Path) -> Option<&GenericArgument> {
    match &path.segments.last()?.arguments {
        PathArguments::AngleBracketed(arguments) => arguments.args.first(),
        _ => None,
    }
}

fn is_only_future(bounds: &Punctuated<TypeParamBound, Token![+]>) -> bool {
    let mut traits = bounds.iter().filter_map(|bound| match bound {
        TypeParamBound::Trait(bound) if !ends_in(&bound.path, &["Send", "Sync", "Unpin"]) => {
            Some(&bound.path)
        }
        _ => None,
    });
    traits.next().is_some_and(is_future) && traits.next().is_none()
}

/// The `Future` of futures 0.1 has an `Item` instead of an `Output`.
fn is_future(path: &Path) -> bool {
    ends_in(path, &["Future"])
        && first_argument(path).is_none_or(
            |argument| matches!(argument, GenericArgument::AssocType(ty) if ty.ident == "Output"),
        )
}
