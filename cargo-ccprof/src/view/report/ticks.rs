//! The tick table: what each centre's threads were doing when they were sampled.

use crate::analysis::{self, Cutoff, Metric, TickTable, Ticks};
use crate::view::cost_table::more;
use crate::view::document::{Block, Row, Section, Table};
use crate::view::{Subject, notes, units};

const TITLES: [&str; 9] = [
    "ticks",
    "share",
    "±",
    "own",
    "callee",
    "allocator",
    "blocked",
    "profiler",
    "unknown",
];

const MARGIN_COLUMN: usize = 2;

/// `None` if no tick fell, which the notes explain.
pub fn section(subject: &Subject, cutoff: Cutoff) -> Option<Section> {
    let ticks = analysis::tick_table(&subject.tree, &subject.centres);
    let wall = subject.tree.profile.run.wall;
    let blocked = match wall {
        true => format!("asleep, counted in ticks of {}", units::time(ticks.tick_ns)),
        false => "known only under --wall".into(),
    };
    let legend = format!(
        "own: the centre's function and what is inlined into it; callee: uninstrumented functions; \
         blocked: {blocked}; unknown: outside every centre, or at no recorded place."
    );
    (!ticks.rows.is_empty()).then(|| Section {
        title: "Ticks",
        blocks: vec![
            Block::Paragraph(headline(&ticks)),
            Block::Table(table(&ticks, wall, cutoff)),
            Block::Paragraph(legend),
        ],
    })
}

/// The table with nothing round it but its totals and notes.
pub fn alone(subject: &Subject, cutoff: Cutoff) -> String {
    let tree = &subject.tree;
    let ticks = analysis::tick_table(tree, &subject.centres);
    if ticks.rows.is_empty() {
        return format!(
            "{}\nnote: No tick has fallen while the flat profiler was engaged.\n",
            headline(&ticks)
        );
    }
    let (table, notes) = (
        table(&ticks, tree.profile.run.wall, cutoff),
        Block::Notes(notes::about(tree, Metric::Cpu)),
    );
    format!("{}\n{table}{notes}", headline(&ticks))
}

fn headline(ticks: &TickTable) -> String {
    let seconds = ticks.time_ns as f64 / 1e9;
    format!(
        "{seconds:.3} seconds, {}",
        units::ticks(ticks.total.count())
    )
}

fn table(table: &TickTable, wall: bool, cutoff: Cutoff) -> Table {
    let total = table.total.count();
    let row = |label: String, ticks: Ticks| Row {
        figures: vec![
            units::count(ticks.count()),
            units::share(ticks.count(), total),
            units::margin(ticks.count(), total),
            units::count(ticks.own),
            units::count(ticks.callee),
            units::count(ticks.allocator),
            if wall {
                units::count(ticks.blocked)
            } else {
                "-".into()
            },
            units::count(ticks.profiler),
            units::count(ticks.unknown),
        ],
        label,
    };

    let (shown, hidden) = cutoff.split(&table.rows, |(_, t)| analysis::percent(t.count(), total));
    let mut rows: Vec<Row> = shown
        .iter()
        .map(|(frame, ticks)| row(frame.name.clone(), *ticks))
        .collect();
    if !hidden.is_empty() {
        let ticks = hidden.iter().map(|(_, ticks)| *ticks).sum();
        rows.push(row(more(hidden.len(), "centre", "centres"), ticks));
    }
    let mut total_row = row("(total)".into(), table.total);
    total_row.figures[MARGIN_COLUMN].clear();
    rows.push(total_row);
    Table::new(&TITLES, "centre", rows)
}
