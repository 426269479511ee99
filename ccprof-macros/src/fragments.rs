//! Keeps the precedence of `macro_rules!` fragments in a list of tokens that was taken apart.
//!
//! With `$e` bound to `1 + 1`, `$e * 2` is 4, because of invisible brackets round `$e`. rustc ignores
//! those once a macro has had them in hand. Groups that were not opened keep theirs.

use crate::tokens::*;

/// Joins the tokens, with parentheses for the invisible brackets that a neighbour could split.
pub fn rejoin(tokens: &[TokenTree]) -> TokenStream {
    let visible = |(at, token): (usize, &TokenTree)| match token {
        TokenTree::Group(group) if needs_parentheses(token, &tokens[..at], &tokens[at + 1..]) => {
            Group::new(Delimiter::Parenthesis, group.stream()).into()
        }
        _ => token.clone(),
    };
    tokens.iter().enumerate().map(visible).collect()
}

/// Expressions, types and patterns all take parentheses. Items and the like have no operator beside them.
fn needs_parentheses(token: &TokenTree, before: &[TokenTree], after: &[TokenTree]) -> bool {
    let Some(fragment) = inside(token, Delimiter::None) else {
        return false;
    };
    let is_operator = |token: &TokenTree| is_punct(token, "+-*/%^!&|<>.?=");
    let ends_with_block = match &fragment[..] {
        [] => return false,
        [first, ..] if is_punct(first, "'") && fragment.len() == 2 => return false,
        [only] => {
            return is_group(only, Delimiter::Brace) && after.first().is_some_and(is_operator)
        }
        [.., last] if is_group(last, Delimiter::Brace) => true,
        _ if is_path(&fragment) => return false,
        _ => false,
    };
    let follows_operator = match before {
        [.., first, last] if is_punct(last, "=") => is_punct(first, "=!<>"),
        [.., last] => is_operator(last) || is_word(last, &["mut"]),
        [] => false,
    };
    match after {
        [first, second, ..] if is_punct(first, ":") && is_punct(second, ":") => false,
        [first, ..] if is_group(first, Delimiter::Brace) => follows_operator || ends_with_block,
        [first, ..] if is_group(first, Delimiter::Parenthesis) => true,
        [first, ..] if is_group(first, Delimiter::Bracket) => true,
        [first, ..] => follows_operator || is_operator(first) || is_word(first, &["as"]),
        [] => follows_operator,
    }
}
