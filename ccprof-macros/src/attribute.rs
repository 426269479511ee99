//! `#[cost_centre]`, short of wrapping anything.
//!
//! A nested annotation is expanded by itself, later. The exception is a bare `#[cost_centre]` inside
//! a `mod`, where the name may not be in scope: the outer annotation checks it and takes it away.

use crate::annotation::SPELLINGS;
use crate::tokens::*;
use crate::{fragments, item};

/// Only a profiled build has `wrap`, which then takes the inner annotations away. After an error
/// the item is still there, so that the error is the only one.
pub fn cost_centre(
    arguments: TokenStream,
    item: TokenStream,
    wrap: Option<fn(TokenStream, TokenStream) -> TokenStream>,
) -> TokenStream {
    let excused = excuse_imports(item.clone(), false).unwrap_or(item);
    let mut errors = Vec::new();
    let bare = without_annotations(excused.clone(), false, &mut errors);
    let (words, tokens) = (flatten(arguments.clone()), flatten(excused.clone()));
    errors.extend(item::check(&words, Span::call_site(), &tokens).err());
    if let (Some(wrap), []) = (wrap, &errors[..]) {
        return wrap(arguments, excused);
    }
    let errors = errors.into_iter().map(Error::into_tokens);
    [bare.unwrap_or(excused)]
        .into_iter()
        .chain(errors)
        .collect()
}

/// `None` if there is nothing to change.
fn without_annotations(
    tokens: TokenStream,
    in_module: bool,
    errors: &mut Vec<Error>,
) -> Option<TokenStream> {
    let mut tokens = Vec::from_iter(tokens);
    let mut is_changed = false;
    let mut at = 0;
    while at < tokens.len() {
        if let Some(arguments) = in_module.then(|| bare_annotation(&tokens[at..])).flatten() {
            let item = first_item(&tokens[at..]);
            let check = |words: Vec<_>| item::check(&words, tokens[at + 1].span(), &item);
            errors.extend(arguments.and_then(check).err());
            tokens.drain(at..at + 2);
            is_changed = true;
            continue;
        }
        is_changed |= rewrite_group(&mut tokens, at, |inner, is_module| {
            without_annotations(inner, in_module || is_module, errors)
        });
        at += 1;
    }
    is_changed.then(|| fragments::rejoin(&tokens))
}

/// Flat, and perhaps with a little of the next.
fn first_item(tokens: &[TokenTree]) -> Vec<TokenTree> {
    let ends_item = |pair: &[TokenTree]| {
        let starts_item = is_punct(&pair[1], "#") || is_word(&pair[1], &["pub", "fn"]);
        is_punct(&pair[0], ";") || is_group(&pair[0], Delimiter::Brace) && starts_item
    };
    let last = tokens.windows(2).position(ends_item);
    flatten(tokens[..last.map_or(tokens.len(), |at| at + 1)].to_vec())
}

/// The arguments, if the tokens start with a `#[cost_centre]` that has no path.
fn bare_annotation(tokens: &[TokenTree]) -> Option<Result<Vec<TokenTree>>> {
    let [hash, attribute, ..] = tokens else {
        return None;
    };
    let attribute = is_punct(hash, "#").then(|| inside(attribute, Delimiter::Bracket))??;
    let (name, rest) = attribute.split_first()?;
    match rest {
        _ if !is_word(name, SPELLINGS) => None,
        [] => Some(Ok(Vec::new())),
        [TokenTree::Group(arguments)] => Some(Ok(flatten(arguments.stream()))),
        [sign, ..] if is_punct(sign, "=") => {
            Some(fail(sign.span(), "expected `#[cost_centre(name = \"…\")]`"))
        }
        _ => None,
    }
}

/// Allows the imports that an annotation which is taken away may have been the only user of.
/// `None` if there are none.
fn excuse_imports(tokens: TokenStream, has_annotations: bool) -> Option<TokenStream> {
    let mut tokens = Vec::from_iter(tokens);
    let mut is_changed = false;
    let mut at = tokens.len();
    while at > 0 {
        at -= 1;
        is_changed |= rewrite_group(&mut tokens, at, |inner, is_module| {
            let is_annotated =
                || without_annotations(inner.clone(), true, &mut Vec::new()).is_some();
            let has_annotations = has_annotations || is_module && is_annotated();
            excuse_imports(inner, has_annotations)
        });
        if has_annotations && starts_suspect_import(&tokens[at..]) {
            // Only the item's visibility can be between its attributes and its keyword.
            let is_visibility = |it: &&TokenTree| match flatten([(*it).clone()]).first() {
                Some(first) => is_word(first, &["pub"]) || is_group(first, Delimiter::Parenthesis),
                None => true,
            };
            at -= tokens[..at].iter().rev().take_while(is_visibility).count();
            tokens.splice(at..at, code("#[allow(unused_imports)]"));
            is_changed = true;
        }
    }
    is_changed.then(|| fragments::rejoin(&tokens))
}

