//! Fitting the user's text to a place, and keeping it text there.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::profile::{Run, printable};

/// The columns that prose and the summary keep within.
pub const LINE_WIDTH: usize = 100;

/// What stands for the part that was cut, as in the flamegraphs' script.
const CUT: &str = "..";

/// Cuts from the left, because a path ends in the function's own name.
pub fn keep_end(text: &str, columns: usize) -> String {
    if text.width() <= columns {
        return text.into();
    }
    let kept = fitting(text.chars().rev(), columns.saturating_sub(CUT.len()));
    format!("{CUT}{}", &text[text.len() - kept..])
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
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in printable(text).chars() {
        match c {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '"' => escaped.push_str("&quot;"),
            _ => escaped.push(c),
        }
    }
    escaped
}

/// The program, without its folder, and its arguments.
pub fn command_line(run: &Run) -> String {
    let Some((program, arguments)) = run.command.split_first() else {
        return "(unknown program)".into();
    };
    let mut line = program.rsplit('/').next().unwrap_or(program).to_string();
    for argument in arguments {
        let quote = if argument.is_empty() || argument.contains(' ') {
            "'"
        } else {
            ""
        };
        line.extend([" ", quote, argument, quote]);
    }
    printable(&line).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cutting_counts_columns_not_bytes() {
        assert_eq!(keep_end("app::Lexer::next", 16), "app::Lexer::next");
        assert_eq!(keep_end("app::Lexer::next", 8), "..::next");
        assert_eq!(keep_end("app::解析する", 7), "..する");
        assert_eq!(keep_start("größer als", 7), "größe..");
    }

    #[test]
    fn wrapping_loses_no_word() {
        assert_eq!(wrap("one two three", 7), ["one two", "three"]);
        assert_eq!(wrap("a abcdefgh\n", 4), ["a", "abcd", "efgh", "␊"]);
    }
}
