//! The arguments of `#[cost_centre]`, and finding the attribute on nested items.

use proc_macro2::Ident;
use quote::ToTokens;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Attribute, LitStr, Meta, Result, Token};

use crate::Facts;
use crate::syntax::{ends_in, is_one_of, mentions};

/// The attribute's own names.
pub const SPELLINGS: &[&str] = &["cost_centre", "cost_center"];

pub enum Annotation {
    Wrap(Wishes),
    Skip,
}

#[derive(Default)]
pub struct Wishes {
    pub name: Option<LitStr>,
    /// The arguments that are to be value sites.
    pub values: Vec<Ident>,
}

impl Parse for Annotation {
    fn parse(input: ParseStream) -> Result<Self> {
        let mut wishes = Wishes::default();
        for argument in input.parse_terminated(Meta::parse, Token![,])? {
            match argument {
                Meta::Path(_skip) => return Ok(Self::Skip),
                Meta::NameValue(name) => wishes.name = syn::parse2(name.value.to_token_stream())?,
                Meta::List(values) => {
                    let names =
                        values.parse_args_with(Punctuated::<Ident, Token![,]>::parse_terminated)?;
                    wishes.values.extend(names);
                }
            }
        }
        Ok(Self::Wrap(wishes))
    }
}

/// Whether `attribute` is `#[cost_centre]`, under any path or name, or inside `cfg_attr`.
pub fn is_annotation(attribute: &Attribute, facts: &Facts) -> bool {
    let others = facts.annotations.iter().map(String::as_str);
    let spellings = Vec::from_iter(others.chain(SPELLINGS.iter().copied()));
    match &attribute.meta {
        Meta::List(list) if list.path.is_ident("cfg_attr") => {
            let after_first = list.tokens.clone().into_iter().skip(1);
            mentions(after_first.collect(), &spellings)
        }
        meta => ends_in(meta.path(), &spellings),
    }
}

/// Removes and parses a `#[cost_centre]` that is written without a path.
pub fn take_bare(attributes: &mut Vec<Attribute>) -> Option<Annotation> {
    let position = attributes.iter().position(|attribute| {
        let name = attribute.path().get_ident();
        name.is_some_and(|name| is_one_of(name, SPELLINGS))
    })?;
    match attributes.remove(position).meta {
        Meta::List(list) => list.parse_args().ok(),
        _ => Some(Annotation::Wrap(Wishes::default())),
    }
}
