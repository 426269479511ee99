//! The result of `query`, as text and as JSON. Figures are in full, not rounded.

use serde_json::{Map, Value, json};

use super::abridged::{Abridger, TEXT_COLUMNS};
use super::cost_table::{AT_LEAST, more};
use super::document::{Block, Row, Table, spaced};
use super::units;
use crate::analysis::Metric;
use crate::analysis::query::{Answer, Figures};
use crate::profile::{ContentId, Costs};

fn metrics(answer: &Answer) -> impl Iterator<Item = Metric> {
    Metric::ALL
        .into_iter()
        .filter(|metric| metric.is_measured(&answer.run))
}

fn names(path: &[String]) -> Vec<&str> {
    path.iter().map(String::as_str).collect()
}

fn stack_id(path: &[String]) -> ContentId {
    ContentId::of_stack(&names(path))
}

/// `ranking` is the metric by which the stacks were chosen.
pub fn text(answer: &Answer, ranking: Option<Metric>) -> String {
    let mut facts = Vec::new();
    if let Some(frame) = &answer.function {
        facts.push(("Function", frame.name.clone()));
        facts.push(("Id", ContentId::of_frame(&frame.name).to_string()));
        facts.extend(
            frame
                .source
                .iter()
                .map(|source| ("Source", format!("{}:{}", source.file, source.first_line))),
        );
        facts.extend(answer.pattern.iter().map(|it| ("Only in", it.clone())));
        facts.push(("Stacks", units::count(answer.stack_count as u64)));
    } else if let Some((path, _)) = answer.stacks.first() {
        facts.push(("Stack", path.join(";")));
        facts.push(("Id", stack_id(path).to_string()));
    }
    let mut blocks = vec![Block::Facts(facts), Block::Table(totals(answer))];
    if answer.function.is_some() {
        blocks.push(Block::Table(stacks(answer, ranking)));
    }
    let cycle =
        format!("{AT_LEAST} marks a lower bound: recursion charged some of the work to a caller.");
    let notes = answer
        .run
        .notes
        .iter()
        .cloned()
        .chain(super::notes::on_endings(&answer.run))
        .chain(answer.total.is_lower_bound.then_some(cycle));
    blocks.push(Block::Notes(notes.collect()));
    spaced(&blocks)
}

/// Entries are never inherited.
fn inherited(metric: Metric, figures: &Figures) -> String {
    match metric {
        Metric::Entries => units::count(figures.individual.entries),
        _ if figures.is_lower_bound => {
            format!("{AT_LEAST}{}", units::count(metric.of(&figures.inherited)))
        }
        _ => units::count(metric.of(&figures.inherited)),
    }
}

fn totals(answer: &Answer) -> Table {
    let total = &answer.total;
    let row = |metric: Metric| {
        let unit = match (
            metric,
            metric
                .ticks(&total.individual)
                .zip(metric.ticks(&total.inherited)),
        ) {
            (_, Some((own, all))) => format!(
                " (ns, from {} and {})",
                units::count(own),
                units::ticks(all)
            ),
            (Metric::Peak | Metric::Live, _) => " (bytes)".to_owned(),
            (Metric::Lag | Metric::Use | Metric::Drag | Metric::Void, _) => " (byte-ms)".to_owned(),
            _ => String::new(),
        };
        let inherited = if metric == Metric::Entries {
            String::new()
        } else {
            inherited(metric, total)
        };
        Row {
            figures: vec![units::count(metric.of(&total.individual)), inherited],
            label: format!("{}{unit}", metric.name()),
        }
    };
    Table::new(
        &["individual", "inherited"],
        "metric",
        metrics(answer).map(row).collect(),
    )
}

fn stacks(answer: &Answer, ranking: Option<Metric>) -> Table {
    let is_shown = |metric: &Metric| Metric::RANKING.contains(metric) || Some(*metric) == ranking;
    let metrics = Vec::from_iter(metrics(answer).filter(is_shown));
    let paths = answer.stacks.iter().map(|(path, _)| names(path));
    let abridger = Abridger::new(paths, TEXT_COLUMNS);
    let row = |(path, figures): &(Vec<String>, Figures)| Row {
        figures: metrics
            .iter()
            .map(|&metric| inherited(metric, figures))
            .collect(),
        label: abridger.label(&names(path)),
    };
    let mut rows = Vec::from_iter(answer.stacks.iter().map(row));
    let hidden = answer.stack_count - rows.len();
    rows.extend((hidden > 0).then(|| Row {
        figures: vec![String::new(); metrics.len()],
        label: more(hidden, "stack", "stacks"),
    }));
    let titles = Vec::from_iter(metrics.iter().map(|metric| metric.name()));
    let mut table = Table::new(&titles, "stack", rows);
    for (column, &metric) in table.columns.iter_mut().zip(&metrics) {
        column.group = if metric == Metric::Entries {
            ""
        } else {
            "inherited"
        };
    }
    table
}

pub fn json(answer: &Answer) -> Value {
    let values = |costs: &Costs, with_entries: bool| {
        let metrics = metrics(answer).filter(|&metric| with_entries || metric != Metric::Entries);
        let mut values = Map::from_iter(
            metrics.map(|metric| (metric.name().to_owned(), metric.of(costs).into())),
        );
        values.insert("ticks".to_owned(), costs.ticks.into());
        values
    };
    let figures = |figures: &Figures| {
        json!({
            "individual": values(&figures.individual, true),
            "inherited": values(&figures.inherited, false),
            "lower_bound": figures.is_lower_bound,
        })
    };
    let stack = |(path, costs): &(Vec<String>, Figures)| {
        let mut row = figures(costs);
        (row["stack"], row["id"]) = (json!(path), json!(stack_id(path).to_string()));
        row
    };
    let mut whole = match (&answer.function, answer.stacks.first()) {
        (None, Some(only)) => stack(only),
        _ => figures(&answer.total),
    };
    if let Some(frame) = &answer.function {
        whole["function"] = json!(frame.name);
        whole["id"] = json!(ContentId::of_frame(&frame.name).to_string());
        whole["stack_count"] = json!(answer.stack_count);
        whole["stacks"] = answer.stacks.iter().map(stack).collect();
    }
    whole["notes"] = json!(Vec::from_iter(
        answer
            .run
            .notes
            .iter()
            .cloned()
            .chain(super::notes::on_endings(&answer.run))
    ));
    whole
}
