//! Names and arguments are the user's text, and must never act on a terminal or a parser.

use std::borrow::Cow;

/// Replaces each character that would not show as itself with one that does.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_plain_ascii = text.bytes().all(|byte| matches!(byte, b' '..=b'~'));
    if is_plain_ascii || text.chars().all(|c| look_alike(c) == c) {
        Cow::Borrowed(text)
    } else {
        Cow::Owned(text.chars().map(look_alike).collect())
    }
}

fn look_alike(c: char) -> char {
    const CONTROL_PICTURES: u32 = 0x2400;
    match c {
        '\0'..='\x1f' => char::from_u32(CONTROL_PICTURES + c as u32).unwrap_or(c),
        '\x7f' => '␡',
        // More controls, line separators, changes of writing direction, and what XML forbids.
        '\u{80}'..='\u{9f}'
        | '\u{2028}'..='\u{202e}'
        | '\u{2066}'..='\u{2069}'
        | '\u{fffe}'
        | '\u{ffff}' => char::REPLACEMENT_CHARACTER,
        _ => c,
    }
}
