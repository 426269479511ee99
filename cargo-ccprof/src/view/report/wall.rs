//! Time that includes waiting.

use std::cmp::Reverse;

use super::tree;
use crate::analysis::Metric::{Entries, Wall};
use crate::analysis::{self, Centre, Cutoff};
use crate::profile::Costs;
use crate::view::cost_table::Figure::{Amount, Blocked, Margin, Share, Ticks};
use crate::view::cost_table::{cost_table, more};
use crate::view::document::{Block, Row, Section, Table};
use crate::view::{Subject, units};

pub fn by_stack(subject: &Subject, cutoff: Cutoff) -> Section {
    let figures = [
        Amount(Wall),
        Share(Wall),
        Margin(Wall),
        Ticks(Wall),
        Blocked,
    ];
    let rows = tree::rows(subject, &[Wall], cutoff);
    Section {
        title: "Wall time",
        blocks: vec![
            Block::Table(cost_table(&subject.tree, &figures, &figures, "stack", rows)),
            Block::Paragraph(
                "Threads are summed, so the total can exceed the length of the run. Blocked is the \
                 part for which a thread was asleep."
                    .into(),
            ),
        ],
    }
}

/// `None` if no future was ever suspended.
pub fn async_centres(subject: &Subject, cutoff: Cutoff) -> Option<Section> {
    let suspended_ns = |centre: &Centre| centre.individual.suspended_ns;
    let mut centres: Vec<&Centre> = subject
        .centres
        .iter()
        .filter(|c| suspended_ns(c) > 0)
        .collect();
    centres.sort_by_key(|centre| Reverse(suspended_ns(centre)));
    // Suspended times overlap, so they have no total: the longest is the yardstick.
    let longest_ns = suspended_ns(centres.first()?);
    let (shown, hidden) =
        cutoff.split(&centres, |c| analysis::percent(suspended_ns(c), longest_ns));

    let mut rows: Vec<Row> = shown.iter().map(|centre| row(centre)).collect();
    if !hidden.is_empty() {
        let label = more(hidden.len(), "centre", "centres");
        rows.push(Row {
            figures: vec![String::new(); 4],
            label,
        });
    }
    let titles = [Entries.name(), "polled", "ticks", "suspended"];
    Some(Section {
        title: "Async centres",
        blocks: vec![
            Block::Table(Table::new(&titles, "centre", rows)),
            Block::Paragraph(
                "Polled is the wall time spent in a centre's polls and below them. Suspended is the \
                 time between polls, summed over its futures; it covers what they await."
                    .into(),
            ),
        ],
    })
}

fn row(centre: &Centre) -> Row {
    let Costs {
        entries,
        suspended_ns,
        ..
    } = centre.individual;
    Row {
        figures: vec![
            units::count(entries),
            units::time(centre.inherited.wall_ns),
            units::count(centre.inherited.wall_ticks),
            units::time(suspended_ns),
        ],
        label: centre.frame.name.clone(),
    }
}
