//! How long each centre's calls took.

use crate::analysis::{self, Cutoff};
use crate::profile::Profile;
use crate::view::cost_table::more;
use crate::view::document::{Block, Row, Section, Table};
use crate::view::units;

const TITLES: [&str; 7] = ["count", "mean", "p50", "p95", "p99", "max", "total"];

pub fn section(profile: &Profile, cutoff: Cutoff) -> Section {
    let centres = analysis::durations(profile);
    let Some(longest) = centres.first() else {
        let remedy =
            "No call was timed. Run again with `--latency`; only calls that finish are counted.";
        return Section {
            title: "Latency",
            blocks: vec![Block::Paragraph(remedy.into())],
        };
    };
    // Calls nest, so their durations have no total: the longest is the yardstick.
    let (shown, hidden) = cutoff.split(&centres, |c| {
        analysis::percent(c.total_ns, longest.total_ns)
    });

    let mut rows: Vec<Row> = (shown.iter())
        .map(|c| {
            let times = [
                c.mean_ns, c.p50_ns, c.p95_ns, c.p99_ns, c.max_ns, c.total_ns,
            ];
            Row {
                figures: std::iter::once(units::count(c.count))
                    .chain(times.map(units::time))
                    .collect(),
                label: profile.frames[c.frame.index()].name.clone(),
            }
        })
        .collect();
    if !hidden.is_empty() {
        let mut figures = vec![String::new(); TITLES.len()];
        figures[0] = units::count(hidden.iter().map(|c| c.count).sum());
        rows.push(Row {
            figures,
            label: more(hidden.len(), "centre", "centres"),
        });
    }
    let legend = "A call lasts from entry to return, or from first poll to completion, callees and \
                  waiting included. Percentiles come from a histogram.";
    Section {
        title: "Latency",
        blocks: vec![
            Block::Table(Table::new(&TITLES, "centre", rows)),
            Block::Paragraph(legend.into()),
        ],
    }
}
