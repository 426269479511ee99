//! Turns the compiler's `type_name` into a frame name that is the same on every compiler.
//!
//! | the compiler says | the frame is |
//! |---|---|
//! | `app::Lexer<'_, _>::next::{{closure}}::item` | `app::Lexer::next` |
//! | `app::other::<impl app::Lexer>::peek::item` | `app::Lexer::peek` |
//! | `app::other::<impl core::fmt::Debug for app::Ast>::fmt::item` | `<app::Ast as Debug>::fmt` |
//!
//! It happens here and not in the tool because centres of one name are one when recursion folds.

use crate::sys::Text;

/// A longer name is cut.
pub type Name = Text<1024>;

/// The name of the function that holds the item whose `type_name` is given. `module` is any path
/// that starts with its crate.
pub fn of_enclosing_function<'a>(item: &str, module: &str, name: &'a mut Name) -> &'a [u8] {
    let own_crate = module.split("::").next().unwrap_or(module);
    let push_plain = |text, name: &mut Name| push_plain(text, own_crate, name);
    name.truncate(0);
    let mut function = item
        .rsplit_once("::")
        .map_or(item, |(function, _)| function);
    // Where an impl is written is no part of its name.
    if let Some((_, from_impl)) = function.rsplit_once("<impl ") {
        let (header, rest) = split_at_closing_bracket(from_impl);
        function = rest;
        match split_outside_brackets(header, " for ") {
            Some((implemented, on_type)) => {
                name.push(b"<");
                push_plain(on_type, name);
                name.push(b" as ");
                push_plain(implemented, name);
                name.push(b">");
            }
            None if header.starts_with("dyn ") => {
                name.push(b"<");
                push_plain(header, name);
                name.push(b">");
            }
            None => push_plain(header, name),
        }
    }
    push_plain(function, name);
    name
}

/// Appends what tells the function from others of that name, if there is room: its file, and its
/// path as the compiler has it, each after a NUL. The tool shows them only where they are needed.
pub fn add_origin<'a>(item: &str, file: &[u8], name: &'a mut Name) -> &'a [u8] {
    let path = item.rsplit_once("::").map_or(item, |(path, _)| path);
    let path = path.trim_end_matches("::{{closure}}");
    // Without an impl, it has nothing that the name lacks.
    let path = if path.contains('<') { path } else { "" };
    let (len, parts) = (name.len(), [b"\0", file, b"\0", path.as_bytes()]);
    if !parts.iter().all(|part| name.push(part)) {
        name.truncate(len);
    }
    name
}

/// Appends `text` without generic arguments, closures and anonymous constants. Items of the
/// standard library lose their modules, which are private and change between versions. A crate of
/// the user's may have one of that library's names.
fn push_plain(mut text: &str, own_crate: &str, name: &mut Name) {
    let is_path = |c: char| c.is_alphanumeric() || matches!(c, '_' | ':' | '{' | '}');
    while let Some(first) = text.chars().next() {
        let path_len = text.find(|c| !is_path(c)).unwrap_or(text.len());
        let (token, rest) = text.split_at(path_len.max(first.len_utf8()));
        text = rest;
        if path_len == 0 {
            name.push(token.as_bytes());
            continue;
        }
        let library = token.split_once("::").map_or("", |(library, _)| library);
        if matches!(library, "core" | "alloc" | "std") && library != own_crate {
            name.push(token.rsplit("::").next().unwrap_or(token).as_bytes());
        } else {
            for (index, segment) in token.split("::").enumerate() {
                if index == 0 {
                    name.push(segment.as_bytes());
                } else if segment != "_" && !segment.starts_with('{') {
                    name.push(b"::");
                    name.push(segment.as_bytes());
                }
            }
        }
        if let Some(arguments) = text.strip_prefix('<') {
            text = split_at_closing_bracket(arguments).1;
        }
    }
}

/// Splits round the `>` that closes a bracket opened just before `text`.
fn split_at_closing_bracket(text: &str) -> (&str, &str) {
    split_outside_brackets(text, ">").unwrap_or((text, ""))
}

fn split_outside_brackets<'a>(text: &'a str, separator: &str) -> Option<(&'a str, &'a str)> {
    let mut depth = 0;
    for (at, c) in text.char_indices() {
        let (before, rest) = text.split_at(at);
        let is_arrow = c == '>' && before.ends_with('-');
        // A `char` as a generic argument.
        let is_quoted = before.ends_with('\'') && rest[c.len_utf8()..].starts_with('\'');
        match (c, rest.strip_prefix(separator)) {
            _ if is_arrow || is_quoted => {}
            (_, Some(after)) if depth == 0 => return Some((before, after)),
            ('<', _) => depth += 1,
            ('>', _) => depth -= 1,
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_lose_all_that_varies() {
        for (function, expected) in [
            ("app::parse", "app::parse"),
            ("app::größe", "app::größe"),
            (
                "app::Lexer<'_, _, N>::next::{{closure}}",
                "app::Lexer::next",
            ),
            ("app::Lexer<T>::next::inner", "app::Lexer::next::inner"),
            (
                "app::m::<impl app::Lexer<'_, u8, 1>>::peek",
                "app::Lexer::peek",
            ),
            (
                "app::_::<impl app::Shape<i16> for u8>::area",
                "<u8 as app::Shape>::area",
            ),
            ("app::_::helper", "app::helper"),
            ("app::Char<'<', '_>::get", "app::Char::get"),
            (
                "app::m::<impl dyn app::Shape>::name",
                "<dyn app::Shape>::name",
            ),
            ("<dyn app::Shape>::name", "<dyn app::Shape>::name"),
            ("<_ as app::Shape<u16>>::area", "<_ as app::Shape>::area"),
            (
                "<app::Ast as core::iter::traits::iterator::Iterator>::next",
                "<app::Ast as Iterator>::next",
            ),
            (
                "<alloc::boxed::Box<dyn Fn(u8) -> u8> as app::Run>::run",
                "<Box as app::Run>::run",
            ),
            (
                "<&[fn() -> alloc::vec::Vec<u8>; 4] as app::Run>::run",
                "<&[fn() -> Vec; 4] as app::Run>::run",
            ),
        ] {
            let item = std::format!("{function}::__ccprof_item");
            assert_eq!(
                str::from_utf8(of_enclosing_function(&item, "app::m", &mut Name::new())),
                Ok(expected)
            );
        }
    }

    #[test]
    fn a_crate_with_a_name_of_the_standard_library_keeps_its_modules() {
        for (function, module, expected) in [
            ("core::disk::load", "core::disk", "core::disk::load"),
            ("std::main", "std", "std::main"),
            (
                "<alloc::a::T as core::clone::Clone>::clone",
                "alloc::a",
                "<alloc::a::T as Clone>::clone",
            ),
        ] {
            let item = std::format!("{function}::__ccprof_item");
            assert_eq!(
                of_enclosing_function(&item, module, &mut Name::new()),
                expected.as_bytes()
            );
        }
    }
}
