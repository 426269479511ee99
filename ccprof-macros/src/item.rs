//! Checks that an annotation suits the item that it is on.

use crate::annotation::Annotation;
use crate::parameters;
use crate::tokens::*;

const NO_BODY: &str = "a function without a body cannot be a cost centre; \
    annotate its implementations";
const WRONG_ITEM: &str =
    "`#[cost_centre]` goes on a function, an `impl`, a `trait`, an inline `mod` or a lazy static";
const NOT_LAZY: &str = "only a lazy static has work to charge; \
    expected `LazyLock::new(…)` or `Lazy::new(…)` with a closure or a function's name";
const NOT_INLINE: &str = "`#[cost_centre]` cannot see into a module in another file; \
    annotate the items there";
const NAMED_CONTAINER: &str = "only a function or a lazy static takes a `name`; \
    put it on the functions inside";
const NO_ARGUMENTS: &str = "only a function has arguments to record; put `values` on one";
const CONST: &str = "a `const fn` cannot be a cost centre; put `scc!` round its calls instead";
const NAKED: &str = "a naked function cannot be a cost centre; put `scc!` round its calls instead";

const QUALIFIERS: &[&str] = &[
    "pub", "default", "const", "async", "unsafe", "safe", "extern", "auto",
];

/// `tokens` are flat, and start with the item. `place` is the annotation's.
pub fn check(arguments: &[TokenTree], place: Span, tokens: &[TokenTree]) -> Result<()> {
    let annotation = Annotation::parse(arguments)?;
    if annotation.is_skip {
        return Ok(());
    }
    let (attributes, tokens) = split_attributes(tokens);
    let is_qualifier = |token: &&TokenTree| match token {
        TokenTree::Literal(_) => true,
        _ => is_word(token, QUALIFIERS) || is_group(token, Delimiter::Parenthesis),
    };
    let (qualifiers, rest) = tokens.split_at(tokens.iter().take_while(is_qualifier).count());
    let keyword = rest.first().map(ToString::to_string).unwrap_or_default();
    if keyword == "fn" {
        check_function(attributes, qualifiers, rest, place)?;
        return parameters::check(&rest[1..], &annotation.values);
    }
    if let Some(argument) = annotation.values.first() {
        return fail(argument.span(), NO_ARGUMENTS);
    }
    match (keyword.as_str(), rest) {
        ("static", _) => check_static(&rest[1..]),
        ("mod", [_, name, end, ..]) if is_punct(end, ";") => fail(name.span(), NOT_INLINE),
        ("impl" | "trait" | "mod", _) => match annotation.name {
            Some(name) => fail(name, NAMED_CONTAINER),
            None => Ok(()),
        },
        _ if is_lazy_static_call(rest) => Ok(()),
        _ => fail(tokens.first().map_or(place, TokenTree::span), WRONG_ITEM),
    }
}

/// The leading attributes, and what follows them.
pub fn split_attributes(tokens: &[TokenTree]) -> (&[TokenTree], &[TokenTree]) {
    let pairs = tokens.chunks_exact(2);
    tokens.split_at(2 * pairs.take_while(|pair| is_punct(&pair[0], "#")).count())
}

fn check_function(
    attributes: &[TokenTree],
    qualifiers: &[TokenTree],
    rest: &[TokenTree],
    place: Span,
) -> Result<()> {
    let mut signature = outside_angles(rest).into_iter().map(|at| &rest[at]);
    let end = signature.find(|it| is_punct(it, ";") || is_group(it, Delimiter::Brace));
    if end.is_some_and(|end| is_punct(end, ";")) {
        return fail(place, NO_BODY);
    }
    if let Some(keyword) = qualifiers.iter().find(|it| is_word(it, &["const"])) {
        return fail(keyword.span(), CONST);
    }
    let is_naked = |attribute: &&TokenTree| match inside(attribute, Delimiter::Bracket).as_deref() {
        Some([name, rest @ ..]) => {
            is_word(name, &["unsafe", "cfg_attr"]) && mentions(rest, &["naked"])
        }
        _ => false,
    };
    match attributes.iter().find(is_naked) {
        Some(attribute) => fail(attribute.span(), NAKED),
        None => Ok(()),
    }
}

/// `tokens` follow the keyword.
fn check_static(tokens: &[TokenTree]) -> Result<()> {
    let item = tokens.split(|it| is_punct(it, ";")).next().unwrap_or(&[]);
    let mut parts = item.splitn(2, |it| is_punct(it, "="));
    let mut declaration = parts.next().unwrap_or(&[]).iter();
    match declaration.find(|it| !is_word(it, &["mut"])) {
        Some(name) if !parts.any(makes_lazy_value) => fail(name.span(), NOT_LAZY),
        _ => Ok(()),
    }
}

/// Whether there is a `Lazy::new(…)` of a closure or a name, at any depth.
fn makes_lazy_value(tokens: &[TokenTree]) -> bool {
    let is_lazy_new = |at: usize| {
        let mut path = outside_angles(&tokens[..at]).into_iter().rev();
        let mut segment = || path.find(|&at| !is_punct(&tokens[at], ":"));
        let mut is_next = |names| segment().is_some_and(|at| is_word(&tokens[at], names));
        is_next(&["new"]) && is_next(&["LazyLock", "Lazy"])
    };
    tokens.iter().enumerate().any(|(at, token)| {
        let TokenTree::Group(group) = token else {
            return false;
        };
        let mut inner = flatten(group.stream());
        inner.truncate(inner.len() - usize::from(inner.last().is_some_and(|it| is_punct(it, ","))));
        let is_closure = |first: &TokenTree| is_punct(first, "|") || is_word(first, &["move"]);
        let is_initialiser = inner.first().is_some_and(is_closure) || is_path(&inner);
        is_initialiser && is_lazy_new(at) || makes_lazy_value(&inner)
    })
}

fn is_lazy_static_call(tokens: &[TokenTree]) -> bool {
    let path = tokens.split(|it| is_punct(it, "!")).next().unwrap_or(&[]);
    is_path(path) && path.last().is_some_and(|it| is_word(it, &["lazy_static"]))
}
