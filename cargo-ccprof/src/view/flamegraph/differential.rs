//! One graph of two profiles. Widths make room for both, and colours say which way a box went.

use anyhow::Result;

use super::boxes::{FlameBox, REMAINDER_LABEL, Starts, how_many_to_draw};
use super::canvas::Canvas;
use super::{MOST_STACKS, colour};
use crate::analysis::diff::{self, Difference, Node, Pair, Verdict};
use crate::view::diff::figures;
use crate::view::units;

const LEGEND: &str = "Orange grew and blue shrank, callees included, the more the deeper; grey is the same or within \
    noise. Each stack has room for the larger of its two costs, so removed code shows too.";
const INVERTED_LEGEND: &str = "Each tower starts at the centre that was charged and goes up to its callers. Orange \
    grew and blue shrank; grey is the same or within noise. Removed code is as wide as it was.";
const RECURSION: &str =
    "Recursion folds back, so inside a cycle the figures with callees are lower bounds.";

/// `None` if neither profile has any of the metric.
pub fn differential(
    difference: &Difference,
    is_inverted: bool,
    mut notes: Vec<String>,
) -> Result<Option<String>> {
    let nodes = diff::outline(difference, is_inverted, |widths| {
        how_many_to_draw(widths, MOST_STACKS)
    });
    let total = nodes[0].subtree.width;
    if total == 0 {
        return Ok(None);
    }
    let (old, new) = (difference.comparison.old, difference.comparison.new);
    notes.insert(0, if is_inverted { INVERTED_LEGEND } else { LEGEND }.into());
    if !is_inverted && [old, new].iter().any(|it| !it.back_edges.is_empty()) {
        notes.push(RECURSION.into());
    }
    let mut starts = Starts::default();
    let boxes = Vec::from_iter(nodes.iter().map(|node| {
        flame_box(
            difference,
            node,
            starts.place(node.depth, node.subtree.width),
            is_inverted,
        )
    }));
    let [old, new] = [old, new].map(|profile| profile.run.command_line());
    let canvas = Canvas {
        title: format!(
            "{}: {}",
            units::heading(difference.metric),
            before_and_after(difference, difference.total)
        ),
        subtitle: if old == new {
            new
        } else {
            format!("{old} → {new}")
        },
        notes,
        is_inverted,
        total,
    };
    Ok(Some(canvas.draw(&boxes)?))
}

fn flame_box<'p>(
    difference: &Difference,
    node: &Node<'p>,
    start: u64,
    is_inverted: bool,
) -> FlameBox<'p> {
    let amounts = node.subtree.amounts;
    let verdict = difference.verdict(amounts, node.subtree.presence);
    let name = node.frame.map_or(REMAINDER_LABEL, |frame| &frame.name);
    let mut figures = format!(
        "{}: {}",
        figures::verdict(verdict, amounts),
        before_and_after(difference, amounts)
    );
    if !difference.noise.is_absent() {
        figures += &format!(", noise {}", figures::noise(difference, amounts));
    }
    if node.frame.is_some() && !is_inverted {
        figures += &format!("; own {}", before_and_after(difference, node.individual));
    }
    let strength = amounts.distance() as f64 / amounts.larger().max(1) as f64;
    FlameBox {
        depth: node.depth,
        start,
        width: node.subtree.width,
        // So that colour is never the only sign.
        label: match verdict {
            Some(Verdict::Appeared) => format!("{name} [new]"),
            Some(Verdict::Vanished) => format!("{name} [gone]"),
            Some(Verdict::Grew) => format!("{name} ▲"),
            Some(Verdict::Shrank) => format!("{name} ▼"),
            None => name.to_owned(),
        },
        figures,
        source: node.frame.and_then(|frame| frame.source.as_ref()),
        colour: match verdict {
            Some(Verdict::Grew | Verdict::Appeared) => colour::growth(strength),
            Some(Verdict::Shrank | Verdict::Vanished) => colour::fall(strength),
            None => colour::REMAINDER,
        },
    }
}

/// `100 → 150, +50.0%`
fn before_and_after(difference: &Difference, amounts: Pair) -> String {
    let [old, new] = [amounts.old, amounts.new].map(|it| figures::figure(difference.metric, it));
    match amounts.distance() {
        0 => new,
        _ if amounts.old == 0 => format!("{old} → {new}"),
        _ => format!("{old} → {new}, {}", figures::growth(amounts)),
    }
}
