//! A comparison of two profiles: as text, as Markdown, and as differential flamegraphs.

mod changes;
pub(super) mod figures;
mod markdown;
mod overview;
mod sites;
#[cfg(test)]
mod tests;

use anyhow::Result;

use super::document::{Section, spaced};
use super::{PAGE_FILE, TEXT_MARK, abridged, flamegraph, page};
use crate::analysis::diff::{Breach, Comparison, Difference, Gate};
use crate::analysis::{Cutoff, Metric};

const TEXT_FILE: &str = "diff.txt";
const MARKDOWN_FILE: &str = "diff.md";

/// What is compared, and how it is shown.
pub struct Report<'c> {
    pub comparison: &'c Comparison<'c>,
    pub differences: Vec<Difference<'c>>,
    pub gate: Option<Gate>,
    /// Why the gate cannot judge these runs, in sentences.
    pub obstacles: Vec<String>,
    /// Whether the metrics were named. Then no other is missed, and value sites are left out.
    pub are_metrics_chosen: bool,
    pub is_inverted: bool,
    /// Without one, each table shows a number of rows that suits it.
    pub cutoff_percent: Option<f64>,
}

fn graph_file(metric: Metric) -> String {
    format!("diff-{}.svg", metric.name())
}

/// Every name that [`Report::files`] may give.
pub fn file_names() -> impl Iterator<Item = String> {
    let fixed = [TEXT_FILE, MARKDOWN_FILE, PAGE_FILE].map(str::to_owned);
    fixed.into_iter().chain(Metric::ALL.map(graph_file))
}

impl<'c> Report<'c> {
    /// The metrics that fail the gate.
    pub fn breaches(&self) -> Vec<(&Difference<'c>, Breach)> {
        let breach = |difference| Some((difference, self.gate?.breach(difference)?));
        self.differences.iter().filter_map(breach).collect()
    }

    pub fn text(&self) -> String {
        let layout = match self.cutoff_percent {
            Some(0.0) => self.layout(10, usize::MAX),
            _ => self.layout(10, abridged::TEXT_COLUMNS),
        };
        let mut sections = vec![overview::section(self)];
        sections.extend(self.details(layout));
        // Last, where the end of a log shows it.
        sections.extend(changes::gate(self, layout));
        spaced(&sections)
    }

    pub fn markdown(&self) -> String {
        let layout = self.layout(5, 160);
        markdown::render(&self.leading_sections(layout), &self.details(layout))
    }

    pub fn files(&self) -> Result<Vec<(String, Vec<u8>)>> {
        let mut files = vec![
            (TEXT_FILE.to_owned(), TEXT_MARK.to_owned() + &self.text()),
            (MARKDOWN_FILE.to_owned(), self.markdown()),
            (PAGE_FILE.to_owned(), page::render_diff(self)?),
        ];
        for difference in &self.differences {
            let notes = overview::notes(self.comparison);
            let svg = flamegraph::differential(difference, self.is_inverted, notes)?;
            files.extend(svg.map(|svg| (graph_file(difference.metric), svg)));
        }
        Ok(Vec::from_iter(
            files
                .into_iter()
                .map(|(name, text)| (name, text.into_bytes())),
        ))
    }

    /// The totals, and the gate's verdict.
    pub(super) fn leading_sections(&self, layout: Layout) -> Vec<Section> {
        let gate = changes::gate(self, layout);
        [overview::section(self)].into_iter().chain(gate).collect()
    }

    /// For each metric, the stacks that changed.
    pub(super) fn stack_sections(&self, layout: Layout) -> Vec<Section> {
        let differences = self.differences.iter();
        Vec::from_iter(differences.filter_map(|it| changes::section(it, layout)))
    }

    pub(super) fn site_section(&self, layout: Layout) -> Option<Section> {
        (!self.are_metrics_chosen).then(|| sites::section(self.comparison, layout))?
    }

    pub(super) fn layout(&self, rows: usize, label_columns: usize) -> Layout {
        Layout {
            cutoff: self
                .cutoff_percent
                .map_or(Cutoff::Rows(rows), Cutoff::Percent),
            label_columns,
            is_inverted: self.is_inverted,
        }
    }

    fn details(&self, layout: Layout) -> Vec<Section> {
        let mut sections = self.stack_sections(layout);
        sections.extend(self.site_section(layout));
        sections
    }
}

#[derive(Clone, Copy)]
pub(super) struct Layout {
    /// For each kind of change.
    cutoff: Cutoff,
    /// A longer stack is abridged.
    label_columns: usize,
    is_inverted: bool,
}
