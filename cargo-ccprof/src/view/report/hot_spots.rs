//! Under each centre, its hottest uninstrumented functions and source lines.

use crate::analysis::{self, Centre, Cutoff, SourceLine};
use crate::view::cost_table::more;
use crate::view::document::{Block, Row, Section, Table};
use crate::view::{Subject, text, units};

/// How many functions, and how many lines, are shown under a centre.
const SPOTS: usize = 5;

/// Without `--cutoff`, a centre with less of the ticks is left out.
const LEAST_PERCENT: f64 = 1.0;

/// Longer source lines are generated or minified.
const QUOTE_WIDTH: usize = 80;

/// `None` if no tick has a known place.
pub fn section(subject: &Subject, cutoff: Cutoff) -> Option<Section> {
    let total = subject.tree.total().ticks;
    let sampled: Vec<&Centre> = subject
        .centres
        .iter()
        .filter(|c| c.individual.ticks > 0)
        .collect();
    // A centre takes many lines here.
    let cutoff = match cutoff {
        Cutoff::Rows(_) => Cutoff::Percent(LEAST_PERCENT),
        chosen => chosen,
    };
    let (shown, hidden) = cutoff.split(&sampled, |c| analysis::percent(c.individual.ticks, total));
    let frames: Vec<_> = shown.iter().map(|centre| centre.id).collect();
    let spots = analysis::hot_spots(subject.tree.profile, &frames);
    if spots
        .iter()
        .all(|s| s.functions.is_empty() && s.lines.is_empty())
    {
        return None;
    }

    let mut rows = Rows {
        rows: Vec::new(),
        total,
    };
    for (centre, spots) in shown.iter().zip(spots) {
        rows.figures(centre.individual.ticks, centre.frame.name.clone());
        rows.list(
            "uninstrumented functions",
            "function",
            &spots.functions,
            |name| vec![name.to_string()],
        );
        rows.list("lines", "line", &spots.lines, |lines| describe(lines));
    }
    if !hidden.is_empty() {
        let ticks = hidden.iter().map(|centre| centre.individual.ticks).sum();
        rows.figures(ticks, more(hidden.len(), "centre", "centres"));
    }
    let table = Table::new(&["ticks", "%cpu", "±"], "centre", rows.rows);
    Some(Section {
        title: "Hot spots",
        blocks: vec![Block::Table(table)],
    })
}

struct Rows {
    rows: Vec<Row>,
    total: u64,
}

impl Rows {
    fn figures(&mut self, ticks: u64, label: String) {
        let figures = vec![
            units::count(ticks),
            units::share(ticks, self.total),
            units::margin(ticks, self.total),
        ];
        self.rows.push(Row { figures, label });
    }

    fn remark(&mut self, label: String) {
        self.rows.push(Row {
            figures: vec![String::new(); 3],
            label,
        });
    }

    fn list<T>(
        &mut self,
        heading: &str,
        noun: &str,
        spots: &[(T, u64)],
        describe: impl Fn(&T) -> Vec<String>,
    ) {
        if spots.is_empty() {
            return;
        }
        self.remark(format!("  {heading}:"));
        let (shown, hidden) = spots.split_at(spots.len().min(SPOTS));
        for (spot, ticks) in shown {
            for (index, line) in describe(spot).iter().enumerate() {
                match index {
                    0 => self.figures(*ticks, format!("    {line}")),
                    _ => self.remark(format!("      {line}")),
                }
            }
        }
        if !hidden.is_empty() {
            let label = format!("    {}", more(hidden.len(), noun, &format!("{noun}s")));
            self.figures(hidden.iter().map(|(_, ticks)| ticks).sum(), label);
        }
    }
}

fn describe(lines: &[SourceLine]) -> Vec<String> {
    let place = |line: &SourceLine| {
        format!(
            "{}:{} in {}",
            text::short_path(line.file),
            line.line,
            line.function
        )
    };
    let Some((innermost, callers)) = lines.split_first() else {
        return Vec::new();
    };
    let quote = innermost
        .text
        .map(|code| format!("| {}", text::keep_start(code, QUOTE_WIDTH)));
    std::iter::once(place(innermost))
        .chain(quote)
        .chain(
            callers
                .iter()
                .map(|caller| format!("inlined at {}", place(caller))),
        )
        .collect()
}
