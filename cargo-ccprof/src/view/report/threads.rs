//! Totals and top centres by thread name.

use crate::analysis::Metric::{Allocs, Bytes, Cpu, Entries, Wall};
use crate::analysis::{self, CallTree, Cutoff, Metric};
use crate::view::cost_table::Figure::{Amount, Blocked, Margin, Share, Ticks};
use crate::view::cost_table::{CostRow, cost_table};
use crate::view::document::{Block, Section};

const CENTRES_EACH: Cutoff = Cutoff::Rows(5);

pub fn section(tree: &CallTree, cutoff: Cutoff) -> Section {
    let threads = analysis::threads(tree.profile);
    let (shown, hidden) = cutoff.split(&threads, |t| tree.largest_share(&t.total, &Metric::ALL));

    // Whoever asked for wall time wants to see where each thread spent it.
    let ranking: &[Metric] = if tree.has_data(Wall) {
        &[Cpu, Wall]
    } else {
        &Metric::ALL
    };
    let mut rows = Vec::new();
    for thread in shown {
        rows.push(CostRow::individual(thread.name, thread.total));
        let (top, rest) = CENTRES_EACH.split(&thread.centres, |(_, costs)| {
            tree.largest_share(costs, ranking)
        });
        let centres = (top
            .iter()
            .map(|(name, costs)| CostRow::individual(*name, *costs)))
        .chain(CostRow::remainder(
            rest.iter().map(|(_, costs)| *costs),
            "centre",
            "centres",
        ));
        rows.extend(centres.map(|row| CostRow {
            label: format!("  {}", row.label),
            ..row
        }));
    }
    rows.extend(CostRow::remainder(
        hidden.iter().map(|t| t.total),
        "thread",
        "threads",
    ));

    let figures = [
        Amount(Cpu),
        Share(Cpu),
        Margin(Cpu),
        Ticks(Cpu),
        Amount(Wall),
        Blocked,
        Amount(Entries),
        Amount(Allocs),
        Amount(Bytes),
    ];
    let legend =
        "Threads of one name are summed. `--thread NAME` restricts any report or export to them.";
    Section {
        title: "Threads",
        blocks: vec![
            Block::Table(cost_table(
                tree,
                &figures,
                &[],
                "thread, and its top centres",
                rows,
            )),
            Block::Paragraph(legend.into()),
        ],
    }
}
