//! Prints edited tokens as insertions into the user's text. Macros can read that text, comments and
//! all, and panics, `line!()` and debug information tell its lines and columns.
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

use super::parse;

/// A word, a literal, a mark or a whole doc comment.
struct Leaf {
    text: String,
    /// Where it starts in the user's file; `None` if it was added or moved.
    place: Option<LineColumn>,
    end: LineColumn,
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
            end: self.reached,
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
        let (mut depth, mut definition) = (0, None);
        for at in 3..self.leaves.len() {
            if self.leaves[at - 3].text == "macro_rules" {
                definition = definition.or(Some(depth));
            }
            match &*self.leaves[at].text {
                "(" | "[" | "{" => depth += 1,
                ")" | "]" | "}" => depth -= 1,
                _ => {}
            }
            definition = definition.filter(|&outside| depth > outside);
            if definition.is_none()
                && matches!(&*self.leaves[at - 3].text, "include_str" | "include_bytes")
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
        let spacing = Spaces::of(source);
        self.make_room(&spacing);
        let mut text = String::with_capacity(source.len() * 2);
        // Where the last token in its own place ended, and how far the line has run ahead of that.
        let (mut reached, mut excess) = (LineColumn { line: 1, column: 0 }, 0usize);
        let (mut is_joined, mut follows_added) = (true, false);
        for (index, leaf) in self.leaves.iter().enumerate() {
            let length = text.len();
            let between = leaf.place.map(|place| spacing.between(reached, place));
            for &space in between.unwrap_or_default() {
                match space {
                    // A token that is gone makes up for one that was added.
                    None if excess > 0 => excess -= 1,
                    Some('\n') => {
                        text.push('\n');
                        excess = 0;
                    }
                    _ => text.push(space.unwrap_or(' ')),
                }
            }
            let touches_in_source = between.is_some_and(<[_]>::is_empty) && !follows_added;
            if text.len() == length && !is_joined && !touches_in_source {
                text.push(' ');
                excess += 1;
            }

            // Nothing may follow a line comment on its line.
            let next = self.leaves.get(index + 1);
            let can_stay = |comment: &&String| {
                comment.starts_with("/*") || next.is_none_or(|next| next.place.is_some())
            };
            let comment = leaf.comment.as_ref();
            let shown = comment.filter(|it| leaf.place.is_some() && can_stay(it));
            let shown = shown.unwrap_or(&leaf.text);
            text += shown;
            match leaf.place {
                Some(_) => reached = leaf.end,
                None => excess += shown.chars().count(),
            }
            (is_joined, follows_added) = (leaf.is_joint, leaf.place.is_none());
        }
        let rest = &spacing.all[spacing.offset(reached)..];
        text.extend(rest.iter().map(|space| space.unwrap_or(' ')));
        text
    }

    /// Frees the start of each line that has an added token in the middle.
    fn make_room(&mut self, spacing: &Spaces) {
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
                for moved in start..at {
                    let next = self.leaves[moved + 1].place.filter(|_| moved + 1 < at);
                    let leaf = &mut self.leaves[moved];
                    if let Some((_, next)) = leaf.place.take().zip(next) {
                        let between = spacing.between(leaf.end, next).iter();
                        leaf.text.extend(between.map(|space| space.unwrap_or(' ')));
                        leaf.is_joint = true;
                    }
                }
            }
        }
    }
}

/// The white space and the comments of a file.
struct Spaces {
    /// Each character, or `None` for one that is part of a token.
    all: Vec<Option<char>>,
    line_starts: Vec<usize>,
}

impl Spaces {
    fn of(source: &str) -> Self {
        let all = Vec::from_iter(parse::code(source).chars().map(Some));
        let breaks = (0..all.len()).filter(|&at| all[at] == Some('\n'));
        let line_starts = [0].into_iter().chain(breaks.map(|at| at + 1)).collect();
        let mut spaces = Self { all, line_starts };
        for leaf in Leaves::of(parse::tokens(source).unwrap_or_default()).leaves {
            let end = spaces.offset(leaf.end);
            let start = leaf.place.map_or(end, |place| spaces.offset(place));
            for character in &mut spaces.all[start..end] {
                character.take_if(|it| *it != '\n');
            }
        }
        spaces
    }

    fn offset(&self, place: LineColumn) -> usize {
        self.line_starts[place.line - 1] + place.column
    }

    fn between(&self, start: LineColumn, end: LineColumn) -> &[Option<char>] {
        &self.all[self.offset(start)..self.offset(end)]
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
