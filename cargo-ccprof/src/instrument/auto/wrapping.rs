//! Edits one file: the chosen functions, and what else their centres call for.

use std::collections::BTreeMap;

use ccprof_expand::{Facts, Function, Recursion, charge_lazy_statics};
use proc_macro2::{Group, LineColumn, Literal, TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Attribute, Block, File, ImplItemFn, Item, ItemFn, Macro, Signature, TraitItemFn, parse_quote,
};

use super::conditions::{self, Conditions};
use super::gaps::Cause;

pub struct Wrapping<'a> {
    /// By the start of each function's `fn`.
    pub chosen: &'a BTreeMap<LineColumn, Recursion>,
    pub charges_lazy_statics: bool,
    pub facts: &'a Facts,
    /// Is told the line of each chosen function that a centre would harm.
    pub spare: &'a mut dyn FnMut(Cause, usize),
}

impl Wrapping<'_> {
    pub fn edit(&mut self, file: &mut File) {
        file.items.iter_mut().for_each(|item| self.outermost(item));
    }

    fn outermost(&mut self, item: &mut Item) {
        if self.charges_lazy_statics {
            charge_lazy_statics(item, self.facts);
        }
        self.visit_item_mut(item);
    }

    /// Inner functions go first, since wrapping may turn a body into bare tokens.
    fn function(&mut self, attributes: &[Attribute], signature: &mut Signature, body: &mut Block) {
        self.visit_block_mut(body);
        let start = signature.fn_token.span.start();
        let Some(&recursion) = self.chosen.get(&start) else {
            return;
        };
        let function = Function::new(attributes, signature, body);
        if recursion == Recursion::Accumulated && self.facts.is_optimised {
            function.force_inlining();
            (self.spare)(Cause::TailCalls, start.line);
        } else if recursion >= Recursion::TailCalls && function.would_lose_tail_calls(self.facts) {
            (self.spare)(Cause::TailCalls, start.line);
        } else if function.would_change_type_names(self.facts) {
            (self.spare)(Cause::TypeName, start.line);
        } else {
            function.wrap(None, recursion, self.facts);
        }
    }
}

impl VisitMut for Wrapping<'_> {
    fn visit_item_fn_mut(&mut self, function: &mut ItemFn) {
        self.function(&function.attrs, &mut function.sig, &mut function.block);
    }

    fn visit_impl_item_fn_mut(&mut self, method: &mut ImplItemFn) {
        self.function(&method.attrs, &mut method.sig, &mut method.block);
    }

    fn visit_trait_item_fn_mut(&mut self, method: &mut TraitItemFn) {
        if let Some(body) = &mut method.default {
            self.function(&method.attrs, &mut method.sig, body);
        }
    }

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        conditions::edit_items(call, &mut |item| self.outermost(item));
        visit_mut::visit_macro_mut(self, call);
    }
}

/// Each async centre nests its future two levels deeper, and the compiler limits that depth.
pub fn raise_recursion_limit(root: &mut File, conditions: &Conditions) {
    let in_force = conditions.in_force(&root.attrs);
    if !in_force.iter().any(|meta| meta.path().is_ident(LIMIT)) {
        root.attrs
            .insert(0, parse_quote!(#![recursion_limit = "128"]));
    }
    for attribute in &mut root.attrs {
        let tokens = attribute.meta.to_token_stream();
        if tokens.to_string().contains(LIMIT) && !attribute.path().is_ident("doc") {
            attribute.meta = syn::parse2(raised(tokens)).expect("only a literal has changed");
        }
    }
}

const LIMIT: &str = "recursion_limit";

fn raised(attribute: TokenStream) -> TokenStream {
    let mut tokens = Vec::from_iter(attribute);
    for at in 0..tokens.len() {
        match &tokens[..=at] {
            [.., TokenTree::Group(list)] => {
                let mut edited = Group::new(list.delimiter(), raised(list.stream()));
                edited.set_span(list.span());
                tokens[at] = edited.into();
            }
            [.., TokenTree::Ident(name), _, TokenTree::Literal(limit)] if name == LIMIT => {
                if let Ok(limit) = limit.to_string().trim_matches('"').parse::<usize>() {
                    tokens[at] = Literal::string(&limit.saturating_mul(4).to_string()).into();
                }
            }
            _ => {}
        }
    }
    TokenStream::from_iter(tokens)
}
