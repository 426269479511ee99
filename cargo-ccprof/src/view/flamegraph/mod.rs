//! Flamegraphs.
//!
//! inferno supplies the canvas: the document, its controls, and the script that zooms and
//! searches. The boxes are drawn here, because inferno would take them only as folded text, which
//! is quadratic in depth, mangles some names, and allows one unit and no remainder boxes.

mod boxes;
mod canvas;
mod colour;
mod differential;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use anyhow::{Result, bail};

use self::canvas::Canvas;
use super::{Subject, notes, units};
use crate::analysis::{CallTree, Metric, filter};

pub use differential::differential;

const MOST_STACKS: usize = 6_000;

/// Fails, with the cause and a remedy, if the metric has no data.
pub fn render(subject: &Subject, metric: Metric) -> Result<String> {
    let tree = &subject.tree;
    if let Some(reason) = notes::no_data(tree, metric) {
        bail!("there is no {} flamegraph to draw. {reason}", metric.name());
    }
    let mut notes = notes::about(tree, metric);
    // Figures by centre are false in an inverted profile, which gets these before it is turned.
    if !filter::is_inverted(&tree.profile.run) {
        notes.extend(notes::on_endings(&tree.profile.run));
        notes.extend(notes::on_trust(subject, &[metric]));
    }
    let mut seen = HashSet::new();
    notes.retain(|note| seen.insert(note.clone()));
    if matches!(metric, Metric::Bytes | Metric::Words) {
        notes.push(notes::WHAT_BYTES_MEAN.into());
    }

    let boxes = boxes::lay_out(subject, metric, MOST_STACKS);
    let canvas = Canvas {
        title: title(tree, metric),
        subtitle: tree.profile.run.command_line(),
        notes,
        is_inverted: filter::is_inverted(&tree.profile.run),
        total: metric.of(tree.total()),
    };
    canvas.draw(&boxes)
}

fn title(tree: &CallTree, metric: Metric) -> String {
    let total = metric.of(tree.total());
    let amount = match (metric, metric.ticks(tree.total())) {
        (_, Some(ticks)) => format!("{} in {}", units::time(total), units::ticks(ticks)),
        (Metric::Entries | Metric::Allocs | Metric::Words, _) => units::count(total),
        _ => units::amount(metric, total),
    };
    format!("{}: {amount}", units::heading(metric))
}
