//! Fitting the user's text to a place, and keeping it text there.

use std::borrow::Cow;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::analysis::filter::without_trait;
use crate::profile::{Profile, StackId, printable};

/// The columns that prose and the summary keep within.
pub const LINE_WIDTH: usize = 100;

/// What stands for the part that was cut.
const CUT: &str = "..";

/// Drops a path's leading segments until it fits. The function's own name is cut last of all.
pub fn shorten_path(path: &str, columns: usize) -> String {
    if path.width() <= columns {
        return path.into();
    }
    if let Some(shorter) = without_trait(path) {
        return shorten_path(&shorter, columns);
    }
    let room = fitting(path.chars().rev(), columns.saturating_sub(CUT.len()));
    let mut segment_starts = path
        .match_indices("::")
        .map(|(at, separator)| at + separator.len());
    match segment_starts.find(|&start| path.len() - start <= room) {
        Some(start) => format!("{CUT}{}", &path[start..]),
        None => keep_start(path.rsplit("::").next().unwrap_or(path), columns),
    }
}

pub fn keep_start(text: &str, columns: usize) -> String {
    if text.width() <= columns {
        return text.into();
    }
    let kept = fitting(text.chars(), columns.saturating_sub(CUT.len()));
    format!("{}{CUT}", &text[..kept])
}

/// The length in bytes of as many characters as fit.
fn fitting(chars: impl Iterator<Item = char>, columns: usize) -> usize {
    let mut used = 0;
    chars
        .take_while(|c| {
            used += c.width().unwrap_or(1);
            used <= columns
        })
        .map(char::len_utf8)
        .sum()
}

/// Breaks at spaces, and inside a word only if it is longer than a line.
pub fn wrap(text: &str, columns: usize) -> Vec<String> {
    let text = printable(text);
    let mut rest = text.trim();
    let mut lines = Vec::new();
    while let Some(first) = rest.chars().next() {
        let mut end = fitting(rest.chars(), columns).max(first.len_utf8());
        if end < rest.len() && !rest[end..].starts_with(' ') {
            end = rest[..end].rfind(' ').unwrap_or(end);
        }
        lines.push(rest[..end].to_string());
        rest = rest[end..].trim_start();
    }
    lines
}

/// For the text and the double-quoted attributes of both XML and HTML.
pub fn escape(text: &str) -> Cow<'_, str> {
    const ENTITIES: [(char, &str); 4] = [
        ('&', "&amp;"),
        ('<', "&lt;"),
        ('>', "&gt;"),
        ('"', "&quot;"),
    ];
    let mut text = printable(text);
    for (special, entity) in ENTITIES {
        if text.contains(special) {
            text = text.replace(special, entity).into();
        }
    }
    text
}

/// `app::parse ← app::load ← …`: a stack from its innermost frame, in at most `frames` of them.
pub fn callers(profile: &Profile, stack: StackId, frames: usize) -> String {
    const CALLER_COLUMNS: usize = 28;

    let mut names = profile.path(stack);
    names.reverse();
    // Every stack ends in `MAIN`.
    names.truncate((names.len() - 1).max(1));
    if names.len() > frames {
        names.truncate(frames);
        names.push("…");
    }
    let callers = names[1..]
        .iter()
        .map(|name| format!(" ← {}", shorten_path(name, CALLER_COLUMNS)));
    [names[0].to_owned()].into_iter().chain(callers).collect()
}

/// Drops the folders that only say where the toolchain or the registry is.
pub fn short_path(file: &str) -> &str {
    let after = |marker| file.split_once(marker).map(|(_, rest)| rest);
    // These two are followed by a folder with a hash in its name.
    let hashed = file.strip_prefix("/rustc/").or(after("/registry/src/"));
    match hashed.and_then(|rest| rest.split_once('/')) {
        Some((_, rest)) => rest,
        None => after("/rustlib/src/rust/").unwrap_or(file),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cutting_counts_columns_not_bytes() {
        assert_eq!(shorten_path("app::解析する", 12), "..解析する");
        assert_eq!(keep_start("größer als", 7), "größe..");
    }

    #[test]
    fn a_path_loses_its_start_first() {
        assert_eq!(
            [18, 17, 14, 8, 6, 5].map(|columns| shorten_path("app::Lexer::number", columns)),
            [
                "app::Lexer::number",
                "..Lexer::number",
                "..number",
                "..number",
                "number",
                "num.."
            ]
        );
    }

    #[test]
    fn a_trait_method_loses_its_trait_first() {
        let shortened =
            [24, 12].map(|columns| shorten_path("<app::Ast as app::Show>::show", columns));
        assert_eq!(shortened, ["app::Ast::show", "..Ast::show"]);
    }

    #[test]
    fn wrapping_loses_no_word() {
        assert_eq!(wrap("one two three", 7), ["one two", "three"]);
        assert_eq!(wrap("a abcdefgh\n", 4), ["a", "abcd", "efgh", "␊"]);
    }
}
