//! Finds where an expression may suspend its task.
//!
//! It sees into the arguments of macros too.

use crate::tokens::*;

const AWAITING_MACROS: &[&str] = &["join", "try_join", "select", "select_biased"];
/// These put their input in an async block.
const ASYNC_BLOCK_MACROS: &[&str] = &["stream", "try_stream"];

/// The first `.await`, or macro that awaits, outside any nested async block, closure or function.
pub fn find(tokens: &[TokenTree]) -> Option<Span> {
    use TokenTree::Group;

    let mut rest = tokens;
    loop {
        rest = match rest {
            [] => return None,
            [dot, word, ..] if is_punct(dot, ".") && is_word(word, &["await"]) => {
                return Some(word.span());
            }
            [word, rest @ ..] if is_word(word, &["async"]) => after_async(rest),
            [name, bang, Group(_), rest @ ..]
                if is_punct(bang, "!") && is_word(name, ASYNC_BLOCK_MACROS) =>
            {
                rest
            }
            [name, bang, Group(input), ..]
                if is_punct(bang, "!")
                    && is_word(name, AWAITING_MACROS)
                    && !selects_on_channels(input) =>
            {
                return Some(name.span());
            }
            [Group(group), rest @ ..] => match find(&Vec::from_iter(group.stream())) {
                Some(span) => return Some(span),
                None => rest,
            },
            [_, rest @ ..] => rest,
        };
    }
}

/// Skips the block, function or closure that follows `async`.
fn after_async(tokens: &[TokenTree]) -> &[TokenTree] {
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
        (Some(word), Some(TokenTree::Group(_)))
            if is_word(&word, &["recv", "send", "default"])
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_suspends_its_own_task_is_found() {
        let suspends = |value: &str| find(&flatten(code(value))).is_some();
        for value in [
            "f().await",
            "async { f() }.await",
            "println!(\"{}\", f().await)",
            "tokio::select! { x = f() => x }",
            "g(async |x| x, f().await)",
        ] {
            assert!(suspends(value), "{value}");
        }
        for value in [
            "block_on(async move { f().await })",
            "g(async |x, y| f(x, y).await, 1)",
            "{ async fn g() { f().await } g }",
            "select! { recv(channel) -> x => x }",
            "stream! { yield f().await }",
        ] {
            assert!(!suspends(value), "{value}");
        }
    }
}
