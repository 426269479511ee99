//! The figures that `top` shows, as rates or as totals.

use std::time::Duration;

use super::Reading;
use crate::analysis::Metric::{self, *};
use crate::profile::Costs;
use crate::view::units;

/// Those that the run measures. There is always one.
pub fn metrics(reading: &Reading) -> Vec<Metric> {
    let is_known = |metric: &Metric| {
        let is_gone = *metric == Live && reading.running == 0;
        metric.is_measured(&reading.activity.outline.run) && !is_gone
    };
    let all = [Cpu, Entries, Allocs, Bytes, Live, Wall];
    all.into_iter().filter(is_known).collect()
}

pub fn title(metric: Metric, is_rate: bool) -> String {
    let name = match metric {
        Cpu => return "CPU".into(),
        Live | Wall => return metric.name().into(),
        Entries => "calls",
        _ => metric.name(),
    };
    format!("{name}{}", if is_rate { "/s" } else { "" })
}

/// A second's worth of the interval's cost. Live bytes are a level.
pub fn rate(metric: Metric, costs: &Costs, interval: Duration) -> f64 {
    let seconds = if metric == Live {
        1.0
    } else {
        interval.as_secs_f64()
    };
    metric.of(costs) as f64 / seconds
}

/// A rate if there is an interval. Time is then a share of one core, or of one thread.
pub fn figure(metric: Metric, costs: &Costs, interval: Option<Duration>) -> String {
    let total = metric.of(costs);
    let rate = interval.map(|interval| rate(metric, costs, interval));
    match (metric, rate) {
        (Cpu | Wall, Some(ns)) => units::share(ns as u64, 1_000_000_000),
        (Entries | Allocs, Some(rate)) => rounded(rate),
        (Entries | Allocs, None) if total < 10_000_000 => units::count(total),
        (Entries | Allocs, None) => rounded(total as f64),
        _ => units::amount(metric, rate.map_or(total, |rate| rate.ceil() as u64)),
    }
}

/// `0.5`, `1,234`, `12.3 k`, `456 M`
fn rounded(number: f64) -> String {
    match number {
        0.0 => "0".into(),
        ..9.95 => format!("{:.1}", number.max(0.1)),
        ..9_999.5 => units::count(number.round() as u64),
        _ => units::scaled(number as u64, 1000.0, &["", "k", "M", "G", "T", "P", "E"]),
    }
}
