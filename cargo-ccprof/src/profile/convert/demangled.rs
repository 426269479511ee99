//! Reads the names of functions, in Rust's legacy mangling and in v0, which has generic arguments.

/// Rust 1.97 renamed it.
const DESTRUCTORS: [&str; 2] = ["core::ptr::drop_in_place", "core::ptr::drop_glue"];

/// If it is the compiler's destructor of a type, what follows that name.
pub fn after_destructor(name: &str) -> Option<&str> {
    DESTRUCTORS.iter().find_map(|it| name.strip_prefix(it))
}

pub fn is_closure(name: &str) -> bool {
    let last = last_segment(name);
    last == "{{closure}}" || last.starts_with("{closure#")
}

/// The function's own name, without its path or its generic arguments.
pub fn last_segment(name: &str) -> &str {
    let (mut last, mut rest) = (name, Some(name));
    while let Some(text) = rest {
        let segment = before(text, "::");
        if !segment.starts_with('<') {
            last = before(segment, "<");
        }
        rest = text[segment.len()..].strip_prefix("::");
    }
    last
}

/// Up to the first `separator` outside brackets, or all.
pub fn before<'a>(text: &'a str, separator: &str) -> &'a str {
    let mut depth = 0;
    for (at, c) in text.char_indices() {
        match c {
            '>' if text[..at].ends_with('-') => {}
            _ if depth == 0 && text[at..].starts_with(separator) => return &text[..at],
            '<' | '(' | '[' => depth += 1,
            '>' | ')' | ']' => depth -= 1,
            _ => {}
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_function_has_one_name_in_both_manglings() {
        for (name, expected) in [
            ("core::ptr::read", "read"),
            (
                "core::ptr::read::<alloc::boxed::Box<dyn app::Shape>>",
                "read",
            ),
            (
                "<a::Iter<u8> as a::Fold>::fold::<u64, fn() -> u8, a::f::{closure#0}>",
                "fold",
            ),
            ("<alloc::raw_vec::RawVecInner>::non_null::<u64>", "non_null"),
            ("core::ptr::drop_in_place<a::Circle>", "drop_in_place"),
            ("strlen", "strlen"),
        ] {
            assert_eq!(last_segment(name), expected);
            assert!(!is_closure(name));
        }
        assert!(is_closure("a::f::{{closure}}") && is_closure("<a::T>::f::<u8>::{closure#1}"));
    }
}
