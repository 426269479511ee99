//! What `check` prints, and the file that `check --write` makes.

use std::fmt::Write;

use super::abridged::{Abridger, TEXT_COLUMNS};
use super::{fitness, units};
use crate::analysis::budgets::{Budget, Checked, Limit, Outcome, Scope};
use crate::analysis::filter::quoted;
use crate::analysis::fitness::Obstacle;
use crate::analysis::{CallTree, Metric};
use crate::profile::printable;
use crate::view::diff::figures::figure;
use crate::view::document::Block;

/// A checksum of the rest of the file follows, which tells whether someone has edited it.
const FILE_MARK: &str =
    "# Written by `cargo ccprof check --write`, which replaces it only if it has not been edited. ";

pub fn file(budgets: &[Budget]) -> String {
    let mut body = String::new();
    for Budget {
        pattern, limits, ..
    } in budgets
    {
        body += &match pattern {
            // Without control characters, a JSON string is a TOML key.
            Some(name) => format!(
                "\n[budget.{}]\n",
                serde_json::Value::from(printable(name).as_ref())
            ),
            None => "\n[total]\n".into(),
        };
        for limit in limits {
            let scope = if limit.scope == Scope::Individual {
                "individual."
            } else {
                ""
            };
            let number = units::count(limit.most).replace(',', "_");
            let amount = match limit.metric {
                Metric::Cpu | Metric::Wall => format!("\"{number} ns\""),
                Metric::Lag | Metric::Use | Metric::Drag | Metric::Void => {
                    format!("\"{number} B*ms\"")
                }
                _ => number,
            };
            _ = writeln!(body, "{scope}{} = {amount}", limit.metric.name());
        }
    }
    first_line(&body) + &body
}

fn first_line(body: &str) -> String {
    format!("{FILE_MARK}{:08x}\n", crc32fast::hash(body.as_bytes()))
}

/// Whether the text is just as [`file`] made it, but for the line ends that Git may give it.
pub fn is_unedited(text: &str) -> bool {
    let text = text.replace("\r\n", "\n");
    text.split_once('\n')
        .is_some_and(|(_, body)| text.starts_with(&first_line(body)))
}

/// In the place of any verdict: the run's notes, which have the details, and why it cannot be judged.
pub fn refusal(tree: &CallTree, obstacles: &[Obstacle]) -> String {
    let reason = |obstacle| fitness::reason("The run", tree, obstacle);
    let mut text = Block::Notes(tree.profile.run.notes.clone()).to_string();
    for reason in obstacles.iter().map(reason) {
        _ = writeln!(text, "CANNOT JUDGE: {}", printable(&reason));
    }
    text
}

/// Each limit that was exceeded, at its place in the file, then the run's notes and the verdict.
pub fn outcomes(tree: &CallTree, file_name: &str, checked: &Checked) -> String {
    let outcomes = &checked.outcomes;
    let failures = Vec::from_iter(outcomes.iter().filter(|it| it.is_over()));
    let mut text = String::new();
    for outcome in &failures {
        text += &failure(tree, file_name, outcome);
    }
    let mut notes = tree.profile.run.notes.clone();
    notes.extend(lower_bounds(file_name, outcomes));
    text += &Block::Notes(notes).to_string();
    let limits = units::counted(outcomes.len() as u64, "limit", "limits");
    text + &match failures.len() {
        0 if !checked.faults.is_empty() => String::new(),
        0 => format!("passed: {limits} in {file_name}, none exceeded\n"),
        count => format!(
            "FAILED: {limits} in {file_name}, {} exceeded\n",
            units::count(count as u64)
        ),
    }
}

fn lower_bounds(file_name: &str, outcomes: &[Outcome]) -> Option<String> {
    let doubtful = outcomes
        .iter()
        .filter(|it| it.is_lower_bound && !it.is_over());
    let lines = Vec::from_iter(doubtful.map(|it| it.limit.line.to_string()));
    (!lines.is_empty()).then(|| {
        format!(
            "{file_name}:{}: inside a recursive cycle an inherited cost is a lower bound, so the limit may be exceeded unseen. Budget the cycle's first centre, or use `individual.`",
            lines.join(", ")
        )
    })
}

fn failure(tree: &CallTree, file_name: &str, outcome: &Outcome) -> String {
    let Outcome {
        budget,
        spent,
        spenders,
        ..
    } = outcome;
    let Limit {
        metric,
        scope,
        most,
        line,
    } = outcome.limit;
    let subject = match (&budget.pattern, scope) {
        (None, _) => format!("total {}", metric.name()),
        (Some(pattern), Scope::Individual) => {
            format!("individual {} of {}", metric.name(), quoted(pattern))
        }
        (Some(pattern), Scope::Inherited) => {
            format!("inherited {} of {}", metric.name(), quoted(pattern))
        }
    };
    let [spent, most, excess] = [*spent, most, spent - most].map(|it| figure(metric, it));
    let mut text =
        format!("{file_name}:{line}: {subject}: {spent} is {excess} over the limit of {most}\n");
    if let (Some(tick_ns), Some(_)) = (tree.tick_ns(metric), &budget.pattern) {
        _ = writeln!(text, "  sampled, in ticks of {}", units::time(tick_ns));
    }
    if !spenders.is_empty() {
        text += match budget.pattern {
            Some(_) => "  the dearest of its stacks:\n",
            None => "  the dearest stacks that have no budget of their own:\n",
        };
    }
    let paths = spenders.iter().map(|&(stack, _)| tree.profile.path(stack));
    let abridger = Abridger::new(paths, TEXT_COLUMNS);
    for &(stack, cost) in spenders {
        let path = abridger.label(&tree.profile.path(stack));
        _ = writeln!(text, "  {:>12}  {}", figure(metric, cost), printable(&path));
    }
    text + "\n"
}
