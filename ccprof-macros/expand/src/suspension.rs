//! Finds where an expression may suspend its task.
//!
//! It reads tokens, not a syntax tree, to see into the arguments of macros too.

use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};

use crate::syntax::is_one_of;

const AWAITING_MACROS: &[&str] = &["join", "try_join", "select", "select_biased"];
/// These put their input in an async block.
const ASYNC_BLOCK_MACROS: &[&str] = &["stream", "try_stream"];

/// The first `.await`, or macro that awaits, outside any nested async block, closure or function.
pub fn find(tokens: TokenStream) -> Option<Span> {
    use TokenTree::{Group, Ident, Punct};

    let tokens: Vec<_> = tokens.into_iter().collect();
    let mut rest = &tokens[..];
    loop {
        rest = match rest {
            [] => return None,
            [Punct(dot), Ident(word), ..] if dot.as_char() == '.' && word == "await" => {
                return Some(word.span());
            }
            [Ident(word), rest @ ..] if word == "async" => after_async(rest),
            [Ident(name), Punct(bang), Group(_), rest @ ..]
                if bang.as_char() == '!' && is_one_of(name, ASYNC_BLOCK_MACROS) =>
            {
                rest
            }
            [Ident(name), Punct(bang), Group(input), ..]
                if bang.as_char() == '!'
                    && is_one_of(name, AWAITING_MACROS)
                    && !selects_on_channels(input) =>
            {
                return Some(name.span());
            }
            [Group(group), rest @ ..] => match find(group.stream()) {
                Some(span) => return Some(span),
                None => rest,
            },
            [_, rest @ ..] => rest,
        };
    }
}

/// Skips the block, function or closure that follows `async`.
fn after_async(tokens: &[TokenTree]) -> &[TokenTree] {
    let is_punct = |token: &TokenTree, set: &str| matches!(token, TokenTree::Punct(punct) if set.contains(punct.as_char()));
    let mut tokens = tokens.iter();
    let start = tokens.find(|token| match token {
        TokenTree::Group(group) => matches!(group.delimiter(), Delimiter::Brace | Delimiter::None),
        _ => is_punct(token, "|"),
    });
    if start.is_some_and(|token| is_punct(token, "|")) {
        tokens.find(|token| is_punct(token, "|"));
        tokens.find(|token| is_punct(token, ",;"));
    }
    tokens.as_slice()
}

/// crossbeam's `select!` blocks the thread instead. Its arms start with `recv(…)` or `send(…)`.
fn selects_on_channels(input: &Group) -> bool {
    let mut tokens = input.stream().into_iter();
    matches!(
        (tokens.next(), tokens.next()),
        (Some(TokenTree::Ident(word)), Some(TokenTree::Group(_)))
            if is_one_of(&word, &["recv", "send", "default"])
    )
}
