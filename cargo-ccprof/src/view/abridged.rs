//! The stacks of one table, each cut to a line that still serves as a pattern.
//!
//! `MAIN;app::main;app::io::load;app::syntax::Parser::parse;app::syntax::lex` first loses its
//! callers' modules, as in `MAIN;main;load;Parser::parse;app::syntax::lex`, and then its outer
//! callers, as in `MAIN;**;Parser::parse;app::syntax::lex`. The direct caller, and any that tells
//! two of the stacks apart, are the last to go.

use std::borrow::Cow;

use foldhash::HashMap;
use unicode_width::UnicodeWidthStr;

use super::text;
use crate::analysis::filter::{ANY_CENTRES, without_trait};

/// For a stack in a terminal, beside its figures.
pub const TEXT_COLUMNS: usize = 72;

pub struct Abridger<'n> {
    columns: usize,
    /// The stacks as a tree that grows from their innermost frames: a node and a caller give a node.
    nodes: HashMap<(usize, &'n str), usize>,
    caller_counts: Vec<usize>,
    /// `None` for a short name that stands for several centres.
    short_names: HashMap<String, Option<&'n str>>,
}

impl<'n> Abridger<'n> {
    /// `paths` are root first.
    pub fn new(paths: impl IntoIterator<Item: AsRef<[&'n str]>>, columns: usize) -> Self {
        let mut abridger = Self {
            columns,
            nodes: HashMap::default(),
            caller_counts: vec![0],
            short_names: HashMap::default(),
        };
        if columns < usize::MAX {
            paths.into_iter().for_each(|it| abridger.add(it.as_ref()));
        }
        abridger
    }

    fn add(&mut self, path: &[&'n str]) {
        let mut node = 0;
        for &name in path.iter().rev() {
            let next = self.caller_counts.len();
            let callee = node;
            node = *self.nodes.entry((callee, name)).or_insert(next);
            if node == next {
                self.caller_counts[callee] += 1;
                self.caller_counts.push(0);
                let owner = self.short_names.entry(short(name)).or_insert(Some(name));
                owner.take_if(|owner| *owner != name);
            }
        }
    }

    /// `path` is one of those that it was made from.
    pub fn label(&self, path: &[&'n str]) -> String {
        self.steps(path).join(";")
    }

    /// `lex ← parse ← … ← MAIN`, without the `skipped` innermost.
    pub fn inverted_label(&self, path: &[&'n str], skipped: usize) -> String {
        let steps = self.steps(path);
        let steps = steps.iter().rev().skip(skipped);
        Vec::from_iter(steps.map(|it| if it == ANY_CENTRES { "…" } else { it })).join(" ← ")
    }

    fn steps(&self, path: &[&'n str]) -> Vec<String> {
        if path.join(";").width() <= self.columns {
            return path.iter().map(|&name| name.to_owned()).collect();
        }
        let leaf = path.len() - 1;
        let names = Vec::from_iter(path.iter().enumerate().map(|(at, &name)| {
            let short = short(name);
            let is_clear = at != leaf && self.short_names.get(&short) == Some(&Some(name));
            text::shorten_path(if is_clear { &short } else { name }, self.columns)
        }));
        let mut kept = vec![true; path.len()];
        let mut is_telling = self.forks(path);
        is_telling[leaf.saturating_sub(1)] = true;
        // The telling callers may make a line half as long again.
        for (drops_telling, columns) in [(false, self.columns), (true, self.columns * 3 / 2)] {
            for at in (1..leaf).filter(|&at| is_telling[at] == drops_telling) {
                if width(&names, &kept) <= columns {
                    break;
                }
                kept[at] = false;
            }
        }
        kept_steps(&names, &kept).map(str::to_owned).collect()
    }

    /// For each frame, whether another stack has the same frames below it and another one there.
    fn forks(&self, path: &[&'n str]) -> Vec<bool> {
        let mut is_fork = vec![false; path.len()];
        let mut node = 0;
        for (at, &name) in path.iter().enumerate().rev() {
            is_fork[at] = self.caller_counts[node] > 1;
            node = self.nodes[&(node, name)];
        }
        is_fork
    }
}

/// The names that are kept, with one `**` for each run of the others. The root is always kept.
fn kept_steps<'a>(names: &'a [String], kept: &'a [bool]) -> impl Iterator<Item = &'a str> {
    (0..names.len()).filter_map(|at| match kept[at] {
        true => Some(names[at].as_str()),
        false => kept[at - 1].then_some(ANY_CENTRES),
    })
}

fn width(names: &[String], kept: &[bool]) -> usize {
    kept_steps(names, kept)
        .map(|it| it.width() + 1)
        .sum::<usize>()
        - 1
}

/// `function`, or `Type::method`.
fn short(name: &str) -> String {
    let name = without_trait(name).map_or(Cow::from(name), Cow::from);
    let mut segments = name.rsplit("::");
    match (segments.next().unwrap_or_default(), segments.next()) {
        (method, Some(owner)) if owner.starts_with(char::is_uppercase) => {
            format!("{owner}::{method}")
        }
        (function, _) => function.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels<const N: usize>(stacks: [&str; N], columns: usize) -> [String; N] {
        let paths = stacks.map(|stack| Vec::from_iter(stack.split(';')));
        let abridger = Abridger::new(&paths, columns);
        paths.map(|path| abridger.label(&path))
    }

    #[test]
    fn a_stack_loses_its_modules_and_then_its_outer_callers() {
        let stack = "MAIN;app::main;app::io::load;<app::Ast as FromStr>::from_str;app::lex";
        assert_eq!(
            [80, 40, 35, 5].map(|columns| labels([stack], columns)[0].clone()),
            [
                stack,
                "MAIN;main;load;Ast::from_str;app::lex",
                "MAIN;**;load;Ast::from_str;app::lex",
                "MAIN;**;..lex"
            ]
        );
    }

    #[test]
    fn what_tells_two_stacks_apart_stays() {
        let stacks = [
            "MAIN;a::main;a::x::run;a::first_step;a::second_step;a::lex",
            "MAIN;a::main;a::y::run;a::first_step;a::second_step;a::lex",
        ];
        assert_eq!(
            labels(stacks, 40),
            [
                "MAIN;**;a::x::run;**;second_step;a::lex",
                "MAIN;**;a::y::run;**;second_step;a::lex"
            ]
        );
    }
}
