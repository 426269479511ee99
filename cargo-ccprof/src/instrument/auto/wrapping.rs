//! Edits one file: the chosen functions, and what else their centres call for.

use std::collections::BTreeSet;

use ccprof_expand::{Function, charge_lazy_statics};
use proc_macro2::LineColumn;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Attribute, Block, Expr, File, ImplItemFn, Item, ItemFn, Lit, Macro, Meta, Signature,
    TraitItemFn, parse_quote,
};

use super::conditions;

pub struct Wrapping<'a> {
    /// The start of each function's `fn`.
    pub chosen: &'a BTreeSet<LineColumn>,
    pub charges_lazy_statics: bool,
}

impl Wrapping<'_> {
    pub fn edit(&mut self, file: &mut File) {
        file.items.iter_mut().for_each(|item| self.outermost(item));
    }

    fn outermost(&mut self, item: &mut Item) {
        if self.charges_lazy_statics {
            charge_lazy_statics(item);
        }
        self.visit_item_mut(item);
    }

    /// Inner functions go first, since wrapping may turn a body into bare tokens.
    fn function(&mut self, attributes: &[Attribute], signature: &mut Signature, body: &mut Block) {
        self.visit_block_mut(body);
        if self.chosen.contains(&signature.fn_token.span.start()) {
            Function::new(attributes, signature, body).wrap(None);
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
pub fn raise_recursion_limit(root: &mut File) {
    const DEFAULT: usize = 128;

    let mut limit = DEFAULT;
    root.attrs.retain(|attribute| match &attribute.meta {
        Meta::NameValue(pair) if pair.path.is_ident("recursion_limit") => {
            if let Expr::Lit(syn::ExprLit {
                lit: Lit::Str(own), ..
            }) = &pair.value
            {
                limit = own.value().parse().unwrap_or(DEFAULT);
            }
            false
        }
        _ => true,
    });
    let limit = limit.saturating_mul(4).to_string();
    root.attrs.push(parse_quote!(#![recursion_limit = #limit]));
}
