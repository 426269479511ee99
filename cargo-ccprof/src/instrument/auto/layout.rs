//! Prints edited tokens so that the user's own keep their lines and columns, which panics,
//! `line!()` and debug information all tell.
//!
//! An added token follows the one before it, so it mostly ends up at the end of a line. Where the
//! line goes on, its start moves up to make room, unless that could move a panic:
//!
//! ```text
//! use std::fmt;                      use std::fmt; fn f() { let guard = …;
//! fn f() { panic!() }          →              panic!() }
//! ```

use std::path::Path;

use proc_macro2::{Delimiter, LineColumn, Spacing, Span, TokenStream, TokenTree};
use quote::ToTokens;

/// A word, a literal, a mark or a whole doc comment.
struct Leaf {
    text: String,
    /// Where it starts in the user's file; `None` if it was added or moved.
    place: Option<LineColumn>,
    /// Whether no space may follow it.
    is_joint: bool,
    /// For a doc comment, what the user wrote, where `text` is an attribute.
    comment: Option<String>,
}

pub struct Leaves {
    leaves: Vec<Leaf>,
    /// The end of the last token that kept its place.
    reached: LineColumn,
}

impl Leaves {
    pub fn of(tokens: TokenStream) -> Self {
        let mut leaves = Self {
            leaves: Vec::new(),
            reached: LineColumn { line: 1, column: 0 },
        };
        leaves.add_all(tokens);
        leaves
    }

    fn add_all(&mut self, tokens: TokenStream) {
        let mut tokens = tokens.into_iter();
        while let Some(token) = tokens.next() {
            match token {
                TokenTree::Group(group) => {
                    let (open, close) = match group.delimiter() {
                        Delimiter::Brace => ("{", "}"),
                        Delimiter::Bracket => ("[", "]"),
                        Delimiter::Parenthesis | Delimiter::None => ("(", ")"),
                    };
                    self.add(open.into(), group.span_open());
                    self.add_all(group.stream());
                    self.add(close.into(), group.span_close());
                }
                TokenTree::Punct(mark) => match doc_comment(&mark) {
                    Some(comment) => {
                        let length = 1 + usize::from(comment[2..].starts_with('!'));
                        let rest = TokenStream::from_iter(tokens.by_ref().take(length));
                        self.add(comment, mark.span());
                        let leaf = self.last();
                        leaf.comment = Some(std::mem::replace(&mut leaf.text, format!("#{rest}")));
                    }
                    None => {
                        self.add(mark.to_string(), mark.span());
                        self.last().is_joint = mark.spacing() == Spacing::Joint;
                    }
                },
                word => self.add(word.to_string(), word.span()),
            }
        }
    }

    /// An added token has an empty span, or one that it borrows from an earlier token.
    fn add(&mut self, text: String, span: Span) {
        let (start, end) = (span.start(), span.end());
        let is_own = start >= self.reached && end == after(start, &text);
        if is_own {
            self.reached = end;
        }
        self.leaves.push(Leaf {
            text,
            place: is_own.then_some(start),
            is_joint: false,
            comment: None,
        });
    }

    fn last(&mut self) -> &mut Leaf {
        self.leaves.last_mut().expect("one was just added")
    }

    pub fn mentions(&self, word: &str) -> bool {
        self.leaves.iter().any(|leaf| leaf.text == word)
    }

    /// Makes `include_str!("x.rs")` read the user's file, in `folder`, and not a rewritten one.
    /// Says whether there was any.
    pub fn include_originals(&mut self, folder: &Path) -> bool {
        let mut found = false;
        // In a macro's definition the path starts from the file that calls the macro.
        let end = (self
            .leaves
            .iter()
            .position(|leaf| leaf.text == "macro_rules"))
        .unwrap_or(self.leaves.len());
        for at in 3..end {
            if matches!(&*self.leaves[at - 3].text, "include_str" | "include_bytes")
                && self.leaves[at - 2].text == "!"
                && let Ok(path) = syn::parse_str::<syn::LitStr>(&self.leaves[at].text)
                && path.value().ends_with(".rs")
            {
                let original = folder.join(path.value());
                self.leaves[at].text = original.to_string_lossy().to_token_stream().to_string();
                found = true;
            }
        }
        found
    }

