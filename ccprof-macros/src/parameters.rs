//! Checks the arguments that `values(…)` names. A type that plainly has no value is an error; for
//! any other that has none, the report has a note.

use crate::tokens::*;

const CONTAINERS: &[&str] = &[
    "BTreeMap", "BTreeSet", "HashMap", "HashSet", "Option", "Result", "Vec", "VecDeque",
];

/// `signature` starts with the function's name.
pub fn check(signature: &[TokenTree], values: &[TokenTree]) -> Result<()> {
    if values.is_empty() {
        return Ok(());
    }
    let mut outside = outside_angles(signature).into_iter();
    let list = outside.find_map(|at| inside(&signature[at], Delimiter::Parenthesis));
    let list = list.unwrap_or_default();
    for asked in values {
        let refuse = |message: String| fail(asked.span(), message);
        if is_word(asked, &["self"]) {
            return refuse(
                "`values` cannot record `self`; put `value!` round one of its fields".into(),
            );
        }
        let mut parameters = split(&list, ",").into_iter().filter_map(pattern_and_type);
        match parameters.find(|(pattern, _)| binds(pattern, asked)) {
            None => return refuse(format!("`{}` has no argument `{asked}`", signature[0])),
            Some((pattern, ty)) if pattern.iter().all(is_ident) && has_no_value(ty) => {
                return refuse(format!(
                    "`{asked}` is not an integer, a float, a `bool`, a `char` or a string; \
                     put `value!` round something about it, such as its length"
                ));
            }
            Some(_) => {}
        }
    }
    Ok(())
}

/// At each of these signs that is outside any `<…>`.
fn split<'a>(tokens: &'a [TokenTree], sign: &str) -> Vec<&'a [TokenTree]> {
    let signs = outside_angles(tokens).into_iter();
    let ends = signs.filter(|&at| is_punct(&tokens[at], sign));
    let mut start = 0;
    let part = |end| &tokens[std::mem::replace(&mut start, end + 1)..end];
    ends.chain([tokens.len()]).map(part).collect()
}

fn pattern_and_type(parameter: &[TokenTree]) -> Option<(&[TokenTree], &[TokenTree])> {
    let (_, parameter) = crate::item::split_attributes(parameter);
    let mut at = 0;
    loop {
        match &parameter[at..] {
            [] => return None,
            [TokenTree::Punct(first), second, ..]
                if first.as_char() == ':'
                    && first.spacing() == Spacing::Joint
                    && is_punct(second, ":") =>
            {
                at += 2;
            }
            [colon, ty @ ..] if is_punct(colon, ":") => return Some((&parameter[..at], ty)),
            _ => at += 1,
        }
    }
}

/// A name before a colon is a field's or a module's.
fn binds(pattern: &[TokenTree], asked: &TokenTree) -> bool {
    let name = |token: &TokenTree| token.to_string().trim_start_matches("r#").to_owned();
    pattern.iter().enumerate().any(|(at, token)| match token {
        TokenTree::Group(group) => binds(&flatten(group.stream()), asked),
        _ => name(token) == name(asked) && !pattern.get(at + 1).is_some_and(|it| is_punct(it, ":")),
    })
}

fn has_no_value(ty: &[TokenTree]) -> bool {
    match ty {
        [first, rest @ ..] if is_punct(first, "&") || is_word(first, &["mut"]) => {
            has_no_value(rest)
        }
        [tick, _lifetime, rest @ ..] if is_punct(tick, "'") => has_no_value(rest),
        [first, ..] if is_punct(first, "*") => true,
        [first, ..] if is_word(first, &["dyn", "fn", "for", "unsafe", "extern"]) => true,
        [only @ TokenTree::Group(_)] => match inside(only, Delimiter::Parenthesis) {
            Some(inner) => inner.is_empty() || split(&inner, ",").len() > 1 || has_no_value(&inner),
            None => true,
        },
        _ => {
            let last = outside_angles(ty).pop();
            is_path(ty) && last.is_some_and(|at| is_word(&ty[at], CONTAINERS))
        }
    }
}
