//! Output for people: the summary, the text report, the flamegraphs and the page.
//!
//! The user's text reaches the output only through `printable` or `text::escape`.

mod abridged;
pub mod budgets;
mod chart;
mod cost_table;
pub mod diff;
mod document;
mod finding;
pub mod fitness;
mod flamegraph;
mod notes;
mod page;
pub mod query;
mod report;
mod summary;
mod text;
pub mod top;
mod units;

use anyhow::{Context, Result};

use crate::analysis::{self, CallTree, Centre, Cutoff, Metric, Recursion};
use crate::profile::Profile;

pub use chart::Chart;
pub use notes::no_data;
pub use report::Contents;

const TEXT_FILE: &str = "report.txt";
pub const PAGE_FILE: &str = "report.html";

fn graph_file(metric: Metric) -> String {
    format!("{}.svg", metric.name())
}

/// Every name that [`files`] may give.
pub fn file_names() -> impl Iterator<Item = String> {
    [TEXT_FILE, PAGE_FILE]
        .map(str::to_owned)
        .into_iter()
        .chain(Metric::ALL.map(graph_file))
        .chain(Chart::ALL.map(|chart| chart.file().to_owned()))
}

/// Whether one of [`files`] is a chart over time, and not a flamegraph.
pub fn is_chart(name: &str) -> bool {
    Chart::ALL.iter().any(|chart| chart.file() == name)
}

/// Near the start of every graph and page.
const MARKUP_MARK: &str = "<!-- Written by ccprof. -->";
/// The first line of `report.txt`.
const TEXT_MARK: &str = "ccprof report\n\n";

/// Whether these are the first bytes of one of [`files`].
pub fn starts_a_file(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    text.starts_with(TEXT_MARK) || text.starts_with('<') && text.contains(MARKUP_MARK)
}

/// The name and content of each file that a run leaves beside its profile.
pub fn files(profile: &Profile) -> Result<Vec<(String, Vec<u8>)>> {
    let subject = Subject::new(profile);
    let mut files = vec![
        (
            TEXT_FILE.to_string(),
            (TEXT_MARK.to_owned() + &report::render(&subject, Contents::default())).into_bytes(),
        ),
        (PAGE_FILE.to_string(), page::render(&subject)?.into_bytes()),
    ];
    for metric in subject.metrics_with_data() {
        let graph = flamegraph::render(&subject, metric)?;
        files.push((graph_file(metric), graph.into_bytes()));
    }
    for chart in Chart::ALL {
        files.extend(
            chart
                .render(&subject.tree)
                .map(|svg| (chart.file().to_owned(), svg.into_bytes())),
        );
    }
    Ok(files)
}

/// The page alone.
pub fn page(profile: &Profile) -> Result<String> {
    page::render(&Subject::new(profile))
}

/// What the terminal shows after a run.
pub fn summary(profile: &Profile) -> String {
    summary::render(&Subject::new(profile))
}

/// The text report.
pub fn report(profile: &Profile, contents: Contents) -> String {
    report::render(&Subject::new(profile), contents)
}

/// What a report says of some metrics besides the run's own notes, for output in another format.
pub fn trust_notes(profile: &Profile, metrics: &[Metric]) -> Vec<String> {
    let mut notes = Vec::from_iter(notes::on_endings(&profile.run));
    notes.extend(notes::on_trust(&Subject::new(profile), metrics));
    notes
}

/// The tick table alone: seconds and total ticks, then the centres by descending ticks.
pub fn tick_table(profile: &Profile, cutoff_percent: f64) -> String {
    // `max` also turns a program's NaN into 0.
    report::ticks::alone(
        &Subject::new(profile),
        Cutoff::Percent(cutoff_percent.max(0.0)),
    )
}

/// One flamegraph, as SVG. Fails, with the cause and a remedy, if the metric has no data.
pub fn flamegraph(profile: &Profile, metric: Metric) -> Result<String> {
    flamegraph::render(&Subject::new(profile), metric)
}

/// One chart, as SVG. Fails, with the cause and a remedy, if it has no data.
pub fn chart(tree: &CallTree, chart: Chart) -> Result<String> {
    chart.render(tree).with_context(|| {
        let reason = no_data(tree, Metric::Peak).or_else(|| no_data(tree, Metric::Use));
        format!("there is no chart to draw. {}", reason.unwrap_or_default())
    })
}

/// A profile with the analyses that all views share.
struct Subject<'p> {
    tree: CallTree<'p>,
    recursion: Recursion,
    centres: Vec<Centre<'p>>,
}

impl<'p> Subject<'p> {
    fn new(profile: &'p Profile) -> Self {
        let (tree, recursion) = (CallTree::new(profile), Recursion::new(profile));
        let centres = analysis::centres(&tree, &recursion);
        Subject {
            tree,
            recursion,
            centres,
        }
    }

    fn metrics_with_data(&self) -> impl Iterator<Item = Metric> {
        Metric::ALL
            .into_iter()
            .filter(|&metric| self.tree.has_data(metric))
    }
}

#[cfg(test)]
mod tests;
