//! The arguments of `#[cost_centre]`, and finding the attribute on nested items.

use proc_macro2::{Ident, TokenStream};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Error, LitStr, Meta, Result, Token};

use crate::syntax::{ends_in, is_one_of, mentions};

pub const SPELLINGS: &[&str] = &["cost_centre", "cost_center"];

pub enum Annotation {
    Wrap { name: Option<LitStr> },
    Skip,
}

impl Parse for Annotation {
    fn parse(input: ParseStream) -> Result<Self> {
        const EXPECTED: &str = "expected `name = \"…\"` or `skip`";
        if input.is_empty() {
            return Ok(Self::Wrap { name: None });
        }
        let span = input.span();
        let annotation = match Ident::parse_any(input) {
            Ok(key) if key == "skip" => Self::Skip,
            Ok(key) if key == "name" && input.peek(Token![=]) => {
                input.parse::<Token![=]>()?;
                let name = Some(parse_name(input)?);
                Self::Wrap { name }
            }
            _ => return Err(Error::new(span, EXPECTED)),
        };
        input.parse::<Option<Token![,]>>()?;
        if input.is_empty() {
            Ok(annotation)
        } else {
            Err(input.error("`#[cost_centre]` takes one argument: `name = \"…\"` or `skip`"))
        }
    }
}

/// Parses the chosen name of a centre.
pub fn parse_name(input: ParseStream) -> Result<LitStr> {
    let span = input.span();
    match input.parse::<LitStr>() {
        Ok(name) if !name.value().trim().is_empty() => Ok(name),
        Ok(_) => Err(Error::new(span, "a cost centre's name cannot be empty")),
        Err(_) => Err(Error::new(
            span,
            "expected the cost centre's name, as a string literal",
        )),
    }
}

/// Whether `attribute` is `#[cost_centre]`, under any path or inside `cfg_attr`.
pub fn is_annotation(attribute: &Attribute) -> bool {
    match &attribute.meta {
        Meta::List(list) if list.path.is_ident("cfg_attr") => {
            let after_first = list.tokens.clone().into_iter().skip(1);
            mentions(after_first.collect(), SPELLINGS)
        }
        meta => ends_in(meta.path(), SPELLINGS),
    }
}

/// Removes and parses a `#[cost_centre]` that is written without a path.
pub fn take_bare(attributes: &mut Vec<Attribute>) -> Option<Result<Annotation>> {
    let position = attributes.iter().position(|attribute| {
        let name = attribute.path().get_ident();
        name.is_some_and(|name| is_one_of(name, SPELLINGS))
    })?;
    Some(match attributes.remove(position).meta {
        Meta::Path(_) => syn::parse2(TokenStream::new()),
        Meta::List(list) => syn::parse2(list.tokens),
        Meta::NameValue(pair) => Err(Error::new(
            pair.eq_token.span,
            "expected `#[cost_centre(name = \"…\")]`",
        )),
    })
}
