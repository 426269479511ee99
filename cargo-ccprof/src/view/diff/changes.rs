//! Tables of what grew, appeared, shrank and vanished, and of what failed the gate.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{Layout, Report, figures};
use crate::analysis::diff::{Change, Difference, Gate, Pair, Verdict};
use crate::analysis::{Cutoff, percent};
use crate::profile::{FrameId, StackId};
use crate::view::abridged::Abridger;
use crate::view::cost_table::more;
use crate::view::document::{Block, Row, Section, Table};
use crate::view::{text, units};

/// `None` if nothing changed.
pub fn section(difference: &Difference, layout: Layout) -> Option<Section> {
    let has_noise = !difference.noise.is_absent();
    let rows = Rows {
        difference,
        layout,
        has_noise,
    };
    let (label_title, rows) = match layout.is_inverted {
        true => ("centre, then its callers", rows.by_centre()),
        false => ("stack", rows.by_stack(&difference.stacks(), "")),
    };
    let block = match rows.is_empty() {
        false => Block::Table(Table::new(figures::titles(has_noise), label_title, rows)),
        true => {
            difference.total_verdict()?;
            let hint = if layout.is_inverted {
                ""
            } else {
                " `--invert` sums the stacks of each centre."
            };
            Block::Paragraph(format!(
                "The total changed, but no one part of it did by more than its noise.{hint}"
            ))
        }
    };
    Some(Section {
        title: units::heading(difference.metric),
        blocks: vec![block],
    })
}

/// `None` without `--fail-above`.
pub fn gate(report: &Report, layout: Layout) -> Option<Section> {
    let (gate, breaches) = (report.gate?, report.breaches());
    let metrics = Vec::from_iter(report.differences.iter().map(|it| it.metric.name())).join(", ");
    let rule = format!(
        "In {metrics}, neither the total nor any stack may grow by more than {}%. Stacks with less than {}% of \
         the new total are negligible, which `--negligible` sets.",
        gate.limit_percent, gate.negligible_percent
    );
    let mut blocks = vec![Block::Paragraph(rule)];
    if !report.obstacles.is_empty() {
        blocks.push(Block::Notes(report.obstacles.clone()));
        return Some(Section {
            title: "The gate CANNOT JUDGE these runs",
            blocks,
        });
    }
    if breaches.is_empty() {
        blocks.push(Block::Notes(blind_spots(report, gate)));
        return Some(Section {
            title: "The gate passed",
            blocks,
        });
    }
    let has_noise = breaches.iter().any(|(it, _)| !it.noise.is_absent());
    let mut table = Vec::new();
    for (difference, breach) in breaches {
        let rows = Rows {
            difference,
            layout,
            has_noise,
        };
        let prefix = format!("{}: ", difference.metric.name());
        if breach.total {
            table.push(rows.row(Verdict::Grew, difference.total, format!("{prefix}(total)")));
        }
        table.extend(rows.by_stack(&breach.stacks, &prefix));
    }
    blocks.push(Block::Table(Table::new(
        figures::titles(has_noise),
        "metric and stack",
        table,
    )));
    Some(Section {
        title: "The gate FAILED",
        blocks,
    })
}

/// Why a gate that passed may have missed something.
fn blind_spots(report: &Report, gate: Gate) -> Vec<String> {
    let drowned = report.differences.iter().filter_map(|difference| {
        let Pair { old, new } = difference.total;
        let margin = difference.noise.margin(old, new);
        (margin > old as f64 * gate.limit_percent / 100.0).then(|| {
            format!(
                "In {}, the noise of {} is above the limit, so a smaller growth passes unseen. Longer runs and a lower `--drift` narrow it.",
                difference.metric.name(),
                figures::figure(difference.metric, margin as u64),
            )
        })
    });
    drowned.collect()
}

#[derive(Clone, Copy)]
struct Rows<'d> {
    difference: &'d Difference<'d>,
    layout: Layout,
    has_noise: bool,
}

impl<'d> Rows<'d> {
    fn row(self, verdict: Verdict, amounts: Pair, label: String) -> Row {
        let verdict = figures::verdict(Some(verdict), amounts);
        Row {
            figures: figures::row(self.difference, verdict, amounts, self.has_noise),
            label,
        }
    }

