//! `MAIN;app::parse 512`: a line for each stack with an individual cost.

use std::io::{self, Write};

use crate::analysis::{CallTree, Metric};
use crate::profile::printable;

/// The format has no escapes, so a `;` in a name becomes a Greek question mark.
const SEMICOLON_LOOK_ALIKE: &str = "\u{37e}";

pub fn write(tree: &CallTree, metric: Metric, out: &mut dyn Write) -> io::Result<()> {
    let profile = tree.profile;
    let names: Vec<String> = (profile.frames.iter())
        .map(|frame| printable(&frame.name).replace(';', SEMICOLON_LOOK_ALIKE))
        .collect();

    let mut path = String::new();
    let mut ancestor_ends = Vec::new();
    for (stack, depth) in tree.walk() {
        ancestor_ends.truncate(depth);
        if let Some(&parent_end) = ancestor_ends.last() {
            path.truncate(parent_end);
            path.push(';');
        }
        path.push_str(&names[profile.stacks[stack.index()].frame.index()]);
        ancestor_ends.push(path.len());

        let value = metric.of(tree.individual(stack));
        if value > 0 {
            writeln!(out, "{path} {value}")?;
        }
    }
    Ok(())
}

pub fn starts_a_file(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let first_line = text.lines().next().unwrap_or_default();
    first_line
        .strip_prefix("MAIN")
        .is_some_and(|rest| rest.starts_with(';') || rest.trim_start().parse::<u64>().is_ok())
}
