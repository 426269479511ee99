//! Tables of costs. A column whose metric has no data is left out, never filled with zeros.

use super::document::{Column, Row, Table};
use super::units;
use crate::analysis::{CallTree, Metric};
use crate::profile::Costs;

/// Follows the name of a centre that recursion came back to.
pub const RECURSION_MARK: &str = "↺";

/// Precedes a figure that recursion has made a lower bound.
pub const AT_LEAST: &str = "≥";

#[derive(Clone, Copy)]
pub enum Figure {
    /// The metric's value: a time, a size or a count.
    Amount(Metric),
    ExactBytes,
    Share(Metric),
    Margin(Metric),
    Ticks(Metric),
    Blocked,
}

#[derive(Default)]
pub struct CostRow {
    pub label: String,
    pub individual: Option<Costs>,
    pub inherited: Option<Costs>,
    pub is_lower_bound: bool,
}

impl CostRow {
    pub fn individual(label: impl Into<String>, costs: Costs) -> CostRow {
        CostRow {
            label: label.into(),
            individual: Some(costs),
            ..CostRow::default()
        }
    }

    /// Stands for the rows that are not shown.
    pub fn remainder(
        rows: impl ExactSizeIterator<Item = Costs>,
        one: &str,
        many: &str,
    ) -> Option<CostRow> {
        let label = more(rows.len(), one, many);
        (rows.len() > 0).then(|| CostRow::individual(label, rows.sum()))
    }
}

/// `(3 more centres)`
pub fn more(rows: usize, one: &str, many: &str) -> String {
    let noun = if rows == 1 { one } else { many };
    format!("({} more {noun})", units::count(rows as u64))
}

pub fn cost_table(
    tree: &CallTree,
    individual: &[Figure],
    inherited: &[Figure],
    label_title: &'static str,
    rows: Vec<CostRow>,
) -> Table {
    let shown = |figures: &[Figure]| -> Vec<Figure> {
        figures
            .iter()
            .copied()
            .filter(|figure| figure.is_known(tree))
            .collect()
    };
    let (individual, inherited) = (shown(individual), shown(inherited));
    let first_group = if inherited.is_empty() {
        ""
    } else {
        "individual"
    };
    let columns = [(first_group, &individual), ("inherited", &inherited)]
        .into_iter()
        .flat_map(|(group, figures)| {
            figures.iter().map(move |f| Column {
                group,
                title: f.title(),
            })
        })
        .collect();

    let cell = |figure: &Figure, costs: Option<Costs>, is_lower_bound| {
        costs.map_or_else(String::new, |costs| {
            figure.show(&costs, tree.total(), is_lower_bound)
        })
    };
    let rows = rows.into_iter().map(|row| Row {
        figures: (individual.iter().map(|f| cell(f, row.individual, false)))
            .chain(
                inherited
                    .iter()
                    .map(|f| cell(f, row.inherited, row.is_lower_bound)),
            )
            .collect(),
        label: row.label,
    });
    Table {
        columns,
        label_title,
        rows: rows.collect(),
    }
}

impl Figure {
    fn is_known(self, tree: &CallTree) -> bool {
        let metric = match self {
            Figure::Amount(m) | Figure::Share(m) | Figure::Margin(m) | Figure::Ticks(m) => m,
            Figure::ExactBytes => Metric::Bytes,
            Figure::Blocked => Metric::Wall,
        };
        // An exact zero is a result; a sampled one is not.
        match metric.ticks(tree.total()) {
            Some(_) => tree.has_data(metric),
            None => metric.is_measured(&tree.profile.run),
        }
    }

    fn title(self) -> &'static str {
        match self {
            Figure::Amount(metric) => metric.name(),
            Figure::ExactBytes => "bytes",
            Figure::Share(Metric::Cpu) => "%cpu",
            Figure::Share(Metric::Wall) => "%wall",
            Figure::Share(Metric::Bytes) => "%bytes",
            Figure::Share(_) => "%",
            Figure::Margin(_) => "±",
            Figure::Ticks(_) => "ticks",
            Figure::Blocked => "blocked",
        }
    }

    fn show(self, costs: &Costs, total: &Costs, is_lower_bound: bool) -> String {
        let ticks = |metric: Metric, costs| metric.ticks(costs).unwrap_or(0);
        let figure = match self {
            Figure::Amount(m @ (Metric::Entries | Metric::Allocs | Metric::Words)) => {
                units::count(m.of(costs))
            }
            Figure::Amount(m) => units::amount(m, m.of(costs)),
            Figure::ExactBytes => units::count(costs.bytes),
            Figure::Share(m) => units::share(m.of(costs), m.of(total)),
            Figure::Margin(_) if costs == total => return String::new(),
            Figure::Margin(m) => return units::margin(ticks(m, costs), ticks(m, total)),
            Figure::Ticks(m) => return units::count(ticks(m, costs)),
            Figure::Blocked => units::time(costs.blocked_ns),
        };
        match is_lower_bound {
            true => format!("{AT_LEAST}{}", figure.replace("<0.1", "0.0")),
            false => figure,
        }
    }
}
