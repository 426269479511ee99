//! The call tree: costs by stack.

use super::centres::recursion_legend;
use crate::analysis::Metric::{Allocs, Bytes, Cpu, Entries};
use crate::analysis::{self, Branch, Cutoff, Metric, Siblings};
use crate::profile::StackId;
use crate::view::cost_table::Figure::{Amount, Margin, Share, Ticks};
use crate::view::cost_table::{CostRow, RECURSION_MARK, cost_table, more};
use crate::view::document::{Block, Section};
use crate::view::{Subject, units};

pub fn section(subject: &Subject, cutoff: Cutoff) -> Section {
    let individual = [
        Amount(Entries),
        Share(Cpu),
        Margin(Cpu),
        Ticks(Cpu),
        Amount(Allocs),
        Amount(Bytes),
    ];
    let rows = rows(subject, &Metric::RANKING, cutoff);
    // Entries are never inherited.
    let table = cost_table(&subject.tree, &individual, &individual[1..], "stack", rows);

    let mut blocks = vec![Block::Table(table)];
    if !subject.recursion.is_absent() {
        blocks.push(recursion_legend());
    }
    Section {
        title: "Call tree",
        blocks,
    }
}

/// A row for each stack that matters in one of `metrics`, each back edge from it, and each
/// group of children that does not matter.
pub fn rows(subject: &Subject, metrics: &[Metric], cutoff: Cutoff) -> Vec<CostRow> {
    let Subject {
        tree, recursion, ..
    } = subject;
    let mut rows = Vec::new();
    for (branch, depth) in analysis::outline(tree, metrics, cutoff, Siblings::DearestFirst) {
        match branch {
            Branch::Stack(stack) => {
                rows.push(CostRow {
                    label: indented(depth, &label(subject, stack)),
                    individual: Some(*tree.individual(stack)),
                    inherited: Some(*tree.inherited(stack)),
                    is_lower_bound: recursion.is_inside_cycle(stack),
                });
                let edges = recursion.edges_from(stack).filter(|&(to, _)| to != stack);
                rows.extend(edges.map(|(to, count)| {
                    let (entries, name) =
                        (units::amount(Entries, count), &tree.profile.leaf(to).name);
                    let label = format!("{RECURSION_MARK} {entries} back to {name}");
                    CostRow {
                        label: indented(depth + 1, &label),
                        ..CostRow::default()
                    }
                }));
            }
            Branch::Hidden { children, costs } => rows.push(CostRow {
                inherited: Some(costs),
                ..CostRow::individual(
                    indented(depth, &more(children, "branch", "branches")),
                    costs,
                )
            }),
        }
    }
    rows
}

fn label(subject: &Subject, stack: StackId) -> String {
    let name = &subject.tree.profile.leaf(stack).name;
    match subject.recursion.re_entries(stack) {
        0 => name.clone(),
        count => format!("{name} {RECURSION_MARK} {} recursive", units::count(count)),
    }
}

/// Past a screenful of indentation, the depth is given as a number.
pub fn indented(depth: usize, label: &str) -> String {
    const DEEPEST: usize = 32;
    let indent = "  ".repeat(depth.min(DEEPEST));
    match depth {
        ..=DEEPEST => format!("{indent}{label}"),
        _ => format!("{indent}[{depth}] {label}"),
    }
}