    fn path(self, stack: StackId) -> Vec<&'d str> {
        let mut names = Vec::from_iter(self.difference.comparison.callers(stack));
        names.reverse();
        names
    }

    /// For those of the stacks that get a row.
    fn abridger(self, changes: &[Change<StackId>]) -> Abridger<'d> {
        let shown = self.by_verdict(changes).flat_map(|(_, shown, _)| shown);
        Abridger::new(shown.map(|it| self.path(it.id)), self.layout.label_columns)
    }

    fn by_stack(self, changes: &[Change<StackId>], prefix: &str) -> Vec<Row> {
        let abridger = self.abridger(changes);
        let row = |it: &Change<StackId>| {
            let label = match self.layout.is_inverted {
                true => abridger.inverted_label(&self.path(it.id), 0),
                false => abridger.label(&self.path(it.id)),
            };
            vec![self.row(it.verdict, it.amounts, format!("{prefix}{label}"))]
        };
        self.largest(changes, row, |count| {
            format!("{prefix}{}", more(count, "stack", "stacks"))
        })
    }

    /// Under each centre are those of its stacks that changed the most.
    fn by_centre(self) -> Vec<Row> {
        const CALLERS: usize = 2;

        let comparison = self.difference.comparison;
        let mut stacks: BTreeMap<FrameId, Vec<Change<StackId>>> = BTreeMap::new();
        for change in self.difference.stacks() {
            stacks
                .entry(comparison.leaf(change.id))
                .or_default()
                .push(change);
        }
        let mut callers = self;
        if let Cutoff::Rows(_) = self.layout.cutoff {
            callers.layout.cutoff = Cutoff::Rows(CALLERS);
        }
        let centre_rows = |it: &Change<FrameId>| {
            let name = text::shorten_path(&comparison.frame(it.id).name, self.layout.label_columns);
            let own = stacks.get(&it.id).map_or(&[][..], Vec::as_slice);
            let abridger = callers.abridger(own);
            let caller_row = |it: &Change<StackId>| {
                let label = format!("  ← {}", abridger.inverted_label(&self.path(it.id), 1));
                Vec::from_iter(
                    (it.id != StackId::ROOT).then(|| self.row(it.verdict, it.amounts, label)),
                )
            };
            let mut rows = vec![self.row(it.verdict, it.amounts, name)];
            rows.extend(callers.largest(own, caller_row, |count| {
                format!("  ← {}", more(count, "stack", "stacks"))
            }));
            rows
        };
        self.largest(&self.difference.centres(), centre_rows, |count| {
            more(count, "centre", "centres")
        })
    }

    /// For each kind of change, those that pass the cutoff and the others.
    fn by_verdict<Id>(
        self,
        changes: &[Change<Id>],
    ) -> impl Iterator<Item = (Verdict, Vec<&Change<Id>>, Vec<&Change<Id>>)> {
        let mut by_verdict: BTreeMap<Verdict, Vec<&Change<Id>>> = BTreeMap::new();
        for change in changes {
            by_verdict.entry(change.verdict).or_default().push(change);
        }
        let (cutoff, total) = (self.layout.cutoff, self.difference.total.larger());
        by_verdict.into_iter().map(move |(verdict, changes)| {
            let (shown, hidden) =
                cutoff.split(&changes, |it| percent(it.amounts.distance(), total));
            let [shown, hidden] = [shown, hidden].map(|side| side.into_iter().copied().collect());
            (verdict, shown, hidden)
        })
    }

    /// For each kind of change, the rows of the largest, and one that sums the others.
    fn largest<Id>(
        self,
        changes: &[Change<Id>],
        rows_of: impl Fn(&Change<Id>) -> Vec<Row>,
        others: impl Fn(usize) -> String,
    ) -> Vec<Row> {
        let mut rows = Vec::new();
        for (verdict, shown, hidden) in self.by_verdict(changes) {
            let mut shown = Vec::from_iter(
                shown
                    .into_iter()
                    .map(|it| (it.amounts.distance(), rows_of(it))),
            );
            shown.sort_by_cached_key(|(distance, rows)| {
                (Reverse(*distance), rows.first().map(|it| it.label.clone()))
            });
            rows.extend(shown.into_iter().flat_map(|(_, rows)| rows));
            if !hidden.is_empty() {
                let mut sum = Pair::default();
                hidden.iter().for_each(|it| sum += it.amounts);
                rows.push(self.row(verdict, sum, others(hidden.len())));
            }
        }
        rows
    }
}
