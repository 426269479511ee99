//! The inverted tree: each centre's individual costs, shared out among its callers.

use std::collections::BTreeMap;

use super::tree::indented;
use crate::analysis::Metric::{Allocs, Bytes, Cpu, Entries, Wall};
use crate::analysis::filter::{self, Detail};
use crate::analysis::{self, Branch, CallTree, Cutoff, Siblings};
use crate::profile::{FrameId, Profile, StackId};
use crate::view::cost_table::Figure::{Amount, Margin, Share, Ticks};
use crate::view::cost_table::{CostRow, RECURSION_MARK, cost_table, more};
use crate::view::document::{Block, Section};
use crate::view::units;

const LEGEND: &str = "Each centre is followed by its callers, and each of those by its own. Every figure is the \
    individual cost, or the entries, of the centre at the margin, when it was reached through those callers.";

/// For each centre that recursion came back to, the entries by the name of the caller.
type ReEntries<'p> = BTreeMap<FrameId, BTreeMap<&'p str, u64>>;

pub fn section(upright: &Profile, cutoff: Cutoff) -> Section {
    let detail = match cutoff {
        Cutoff::Percent(least) if least < 0.05 => Detail::Full,
        _ => Detail::Visible,
    };
    let profile = filter::inverted(upright.clone(), detail);
    let tree = CallTree::new(&profile);
    let figures = [
        Amount(Entries),
        Share(Cpu),
        Margin(Cpu),
        Ticks(Cpu),
        Share(Wall),
        Margin(Wall),
        Amount(Allocs),
        Amount(Bytes),
    ];
    let re_entries = re_entries(upright);
    let rows = rows(&tree, &re_entries, cutoff);
    let mut blocks = vec![
        Block::Table(cost_table(
            &tree,
            &figures,
            &[],
            "centre, then its callers",
            rows,
        )),
        Block::Paragraph(LEGEND.into()),
    ];
    if !re_entries.is_empty() {
        blocks.push(Block::Paragraph(format!(
            "{RECURSION_MARK} marks recursive calls. Their entries and costs are counted under the callers of the outermost call."
        )));
    }
    Section {
        title: "Callers",
        blocks,
    }
}

fn re_entries(profile: &Profile) -> ReEntries<'_> {
    let mut by_centre = ReEntries::new();
    for edge in profile.back_edges.iter().filter(|edge| edge.count > 0) {
        let callers = by_centre
            .entry(profile.stacks[edge.to.index()].frame)
            .or_default();
        *callers.entry(&profile.leaf(edge.from).name).or_default() += edge.count;
    }
    by_centre
}

fn rows(tree: &CallTree, re_entries: &ReEntries, cutoff: Cutoff) -> Vec<CostRow> {
    let profile = tree.profile;
    let root = &profile.leaf(StackId::ROOT).name;
    let metrics = [Cpu, Wall, Bytes, Allocs, Entries];
    let mut rows = Vec::new();
    for (branch, depth) in analysis::outline(tree, &metrics, cutoff, Siblings::DearestFirst) {
        let row = |depth: usize, label: &str, costs| {
            CostRow::individual(indented(depth - 1, label), costs)
        };
        let stack = match branch {
            Branch::Stack(StackId::ROOT) => continue,
            Branch::Stack(stack) => stack,
            Branch::Hidden { children, costs } => {
                let noun = if depth == 1 { "centre" } else { "caller" };
                rows.push(row(
                    depth,
                    &more(children, noun, &format!("{noun}s")),
                    costs,
                ));
                continue;
            }
        };
        rows.push(row(
            depth,
            &profile.leaf(stack).name,
            *tree.inherited(stack),
        ));
        let recursive = re_entries
            .get(&profile.stacks[stack.index()].frame)
            .filter(|_| depth == 1);
        rows.extend(recursive.into_iter().flatten().map(|(caller, &count)| {
            let label = format!(
                "{RECURSION_MARK} {} from {caller}",
                units::amount(Entries, count)
            );
            CostRow {
                label: indented(1, &label),
                ..CostRow::default()
            }
        }));
        // Without this row, its callers would not add up to it.
        if !tree.children(stack).is_empty() && !tree.individual(stack).is_zero() {
            rows.push(row(depth + 1, root, *tree.individual(stack)));
        }
    }
    rows.push(CostRow::individual(root, *tree.individual(StackId::ROOT)));
    rows.push(CostRow::individual("(total)", *tree.total()));
    rows
}
