//! Moves the parameters of a function into the async block or the closure that runs its body.
//!
//! The block binds them as the compiler does: in order, and with a variable behind each pattern to
//! own what the pattern leaves. So they drop in the same order, on completion and on cancellation.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::{Attribute, FnArg, Index, Meta, Pat, PatType, Receiver, ReceiverKind, Signature};

use crate::guard::variable;
use crate::receiver;
use crate::syntax::mentions;

/// Statements for both ends of the move. No code of the user's may run between them.
#[derive(Default)]
pub struct Transfer {
    pub hand_over: TokenStream,
    pub take: TokenStream,
}

/// Leaves a plain name for each parameter in `signature`; its pattern goes to the block.
pub fn transfer(signature: &mut Signature, body: &mut TokenStream) -> Transfer {
    let (arguments, values) = (variable("arguments"), variable("values"));
    let mut names = Vec::new();
    let mut stand_ins = TokenStream::new();
    let mut bindings = TokenStream::new();
    for input in &mut signature.inputs {
        match input {
            FnArg::Receiver(receiver) => {
                let name = receiver::other_name();
                match receiver::renamed(body.clone(), &name).filter(|_| receiver.attrs.is_empty()) {
                    Some(renamed) => {
                        let mutability = receiver.mutability.take();
                        bindings.extend(quote!(let #mutability #name = #values.0;));
                        names.push(Ident::new("self", receiver.self_token.span));
                        *body = renamed;
                    }
                    None => bindings.extend(capture(receiver)),
                }
            }
            FnArg::Typed(parameter) => {
                let index = Index::from(names.len());
                let (name, binding) = rebind(parameter, names.len(), quote!(#values.#index));
                stand_ins.extend(stand_in(&parameter.attrs, &name));
                bindings.extend(binding);
                names.push(name);
            }
        }
    }
    if names.is_empty() {
        return Transfer {
            hand_over: TokenStream::new(),
            take: bindings,
        };
    }
    let excuse = names
        .iter()
        .any(|name| name.to_string().starts_with('_'))
        .then(|| quote!(#[allow(clippy::used_underscore_binding)]));
    Transfer {
        hand_over: quote! {
            #stand_ins
            #excuse
            let #arguments = unsafe { ::__ccprof::Arguments::hand_over((#(#names,)*)) };
        },
        take: quote! {
            let #values = unsafe { #arguments.take() };
            #bindings
        },
    }
}

/// The same for a `move` closure, which captures the parameters and then runs these statements.
pub fn captured(signature: &mut Signature) -> TokenStream {
    let bind = |(position, input): (usize, &mut FnArg)| match input {
        FnArg::Receiver(receiver) => capture(receiver),
        FnArg::Typed(parameter) => {
            let name = name_of(parameter, position);
            rebind(parameter, position, name.into_token_stream()).1
        }
    };
    signature.inputs.iter_mut().enumerate().map(bind).collect()
}

fn name_of(parameter: &PatType, position: usize) -> Ident {
    let own = plain_name(&parameter.pat).cloned();
    own.unwrap_or_else(|| variable(&format!("argument{position}")))
}

/// Makes the block own all of `self`, even if the body uses one field or none.
fn capture(receiver: &Receiver) -> TokenStream {
    if matches!(receiver.kind, ReceiverKind::Reference(..)) {
        return TokenStream::new();
    }
    let conditions = receiver.attrs.iter().filter(|a| is_cfg(a));
    let receiver = &receiver.self_token;
    quote!(#(#conditions)* let _ = &#receiver;)
}

/// Returns the parameter's name in the signature, and the statements that bind it to `value`.
fn rebind(parameter: &mut PatType, position: usize, value: TokenStream) -> (Ident, TokenStream) {
    let lints: Vec<_> = parameter.attrs.extract_if(.., |a| is_lint(a)).collect();
    let conditions: Vec<_> = parameter.attrs.iter().filter(|a| is_cfg(a)).collect();
    let pattern = &parameter.pat;
    let name = name_of(parameter, position);
    let binding = match plain_name(pattern) {
        Some(_) => quote!(#(#conditions)* #(#lints)* let #pattern = #value;),
        None => quote! {
            #(#conditions)* let mut #name = #value;
            #(#conditions)* #(#lints)* let #pattern = #name;
        },
    };
    *parameter.pat = Pat::Verbatim(name.to_token_stream());
    (name, binding)
}

/// The name in `name` or `mut name`. A capital letter suggests a unit struct, which binds nothing.
fn plain_name(pattern: &Pat) -> Option<&Ident> {
    let Pat::Ident(binding) = pattern else {
        return None;
    };
    let is_capital = binding.ident.to_string().starts_with(char::is_uppercase);
    (binding.by_ref.is_none() && binding.subpat.is_none() && !is_capital).then_some(&binding.ident)
}

/// Defines `name` as `()` when `#[cfg]` removes the parameter, so that the others keep their places.
fn stand_in(attributes: &[Attribute], name: &Ident) -> Option<TokenStream> {
    let predicates: Vec<_> = attributes
        .iter()
        .filter_map(|attribute| match &attribute.meta {
            Meta::List(list) if is_cfg(attribute) => Some(&list.tokens),
            _ => None,
        })
        .collect();
    (!predicates.is_empty())
        .then(|| quote!(#[cfg(not(all(#(all(#predicates)),*)))] let #name = ();))
}

pub fn is_cfg(attribute: &Attribute) -> bool {
    attribute.path().is_ident("cfg")
}

fn is_lint(attribute: &Attribute) -> bool {
    const LEVELS: &[&str] = &["allow", "expect", "warn", "deny", "forbid"];
    let path = attribute.path();
    let scope = if path.is_ident("cfg_attr") {
        attribute.meta.to_token_stream()
    } else {
        path.to_token_stream()
    };
    mentions(scope, LEVELS)
}
