//! What was compared, the totals, and what makes the two runs unlike.

use std::collections::BTreeSet;

use super::{Report, figures};
use crate::analysis::Metric;
use crate::analysis::diff::Comparison;
use crate::profile::{Build, Run};
use crate::view::document::{Block, Row, Section, Table};
use crate::view::units;

pub fn section(report: &Report) -> Section {
    let comparison = report.comparison;
    let has_noise = report.differences.iter().any(|it| !it.noise.is_absent());
    let rows = report.differences.iter().map(|it| Row {
        figures: figures::row(
            it,
            figures::verdict(it.total_verdict(), it.total),
            it.total,
            has_noise,
        ),
        label: it.metric.name().into(),
    });
    let mut blocks = vec![
        Block::Facts(vec![
            ("Old", describe(&comparison.old.run)),
            ("New", describe(&comparison.new.run)),
        ]),
        Block::Table(Table::new(
            figures::titles(has_noise),
            "total",
            rows.collect(),
        )),
    ];
    if has_noise {
        blocks.push(Block::Paragraph(
            "Noise is how far two runs of one program may differ. Longer runs, or `--repeat N`, make it a smaller part."
                .into(),
        ));
    }
    let mut notes = notes(comparison);
    if !report.are_metrics_chosen {
        notes.extend(one_sided(comparison));
    }
    blocks.push(Block::Notes(notes));
    Section {
        title: "Comparison",
        blocks,
    }
}

fn describe(run: &Run) -> String {
    let mut parts = vec![run.command_line()];
    let commits = distinct(run, |build| build.commit.clone());
    parts.extend((!commits.is_empty()).then(|| format!("commit {commits}")));
    parts.extend(run.ending.clone());
    parts.join("; ")
}

fn distinct(run: &Run, fact: impl Fn(&Build) -> Option<String>) -> String {
    let facts = BTreeSet::from_iter(run.origins.iter().filter_map(|origin| fact(&origin.build)));
    Vec::from_iter(facts).join(", ")
}

/// The runs' own notes, then the ways in which they differ that would move the figures.
pub fn notes(comparison: &Comparison) -> Vec<String> {
    let (old, new) = (&comparison.old.run, &comparison.new.run);
    let mut notes = Vec::from_iter(old.notes.iter().map(|note| match new.notes.contains(note) {
        true => note.clone(),
        false => format!("Old: {note}"),
    }));
    let only_new = new.notes.iter().filter(|note| !old.notes.contains(note));
    notes.extend(only_new.map(|note| format!("New: {note}")));

    let mut unlike = |what: &str, fact: &dyn Fn(&Run) -> String| {
        let (old, new) = (fact(old), fact(new));
        if old != new && !old.is_empty() && !new.is_empty() {
            notes.push(format!(
                "The runs differ in {what}: the old has {old}, and the new {new}."
            ));
        }
    };
    unlike("how many processes they sum", &|run| {
        units::count(run.processes.into())
    });
    unlike("toolchain", &|run| {
        distinct(run, |build| Some(build.toolchain.clone()))
    });
    unlike("modes", &|run| {
        distinct(run, |build| match build.modes.is_empty() {
            true => Some("none".into()),
            false => Some(format!("--{}", build.modes.join(" --"))),
        })
    });
    notes
}

fn one_sided(comparison: &Comparison) -> Vec<String> {
    let (old, new) = (&comparison.old.run, &comparison.new.run);
    let sides = [("old", old, new), ("new", new, old)].into_iter();
    let notes = sides.filter_map(|(side, run, other)| {
        let missing = Metric::ALL
            .into_iter()
            .filter(|it| it.is_measured(other) && !it.is_measured(run));
        let names = Vec::from_iter(missing.map(Metric::name)).join(", ");
        (!names.is_empty())
            .then(|| format!("Not compared, because the {side} run did not measure them: {names}."))
    });
    notes.collect()
}
