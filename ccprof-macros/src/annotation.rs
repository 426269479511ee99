//! Checks the arguments of `#[cost_centre]`.

use crate::tokens::*;

pub const SPELLINGS: &[&str] = &["cost_centre", "cost_center"];

const EXPECTED: &str = "expected `name = \"…\"`, `values(…)` or `skip`";
const VALUES_USAGE: &str = "expected the names of arguments, as in `values(a, b)`";

#[derive(Default)]
pub struct Annotation {
    pub is_skip: bool,
    pub name: Option<Span>,
    /// The arguments that are to be value sites.
    pub values: Vec<TokenTree>,
}

impl Annotation {
    pub fn parse(arguments: &[TokenTree]) -> Result<Self> {
        let (mut annotation, mut keys) = (Self::default(), Vec::new());
        for (key, rest) in list(arguments, EXPECTED)? {
            match (key.to_string().as_str(), rest) {
                ("skip", []) => annotation.is_skip = true,
                ("name", [equals, name @ ..]) if is_punct(equals, "=") => {
                    check_name(name.first().unwrap_or(equals))?;
                    if let Some(extra) = name.get(1) {
                        return fail(extra.span(), "expected `,`");
                    }
                    annotation.name = name.first().map(TokenTree::span);
                }
                ("values", _) => annotation.values = values(key, rest)?,
                _ => return fail(key.span(), EXPECTED),
            }
            add_once(&mut keys, key)?;
            if annotation.is_skip && keys.len() > 1 {
                return fail(key.span(), "`skip` goes with no other argument");
            }
        }
        Ok(annotation)
    }
}

/// Checks the chosen name of a centre.
pub fn check_name(name: &TokenTree) -> Result<()> {
    let literal = name.to_string();
    let quoted = literal.trim_start_matches('r').trim_matches('#');
    let text = quoted.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
    match text.map(str::trim) {
        Some("") => fail(name.span(), "a cost centre's name cannot be empty"),
        Some(_) => Ok(()),
        None => fail(
            name.span(),
            "expected the cost centre's name, as a string literal",
        ),
    }
}

/// `rest` follows the word `values`.
fn values(key: &TokenTree, rest: &[TokenTree]) -> Result<Vec<TokenTree>> {
    let listed = match rest {
        [group] => inside(group, Delimiter::Parenthesis).unwrap_or_default(),
        _ => Vec::new(),
    };
    let mut names = Vec::new();
    for (name, rest) in list(&listed, VALUES_USAGE)? {
        if !rest.is_empty() {
            let message = format!("{VALUES_USAGE}; `value!` takes any expression");
            return fail(name.span(), message);
        }
        add_once(&mut names, name)?;
    }
    if names.is_empty() {
        return fail(key.span(), VALUES_USAGE);
    }
    Ok(names)
}

/// Each entry's first word and its other tokens.
fn list<'a>(tokens: &'a [TokenTree], usage: &str) -> Result<Vec<(&'a TokenTree, &'a [TokenTree])>> {
    let entries = tokens.split_inclusive(|token| is_punct(token, ","));
    let split = |entry: &'a [TokenTree]| match entry {
        [first, ..] if !is_ident(first) => fail(first.span(), usage),
        [first, rest @ .., comma] if is_punct(comma, ",") => Ok((first, rest)),
        _ => Ok((&entry[0], &entry[1..])),
    };
    entries.map(split).collect()
}

fn add_once(words: &mut Vec<TokenTree>, word: &TokenTree) -> Result<()> {
    if mentions(words, &[&word.to_string()]) {
        return fail(word.span(), format!("`{word}` is given twice"));
    }
    words.push(word.clone());
    Ok(())
}
