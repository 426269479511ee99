//! Gives `self` another name in an async method's body.
//!
//! `self` cannot be bound again, so under its own name the inner block has to capture it, and the
//! future stores it twice. Renamed, it moves in like any other parameter.

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};

use crate::syntax::mentions;

/// As long as `self`, so that the rest of a rewritten line keeps its columns.
const OTHER_NAME: &str = "__me";

pub fn other_name() -> Ident {
    Ident::new(OTHER_NAME, Span::mixed_site())
}

/// `None` where the name may matter: a macro may print it, and an item may mean another `self`.
pub fn renamed(body: TokenStream, name: &Ident) -> Option<TokenStream> {
    if mentions(
        body.clone(),
        &["fn", "use", "pub", "macro_rules", OTHER_NAME],
    ) {
        return None;
    }
    rename(body, name)
}

fn rename(tokens: TokenStream, name: &Ident) -> Option<TokenStream> {
    let tokens = Vec::from_iter(tokens);
    let is_punct = |at: usize, c: char| matches!(tokens.get(at), Some(TokenTree::Punct(punct)) if punct.as_char() == c);
    let one = |(at, token): (usize, &TokenTree)| match token {
        TokenTree::Group(group) if at > 0 && is_punct(at - 1, '!') => {
            (!group.to_string().contains("self")).then(|| token.clone())
        }
        TokenTree::Group(group) => {
            let mut renamed = Group::new(group.delimiter(), rename(group.stream(), name)?);
            renamed.set_span(group.span());
            Some(renamed.into())
        }
        // `self::` is the module.
        TokenTree::Ident(word) if word == "self" && !is_punct(at + 1, ':') => {
            let mut name = name.clone();
            name.set_span(name.span().located_at(word.span()));
            Some(name.into())
        }
        _ => Some(token.clone()),
    };
    tokens.iter().enumerate().map(one).collect()
}
