//! `#[cfg]`, `#[cfg_attr]`, and the macros that stand for them.

use cargo_metadata::cargo_platform::{Cfg, CfgExpr};
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{Attribute, File, Item, Macro, Meta, Token};

use crate::instrument::invocation::Invocation;

/// All that is set for one crate.
#[derive(Default)]
pub struct Conditions(Vec<Cfg>);

impl Conditions {
    /// `of_target` is what `rustc --print cfg` says, without the profile's part.
    pub fn new(of_target: &[String], invocation: &Invocation) -> Self {
        let has_assertions = match invocation.codegen("debug-assertions") {
            Some(value) => matches!(value, "on" | "y" | "yes" | "true"),
            None => invocation
                .codegen("opt-level")
                .is_none_or(|level| level == "0"),
        };
        let panic = format!(
            "panic=\"{}\"",
            invocation.codegen("panic").unwrap_or("unwind")
        );
        let is_general = |cfg: &&str| *cfg != "debug_assertions" && !cfg.starts_with("panic=");
        let all = (of_target.iter().map(String::as_str).filter(is_general))
            .chain(invocation.values("--cfg"))
            .chain(invocation.has_flag("--test").then_some("test"))
            .chain(has_assertions.then_some("debug_assertions"))
            .chain([panic.as_str()]);
        Self(all.filter_map(|cfg| cfg.parse().ok()).collect())
    }

    /// One that cannot be read counts as true: editing code that is left out does no harm.
    fn hold(&self, predicate: impl ToTokens) -> bool {
        let parsed = predicate.to_token_stream().to_string().parse::<CfgExpr>();
        parsed.map_or(true, |predicate| predicate.matches(&self.0))
    }

    /// The attributes that the compiler will see, with those in a true `cfg_attr`.
    pub fn in_force(&self, attributes: &[Attribute]) -> Vec<Meta> {
        let mut pending = Vec::from_iter(attributes.iter().rev().map(|it| it.meta.clone()));
        let mut in_force = Vec::new();
        while let Some(meta) = pending.pop() {
            match &meta {
                Meta::List(list) if list.path.is_ident("cfg_attr") => {
                    // A predicate such as `true` is no `Meta`.
                    let mut tokens = list.tokens.clone().into_iter();
                    let is_comma =
                        |it: &_| matches!(it, TokenTree::Punct(it) if it.as_char() == ',');
                    let predicate = tokens.by_ref().take_while(|it| !is_comma(it));
                    if self.hold(TokenStream::from_iter(predicate)) {
                        let parts = Punctuated::<Meta, Token![,]>::parse_terminated;
                        pending.extend(parts.parse2(tokens.collect()).into_iter().flatten().rev());
                    }
                }
                _ if meta.path().is_ident("doc") => {}
                _ => in_force.push(meta),
            }
        }
        in_force
    }

    /// Whether an item with these attributes in force is compiled.
    pub fn keep(&self, attributes: &[Meta]) -> bool {
        attributes.iter().all(|meta| match meta {
            Meta::List(list) if list.path.is_ident("cfg") => self.hold(&list.tokens),
            _ => !meta.path().is_ident("test") || self.hold(quote!(test)),
        })
    }
}

/// Edits the items in `cfg_if!`, or in a macro such as tokio's `cfg_rt!`, which pass them on
/// unchanged. Says whether it is such a macro.
pub fn edit_items(call: &mut Macro, edit: &mut dyn FnMut(&mut Item)) -> bool {
    let name = call.path.segments.last().map(|last| last.ident.to_string());
    let is_conditional = name.is_some_and(|name| name.starts_with("cfg_") || name == "feature");
    if is_conditional {
        call.tokens = edited(std::mem::take(&mut call.tokens), edit);
    }
    is_conditional
}

fn edited(tokens: TokenStream, edit: &mut dyn FnMut(&mut Item)) -> TokenStream {
    if let Ok(mut block) = syn::parse2::<File>(tokens.clone()) {
        block.items.iter_mut().for_each(edit);
        return block.into_token_stream();
    }
    let branch = |token| match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
            let mut branch = Group::new(Delimiter::Brace, edited(group.stream(), edit));
            branch.set_span(group.span());
            branch.into()
        }
        other => other,
    };
    tokens.into_iter().map(branch).collect()
}