fn starts_suspect_import(tokens: &[TokenTree]) -> bool {
    fn may_import_annotation(token: &TokenTree) -> bool {
        match token {
            TokenTree::Group(list) => list
                .stream()
                .into_iter()
                .any(|it| may_import_annotation(&it)),
            _ => is_punct(token, "*") || is_word(token, SPELLINGS),
        }
    }
    match tokens {
        // `use<'a>` is part of a type.
        [keyword, next, ..] if is_word(keyword, &["use"]) && !is_punct(next, "<") => {
            let mut import = tokens.iter().take_while(|it| !is_punct(it, ";"));
            import.any(may_import_annotation)
        }
        _ => false,
    }
}

/// Offers the contents of a group, unless they are a macro's, and says whether they changed.
/// `rewrite` is told whether they are a module's.
fn rewrite_group(
    tokens: &mut [TokenTree],
    at: usize,
    rewrite: impl FnOnce(TokenStream, bool) -> Option<TokenStream>,
) -> bool {
    let TokenTree::Group(group) = &tokens[at] else {
        return false;
    };
    let is_module = match &tokens[..at] {
        [.., name, bang] if is_ident(name) && is_punct(bang, "!") => return false,
        [.., word, _, _] if is_word(word, &["macro_rules"]) => return false,
        [.., word, _] => is_word(word, &["mod"]),
        _ => false,
    };
    let Some(inner) = rewrite(group.stream(), is_module) else {
        return false;
    };
    let mut rebuilt = Group::new(group.delimiter(), inner);
    rebuilt.set_span(group.span());
    tokens[at] = rebuilt.into();
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plain(arguments: &str, item: &str) -> String {
        cost_centre(code(arguments), code(item), None).to_string()
    }

    #[test]
    fn a_plain_build_gets_the_tokens_back() {
        for (arguments, item) in [
            ("", "pub(crate) unsafe extern \"C\" fn f() -> A<{ 1 }> {}"),
            ("skip", "const fn f() {}"),
            (
                "values(a, r#b),",
                "fn f<F: Fn(u8) -> u8>(a: M<u8, F>, P { x: b }: P) {}",
            ),
            (
                "name = r\"x\"",
                "static mut A: B = B { c: Lazy::<u8>::new(Vec::<u8>::new,) };",
            ),
            ("", "lazy_static::lazy_static! {}"),
            ("", "impl A { #[cost_centre(skip)] fn f() {} }"),
            (
                "",
                "mod m { use a::*; macro_rules! m { () => { #[cost_centre] fn f() {} } } }",
            ),
        ] {
            assert_eq!(plain(arguments, item), code(item).to_string());
        }
    }

    #[test]
    fn a_module_loses_its_bare_annotations() {
        let module = "mod m { pub(crate) use a::*; use b::c; impl A { #[cost_centre] fn f() {} } }";
        let expected = "mod m { #[allow(unused_imports)] pub(crate) use a::*; use b::c; impl A { fn f() {} } }";
        assert_eq!(plain("", module), code(expected).to_string());
    }

    #[test]
    fn misuses_are_found() {
        for (arguments, item, message) in [
            ("", "mod m;", "another file"),
            ("", "#[unsafe(naked)] extern \"C\" fn f() {}", "naked"),
            (
                "",
                "static A: Lazy<u8> = Lazy::new(make());",
                "only a lazy static",
            ),
            ("", "extern \"C\" {}", "goes on a function"),
            ("values(x)", "fn f(P { x: y }: P) {}", "no argument `x`"),
            (
                "values(a)",
                "fn f(mut a: &'a mut std::vec::Vec<u8>) {}",
                "not an integer",
            ),
            ("name = \"a\", name = \"b\"", "fn f() {}", "given twice"),
            ("name =", "fn f() {}", "string literal"),
            (",", "fn f() {}", "or `skip`"),
        ] {
            assert!(plain(arguments, item).contains(message), "{item}");
        }
    }
}
