//! The three files of GHC's profiler: the report of `+RTS -P`, the JSON of `-pj`, and the `.hp` of `-hc` and `-hb`.

pub mod hp;
pub mod json;
pub mod prof;

use super::facts;
use crate::analysis::CallTree;
use crate::profile::{self, Frame, printable};

/// In the place of the options of GHC's runtime. It also marks the file as ccprof's.
const RTS_ARGUMENT: &str = "ccprof";

pub fn starts_a_file(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    hp::starts_a_file(&text) || json::starts_a_file(&text) || prof::starts_a_file(&text)
}

/// As C's `ctime` has it, without the seconds; in UTC, so that a profile gives the same bytes anywhere.
fn date(since_1970_ns: u64) -> String {
    let time = jiff::Timestamp::from_nanosecond(since_1970_ns.into()).unwrap_or_default();
    time.strftime("%a %b %e %H:%M %Y").to_string()
}

fn program<'p>(tree: &CallTree<'p>) -> &'p str {
    profile::program(&tree.profile.run.command).unwrap_or("unknown")
}

/// Where no tick fell it multiplies nothing, and is GHC's own default.
fn tick_us(tree: &CallTree) -> u64 {
    facts::tick_ns(tree).map_or(1000, |ns| ns.saturating_add(500) / 1000)
}

fn seconds(ns: u64) -> f64 {
    ns as f64 / 1e9
}

/// The frames that ccprof makes are in the module `MAIN`, as GHC's root is.
fn module(frame: &Frame) -> &str {
    frame
        .source
        .as_ref()
        .map_or("MAIN", |source| &source.module)
}

fn source(frame: &Frame) -> String {
    facts::place(frame).unwrap_or_else(|| "<built-in>".into())
}

/// Text for a format whose fields end at a space.
fn word(text: &str) -> String {
    match text.is_empty() {
        true => "_".into(),
        false => printable(text).replace(char::is_whitespace, "_"),
    }
}

/// Each stack's `no.` in the report, by which `.hp` names it too. They follow the tree, not the ids.
fn stack_numbers(tree: &CallTree) -> Vec<u32> {
    let mut numbers = vec![0; tree.profile.stacks.len()];
    for (number, (stack, _)) in (1..).zip(tree.walk()) {
        numbers[stack.index()] = number;
    }
    numbers
}
