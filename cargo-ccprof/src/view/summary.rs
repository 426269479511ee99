//! The few lines that follow a run on the terminal.

use super::cost_table::Figure::{Amount, Margin, Share, Ticks};
use super::cost_table::{CostRow, cost_table};
use super::document::{Block, Table, spaced};
use super::text::{self, LINE_WIDTH};
use super::{Subject, notes, units};
use crate::analysis::Metric::{Allocs, Bytes, Cpu, Entries};
use crate::analysis::{CallTree, Cutoff};
use crate::profile::printable;

const ROWS: usize = 10;

pub fn render(subject: &Subject) -> String {
    let tree = &subject.tree;
    let mut blocks = Vec::new();
    if subject
        .centres
        .iter()
        .any(|centre| !centre.individual.is_zero())
    {
        blocks.push(Block::Table(top_centres(subject)));
    }
    let mut notes = notes::all(subject);
    if tree.has_data(Bytes) {
        notes.push(notes::WHAT_BYTES_MEAN.into());
    }
    blocks.push(Block::Notes(notes));
    format!(
        "{}\n{}\n{}",
        headline(tree),
        Block::Paragraph(totals(tree)),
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
    let room = LINE_WIDTH - outcome.chars().count();
    text::keep_start(&text::command_line(run), room) + &outcome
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

/// One table serves all metrics: a centre earns its row by its largest share in any of them.
fn top_centres(subject: &Subject) -> Table {
    let tree = &subject.tree;
    let (shown, hidden) = Cutoff::Rows(ROWS).split(&subject.centres, |c| {
        tree.largest_share(&c.individual, &[Cpu, Bytes, Entries])
    });
    let rows = (shown.iter())
        .filter(|centre| !centre.individual.is_zero())
        .map(|centre| CostRow::individual(&centre.frame.name, centre.individual))
        .chain(CostRow::remainder(
            hidden.iter().map(|c| c.individual),
            "centre",
            "centres",
        ))
        .collect();
    let figures = [
        Amount(Cpu),
        Share(Cpu),
        Margin(Cpu),
        Ticks(Cpu),
        Amount(Entries),
        Amount(Allocs),
        Amount(Bytes),
    ];
    let mut table = cost_table(tree, &figures, &[], "centre (own costs)", rows);
    table.fit(LINE_WIDTH);
    table
}
