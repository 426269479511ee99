//! The value sites that changed.

use super::{Layout, figures};
use crate::analysis::diff::{Comparison, Share, SiteChange, site_changes};
use crate::analysis::{Cutoff, Metric, percent};
use crate::view::cost_table::more;
use crate::view::document::{Block, Row, Section, Table};
use crate::view::{text, units};

const LEGEND: &str = "A site's figures are its executions. Below it are the leading values whose shares moved by a \
    point or more beyond their error bounds.";

/// `None` if none changed.
pub fn section(comparison: &Comparison, layout: Layout) -> Option<Section> {
    let changes = site_changes(comparison.old, comparison.new);
    let busiest = changes.first()?.executions.larger();
    let cutoff = match layout.cutoff {
        // There is one list here for all kinds of change.
        Cutoff::Rows(rows) => Cutoff::Rows(2 * rows),
        percent => percent,
    };
    let (shown, hidden) = cutoff.split(&changes, |it| percent(it.executions.larger(), busiest));
    let titles = figures::titles(false);
    let mut rows = Vec::from_iter(shown.into_iter().flat_map(|it| rows(it, layout)));
    if !hidden.is_empty() {
        let label = more(hidden.len(), "site", "sites");
        rows.push(Row {
            figures: vec![String::new(); titles.len()],
            label,
        });
    }
    let table = Table::new(titles, "site, then its values", rows);
    Some(Section {
        title: "Value sites",
        blocks: vec![Block::Table(table), Block::Paragraph(LEGEND.into())],
    })
}

fn rows(site: &SiteChange, layout: Layout) -> Vec<Row> {
    let executions = site.executions;
    let (kind, about) = (site.kind.name(), if site.is_estimate { "≈" } else { "" });
    let heading = Row {
        figures: vec![
            figures::verdict(site.verdict, executions).into(),
            format!("{about}{}", units::count(executions.old)),
            format!("{about}{}", units::count(executions.new)),
            figures::change(Metric::Entries, executions),
            figures::growth(executions),
        ],
        label: format!(
            "{} ({kind})",
            text::shorten_path(site.name, layout.label_columns)
        ),
    };
    let moves = site.moves.iter().map(|&(value, old, new)| {
        let verdict = if new.least > old.most { "rose" } else { "fell" };
        let points = range(new.least - old.most, new.most - old.least, |it| {
            format!("{it:+.1}")
        });
        Row {
            figures: vec![
                verdict.into(),
                share(old),
                share(new),
                format!("{points} points"),
                String::new(),
            ],
            label: format!("  = {}", text::shorten_path(value, layout.label_columns)),
        }
    });
    [heading].into_iter().chain(moves).collect()
}

fn share(share: Share) -> String {
    range(share.least, share.most, |it| format!("{it:.1}")) + "%"
}

/// One figure if both ends read the same.
fn range(least: f64, most: f64, show: impl Fn(f64) -> String) -> String {
    let (least, most) = (show(least), show(most));
    if least == most {
        least
    } else {
        format!("{least} to {most}")
    }
}
