//! The arguments of `#[cost_centre]`, and finding the attribute on nested items.

use proc_macro2::{Ident, TokenStream};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Error, LitStr, Meta, Result, Token};

use crate::syntax::{ends_in, is_one_of, mentions};
use crate::values;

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
        const EXPECTED: &str = "expected `name = \"…\"`, `values(…)` or `skip`";
        const ALONE: &str = "`skip` goes with no other argument";

        let (mut wishes, mut keys) = (Wishes::default(), Vec::<Ident>::new());
        while !input.is_empty() {
            let span = input.span();
            let key = Ident::parse_any(input).map_err(|_| Error::new(span, EXPECTED))?;
            if key == "name" && input.parse::<Option<Token![=]>>()?.is_some() {
                wishes.name = Some(parse_name(input)?);
            } else if key == "values" {
                wishes.values = values::parse(input, span)?;
            } else if key != "skip" {
                return Err(Error::new(span, EXPECTED));
            }
            if keys.contains(&key) {
                return Err(Error::new(span, format!("`{key}` is given twice")));
            }
            keys.push(key);
            if keys.len() > 1 && keys.iter().any(|key| key == "skip") {
                return Err(Error::new(span, ALONE));
            }
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        Ok(match &keys[..] {
            [key] if key == "skip" => Self::Skip,
            _ => Self::Wrap(wishes),
        })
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
