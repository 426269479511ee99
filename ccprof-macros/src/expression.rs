//! `scc!`, `closure!` and `thunk!`: their checks, and what is left of them in a plain build.
//!
//! ```text
//! scc!("name", VALUE)   →   { VALUE }
//! closure!(|x| BODY)    →   |x| BODY
//! thunk!(VALUE)         →   move || VALUE
//! ```

use crate::annotation::check_name;
use crate::tokens::*;
use crate::{fragments, item, suspension};

const SCC_USAGE: &str = "expected `scc!(\"name\", expression)`";
const SUSPENDS: &str = "`scc!` cannot stay entered while the task is suspended; \
    write `scc!(\"name\", async { … }).await`";
const NOT_A_CLOSURE: &str = "expected a closure, as in `closure!(|x| f(x))`";
const NOT_A_THUNK: &str = "expected one closure or expression, as in `thunk!(|| f(x))`";
const ASYNC: &str = "an async closure cannot carry a stack; \
    return `async { … }.in_current_stack()` from an ordinary closure";

/// Only a profiled build has one.
pub type Wrap = fn(TokenStream) -> TokenStream;

pub fn scc(input: TokenStream, wrap: Option<Wrap>) -> TokenStream {
    let value = match value_of_scc(input.clone()) {
        Ok(value) => value,
        Err(error) => return error.into_tokens(),
    };
    let mut block = match (suspension::find(&value), wrap) {
        (Some(span), _) => Error::new(span, SUSPENDS).into_tokens(),
        (None, Some(wrap)) => return wrap(input),
        (None, None) => TokenStream::new(),
    };
    let is_block = |token: &TokenTree| is_group(token, Delimiter::Brace);
    let joined = fragments::rejoin(&value);
    match &value[..] {
        // Braces are natural in `scc!("name", { f() })`, but look needless inside the macro's own.
        [only] if is_block(only) => block.extend([code("#[allow(unused_braces)]"), joined]),
        // As a statement, `match x { … } + 1` would end at the brace.
        [early @ .., _] if early.iter().any(is_block) => {
            block.extend([group(Delimiter::Parenthesis, joined)]);
        }
        _ => block.extend(joined),
    }
    group(Delimiter::Brace, block).into()
}

fn value_of_scc(input: TokenStream) -> Result<Vec<TokenTree>> {
    let mut tokens = input.into_iter();
    let Some(name) = flatten(tokens.next()).pop() else {
        return fail(Span::call_site(), SCC_USAGE);
    };
    check_name(&name)?;
    if !tokens.next().is_some_and(|it| is_punct(&it, ",")) {
        return fail(name.span(), SCC_USAGE);
    }
    last_argument(tokens, SCC_USAGE)
}

/// `closure!`, or `thunk!`, which takes any expression. Gives `wrap` the closure.
pub fn deferred(input: TokenStream, is_thunk: bool, wrap: Option<Wrap>) -> TokenStream {
    let mut closure = match closure(input, is_thunk) {
        Ok(closure) => closure,
        Err(error) => return error.into_tokens(),
    };
    let bar = first_bar(&closure).unwrap_or(0);
    if let Some(keyword) = closure[..bar].iter().find(|it| is_word(it, &["async"])) {
        let mut block = Error::new(keyword.span(), ASYNC).into_tokens();
        block.extend(closure);
        return group(Delimiter::Brace, block).into();
    }
    if !mentions(&closure[..bar], &["move"]) {
        // The span of a closure decides its edition. A profiled build needs the captures of 2021,
        // and a plain one must capture and drop alike.
        let mut own = Punct::new('|', Spacing::Alone);
        own.set_span(Span::call_site().located_at(closure[bar].span()));
        closure[bar] = own.into();
    }
    let closure = fragments::rejoin(&closure);
    match wrap {
        Some(wrap) => wrap(closure),
        None => closure,
    }
}

fn closure(input: TokenStream, is_thunk: bool) -> Result<Vec<TokenTree>> {
    let usage = if is_thunk { NOT_A_THUNK } else { NOT_A_CLOSURE };
    let value = last_argument(input, usage)?;
    match first_bar(&value) {
        Some(_) => Ok(value),
        None if is_thunk => Ok(code("move ||").into_iter().chain(value).collect()),
        None => fail(value[0].span(), usage),
    }
}

/// Where its parameters start, if the expression is a closure.
fn first_bar(value: &[TokenTree]) -> Option<usize> {
    let (attributes, rest) = item::split_attributes(value);
    let keywords = &["for", "const", "static", "async", "move"];
    let mut outside = outside_angles(rest).into_iter();
    let first = outside.find(|&at| !is_word(&rest[at], keywords))?;
    is_punct(&rest[first], "|").then_some(attributes.len() + first)
}

/// The expression that ends a macro's input. `usage` is the error if there is none, or plainly more.
fn last_argument(
    tokens: impl IntoIterator<Item = TokenTree>,
    usage: &str,
) -> Result<Vec<TokenTree>> {
    let mut value = Vec::from_iter(tokens);
    if value.last().is_some_and(|it| is_punct(it, ",")) {
        value.pop();
    }
    // A closure's parameters, and generic arguments, have commas of their own.
    let first_sign = value.iter().position(|it| is_punct(it, ",|<"));
    if let Some(comma) = first_sign.filter(|&at| is_punct(&value[at], ",")) {
        return fail(value.get(comma + 1).unwrap_or(&value[comma]).span(), usage);
    }
    loop {
        value = match &value[..] {
            [] => return fail(Span::call_site(), usage),
            // What a `macro_rules!` passes on as `$e` comes in invisible brackets.
            [TokenTree::Group(only)] if only.delimiter() == Delimiter::None => {
                only.stream().into_iter().collect()
            }
            _ => return Ok(value),
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `$e` is a fragment that holds `1 + 1`.
    fn input(text: &str) -> TokenStream {
        let pieces = text.split("$e").map(code);
        let fragment = || group(Delimiter::None, code("1 + 1")).into();
        pieces
            .flat_map(|piece| [fragment(), piece])
            .skip(1)
            .collect()
    }

    #[track_caller]
    fn assert_same(output: TokenStream, expected: &str) {
        assert_eq!(output.to_string(), code(expected).to_string());
    }

    #[test]
    fn a_plain_scc_is_its_value() {
        for (value, expected) in [
            ("f(1),", "{ f(1) }"),
            ("f::<A, B>(1)", "{ f::<A, B>(1) }"),
            ("match x {} + 1", "{ (match x {} + 1) }"),
            ("$e", "{ 1 + 1 }"),
            ("2 * $e", "{ 2 * (1 + 1) }"),
            ("$e as u8", "{ (1 + 1) as u8 }"),
        ] {
            assert_same(scc(input(&format!("\"name\", {value}")), None), expected);
        }
    }

    #[test]
    fn a_plain_thunk_is_a_closure() {
        for (value, expected) in [
            ("|a, b| f(a, b)", "|a, b| f(a, b)"),
            ("for<'a> move |a: &'a u8| a", "for<'a> move |a: &'a u8| a"),
            ("a | b", "move || a | b"),
            ("async move { 1 }", "move || async move { 1 }"),
            ("|x| $e * x", "|x| (1 + 1) * x"),
        ] {
            assert_same(deferred(input(value), true, None), expected);
        }
    }
}
