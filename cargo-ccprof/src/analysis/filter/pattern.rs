//! The one pattern language, of filters, budgets and queries.
//!
//! A pattern is steps parted by `;`, each the caller of the next, and it matches the stacks that end
//! in them. The step `**` stands for any number of centres. Any other means the first of these that
//! exists:
//!
//! 1. the centre of that very name;
//! 2. the centres whose names hold it as whole words, such as `parse` or `Lexer::next`;
//! 3. the centres whose names hold it anywhere.
//!
//! In the last two, `*` stands for any text and `?` for any character.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail, ensure};
use wildmatch::WildMatch;

use super::quoted;
use crate::profile::{Profile, printable};

pub const ANY_CENTRES: &str = "**";

/// The names that patterns are read against.
pub struct Names<'n> {
    by_spelling: BTreeMap<String, BTreeSet<&'n str>>,
}

/// The names that one step stands for.
pub type Step<'n> = Vec<&'n str>;

/// A pattern that has been read.
pub struct Pattern<'n> {
    /// The steps between one `**` and the next. Only the last can be empty.
    pub runs: Vec<Vec<Step<'n>>>,
    /// A name that was matched by nothing better than a part of a word.
    pub loose_match: Option<&'n str>,
}

impl<'n> Names<'n> {
    pub fn new(names: impl IntoIterator<Item = &'n str>) -> Self {
        let mut by_spelling: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for name in names {
            by_spelling.entry(spelling(name)).or_default().insert(name);
        }
        Names { by_spelling }
    }

    pub fn of(profiles: impl IntoIterator<Item = &'n Profile>) -> Self {
        let frames = profiles.into_iter().flat_map(|profile| &profile.frames);
        Self::new(frames.map(|frame| frame.name.as_str()))
    }

    /// Fails, with the nearest names, if a step means no centre.
    pub fn read(&self, text: &str) -> Result<Pattern<'n>> {
        let mut pattern = Pattern {
            runs: Vec::new(),
            loose_match: None,
        };
        // A name may hold a `;`.
        let steps = match self.exactly(text) {
            Some(_) => vec![text],
            None if text.trim() == ANY_CENTRES => vec!["*"],
            None => steps(text),
        };
        for run in steps.split(|step| steps.len() > 1 && step.trim() == ANY_CENTRES) {
            pattern.runs.pop_if(|earlier| earlier.is_empty());
            let run = run
                .iter()
                .map(|step| self.step(step, &mut pattern.loose_match));
            pattern.runs.push(run.collect::<Result<_>>()?);
        }
        Ok(pattern)
    }

    /// The centres that one step means.
    pub fn meant_by(&self, step: &str) -> Result<Step<'n>> {
        self.step(step, &mut None)
    }

    fn exactly(&self, text: &str) -> Option<Step<'n>> {
        let alike = self.by_spelling.get(&spelling(text))?;
        Some(match alike.get(text) {
            Some(&name) => vec![name],
            None => alike.iter().copied().collect(),
        })
    }

    fn step(&self, text: &str, loose_match: &mut Option<&'n str>) -> Result<Step<'n>> {
        if let Some(names) = self.exactly(text) {
            return Ok(names);
        }
        let text = spelling(text);
        ensure!(
            !text.is_empty(),
            "a name is missing; write a pattern such as `parse` or `main;parse`"
        );

        let words = WildMatch::new(&format!("*{}*", with_word_ends(&text, &['*', '?'])));
        let has_words = |name: &str| words.matches(&with_word_ends(name, &[]));
        let names = self
            .those(|name| has_words(name) || without_trait(name).is_some_and(|it| has_words(&it)));
        if !names.is_empty() {
            return Ok(names);
        }
        let part = WildMatch::new(&format!("*{text}*"));
        let names = self.those(|name| part.matches(name));
        let Some(&first) = names.first() else {
            bail!(
                "no centre matches {}; {}",
                quoted(&text),
                self.suggestion(&text)
            );
        };
        *loose_match = Some(first);
        Ok(names)
    }

    fn those(&self, is_meant: impl Fn(&str) -> bool) -> Step<'n> {
        let meant = self.by_spelling.iter().filter(|(name, _)| is_meant(name));
        meant.flat_map(|(_, names)| names).copied().collect()
    }

    /// Names the centres that have most of the text's pairs of letters.
    fn suggestion(&self, text: &str) -> String {
        const SUGGESTED: usize = 3;

        let wanted = letter_pairs(text);
        let shared = |name: &str| letter_pairs(name).intersection(&wanted).count();
        let scored = self.by_spelling.keys().map(|name| (shared(name), name));
        let mut near = Vec::from_iter(scored.filter(|(shared, _)| 2 * shared >= wanted.len()));
        near.sort_by_key(|&(shared, name)| (Reverse(shared), name.len()));
        let near = Vec::from_iter(near.iter().take(SUGGESTED).map(|(_, name)| quoted(name)));
        match near.is_empty() {
            true => "`cargo ccprof report --flat --cutoff 0` lists those that were entered".into(),
            false => format!("did you mean {}?", near.join(" or ")),
        }
    }
}

/// Parts the text at each `;` but those of array types, as in `<[u8; 4] as Read>::read`.
fn steps(text: &str) -> Vec<&str> {
    let mut brackets = 0u32;
    let is_separator = |character| {
        match character {
            '[' => brackets += 1,
            ']' => brackets = brackets.saturating_sub(1),
            _ => {}
        }
        character == ';' && brackets == 0
    };
    text.split(is_separator).collect()
}

/// One form for a name, whether it was copied from the source, a report or folded stacks.
fn spelling(name: &str) -> String {
    const FOLDED_SEMICOLON: char = '\u{37e}';
    printable(name.trim()).replace(FOLDED_SEMICOLON, ";")
}

/// Puts a character that no spelling has at both ends, and around all that is not part of a word.
fn with_word_ends(text: &str, wildcards: &[char]) -> String {
    const END: char = '\0';
    let mut marked = String::from(END);
    for character in text.chars() {
        if character.is_alphanumeric() || character == '_' || wildcards.contains(&character) {
            marked.push(character);
        } else {
            marked.extend((!marked.ends_with(END)).then_some(END));
            marked.extend([character, END]);
        }
    }
    marked.extend((!marked.ends_with(END)).then_some(END));
    marked
}

/// `<Type as Trait>::method` is also known as `Type::method`.
pub fn without_trait(name: &str) -> Option<String> {
    let (on_type, rest) = name.strip_prefix('<')?.split_once(" as ")?;
    Some(format!("{on_type}::{}", rest.split_once(">::")?.1))
}

/// A word's first and last letters make pairs with its ends.
fn letter_pairs(text: &str) -> BTreeSet<(char, char)> {
    let letters = text.chars().flat_map(char::to_lowercase);
    let letters = letters.map(|it| if it.is_alphanumeric() { it } else { ' ' });
    let pairs = [' ']
        .into_iter()
        .chain(letters.clone())
        .zip(letters.chain([' ']));
    pairs.filter(|&pair| pair != (' ', ' ')).collect()
}
