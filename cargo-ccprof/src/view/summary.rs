//! The few lines that follow a run on the terminal.

use unicode_width::UnicodeWidthStr;

use super::cost_table::Figure::{self, Amount, Margin, Share, Ticks};
use super::cost_table::{CostRow, cost_table};
use super::document::{Block, Table, spaced};
use super::report::{advice, overview};
use super::text::{self, LINE_WIDTH};
use super::{Subject, notes, units};
use crate::analysis::Metric::{Allocs, Bytes, Cpu, Entries, Peak, Use, Wall};
use crate::analysis::{self, CallTree};
use crate::profile::printable;

const ROWS: usize = 10;

const FIGURES: [Figure; 9] = [
    Amount(Cpu),
    Share(Cpu),
    Margin(Cpu),
    Ticks(Cpu),
    Amount(Wall),
    Amount(Entries),
    Amount(Allocs),
    Amount(Bytes),
    Amount(Peak),
];

pub fn render(subject: &Subject) -> String {
    let tree = &subject.tree;
    let mut blocks = Vec::from_iter(top_centres(subject).map(Block::Table));
    let mut notes = notes::all(subject);
    if tree.has_data(Bytes) {
        notes.push(notes::WHAT_BYTES_MEAN.into());
    }
    if Use.is_measured(&tree.profile.run) {
        notes.push(
            "`cargo ccprof report --ldv` ranks the waste, and `--heap` names the holders.".into(),
        );
    } else if Peak.is_measured(&tree.profile.run) {
        notes.push("`cargo ccprof report --heap` names the holders.".into());
    }
    if !tree.profile.latencies.is_empty() {
        notes.push("`cargo ccprof report --latency` gives the percentiles.".into());
    }
    if !tree.profile.run.uninstrumented.is_empty() {
        notes.push("Some code has no centres, and its costs go to its callers; `cargo ccprof report` lists it.".into());
    }
    blocks.push(Block::Notes(notes));
    blocks.extend(advice::headline(subject).map(|line| Block::Facts(vec![("Advice     ", line)])));
    format!(
        "{}\n{}{}\n{}",
        headline(tree),
        Block::Paragraph(totals(tree)),
        overview::heap(tree).map_or_else(String::new, |heap| Block::Paragraph(format!(
            "Heap: {heap}"
        ))
        .to_string()),
        spaced(&blocks)
    )
}

fn headline(tree: &CallTree) -> String {
    let run = &tree.profile.run;
    let mut outcome = String::new();
    if let Some(ending) = &run.ending {
        outcome += &format!(": {}", text::keep_start(&printable(ending), LINE_WIDTH / 2));
    }
    if run.processes > 1 {
        outcome += &format!(" ({} processes)", units::count(run.processes.into()));
    }
    let room = LINE_WIDTH - outcome.width();
    text::keep_start(&run.command_line(), room) + &outcome
}

fn totals(tree: &CallTree) -> String {
    let (run, total) = (&tree.profile.run, tree.total());
    let mut parts = vec![format!(
        "{} CPU ({})",
        units::time(tree.cpu_ns()),
        units::ticks(total.ticks)
    )];
    if run.wall {
        parts.push(format!(
            "{} wall ({})",
            units::time(total.wall_ns),
            units::ticks(total.wall_ticks)
        ));
    }
    parts.push(units::amount(Entries, total.entries));
    parts.push(match run.allocations_seen {
        true => format!(
            "{} in {}",
            units::bytes(total.bytes),
            units::amount(Allocs, total.allocs)
        ),
        false => "allocations unknown".into(),
    });
    parts.join(", ")
}

/// `None` if nothing cost anything.
fn top_centres(subject: &Subject) -> Option<Table> {
    let tree = &subject.tree;
    // One more centre takes no more room than the row that would stand for it.
    let room = ROWS + usize::from(subject.centres.len() == ROWS + 1);
    let metrics = Vec::from_iter(
        [Cpu, Bytes, Entries].into_iter().chain(
            [Wall, Peak]
                .into_iter()
                .filter(|metric| metric.is_measured(&tree.profile.run)),
        ),
    );
    let (shown, hidden) = analysis::leaders(tree, &subject.centres, &metrics, room);
    if shown.is_empty() {
        return None;
    }
    let rows = (shown.iter())
        .map(|centre| CostRow::individual(&centre.frame.name, centre.individual))
        .chain(CostRow::remainder(
            hidden.iter().map(|c| c.individual),
            "centre",
            "centres",
        ))
        .collect();
    let mut table = cost_table(tree, &FIGURES, &[], "centre (own costs)", rows);
    table.fit(LINE_WIDTH);
    Some(table)
}