    /// `source` is the text that the tokens were parsed from.
    pub fn print(mut self, source: &str) -> String {
        self.make_room();
        let lines = Vec::from_iter(source.trim_start_matches('\u{feff}').lines());
        let mut text = String::with_capacity(source.len() * 2);
        let (mut at, mut indent) = (LineColumn { line: 1, column: 0 }, "".chars());
        // Where the last token ended in the user's file, and whether the next must touch it.
        let (mut last_end, mut is_joined) = (Some(at), true);
        for (index, leaf) in self.leaves.iter().enumerate() {
            if let Some(place) = leaf.place.filter(|place| place.line > at.line) {
                text.extend(std::iter::repeat_n('\n', place.line - at.line));
                (at, is_joined) = (LineColumn { column: 0, ..place }, true);
                indent = lines.get(place.line - 1).unwrap_or(&"").chars();
            }
            let wanted = leaf.place.filter(|place| place.line == at.line);
            let needs_space = !is_joined && (leaf.place.is_none() || leaf.place != last_end);
            let gap = wanted.map_or(0, |place| place.column.saturating_sub(at.column));
            let gap = gap.max(needs_space.into());
            // A tab is four columns wide in a panic's message.
            text.extend((0..gap).map(|_| indent.next().filter(|&c| c == '\t').unwrap_or(' ')));
            at.column += gap;

            // Nothing may follow a comment on its line.
            let next_is_placed = self
                .leaves
                .get(index + 1)
                .is_some_and(|next| next.place.is_some());
            let comment = leaf
                .comment
                .as_ref()
                .filter(|_| wanted.is_some() && next_is_placed);
            let shown = comment.unwrap_or(&leaf.text);
            text += shown;
            indent.by_ref().take(shown.chars().count()).for_each(drop);
            at = after(at, shown);
            last_end = leaf.place.map(|place| after(place, shown));
            is_joined = leaf.is_joint;
        }
        text
    }

    /// Frees the start of each line that has an added token in the middle.
    fn make_room(&mut self) {
        let (mut line, mut line_start) = (0, None);
        for at in 0..self.leaves.len() {
            let Some(place) = self.leaves[at].place else {
                continue;
            };
            if place.line != line {
                (line, line_start) = (place.line, Some(at));
            } else if self.leaves[at - 1].place.is_none()
                && let Some(start) = line_start.take()
                && cannot_panic(&self.leaves[start..at])
            {
                self.leaves[start..at]
                    .iter_mut()
                    .for_each(|leaf| leaf.place = None);
            }
        }
    }
}

/// Whether the user's tokens here hold nothing that reports its place, before any signature.
fn cannot_panic(leaves: &[Leaf]) -> bool {
    let own = Vec::from_iter(
        leaves
            .iter()
            .filter(|leaf| leaf.place.is_some())
            .map(|leaf| &*leaf.text),
    );
    let is_risky = |at: usize| match (
        own[..at].last().copied().unwrap_or(""),
        own[at],
        own.get(at + 1),
    ) {
        ("#", "[", _) | (_, "-", Some(&">")) => false,
        // Patterns, `pub(crate)`, `#[inline(always)]` and `LazyLock::new(` are no calls, or harmless ones.
        (name, "(", _) => {
            name.starts_with(char::is_lowercase) && !["pub", "inline", "new"].contains(&name)
        }
        (_, mark, _) => ["[", "!", ".", "+", "-", "*", "/", "%"].contains(&mark),
    };
    !(0..own.len())
        .take_while(|&at| own[at] != "fn")
        .any(is_risky)
}

/// The comment that a `#` was made from, if any.
fn doc_comment(mark: &proc_macro2::Punct) -> Option<String> {
    let text = (mark.as_char() == '#').then(|| mark.span().source_text())??;
    text.starts_with('/').then_some(text)
}

fn after(start: LineColumn, text: &str) -> LineColumn {
    match text.rsplit_once('\n') {
        Some((earlier, last)) => LineColumn {
            line: start.line + 1 + earlier.matches('\n').count(),
            column: last.chars().count(),
        },
        None => LineColumn {
            column: start.column + text.chars().count(),
            ..start
        },
    }
}
