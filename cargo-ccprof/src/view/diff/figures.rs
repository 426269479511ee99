//! A change, as people read it.

use crate::analysis::Metric;
use crate::analysis::diff::{Difference, Pair, Verdict};
use crate::view::units;

/// Exact metrics are given in full, so that a change of one byte shows.
pub fn figure(metric: Metric, value: u64) -> String {
    match metric {
        Metric::Entries
        | Metric::Allocs
        | Metric::Bytes
        | Metric::Words
        | Metric::Peak
        | Metric::Live => units::count(value),
        _ => units::amount(metric, value),
    }
}

/// `+1,024`, `-12.0 ms`
pub fn change(metric: Metric, amounts: Pair) -> String {
    match amounts.distance() {
        0 => "0".into(),
        distance => format!("{}{}", sign(amounts), figure(metric, distance)),
    }
}

/// `+12.5%`; a change never reads as none.
pub fn growth(amounts: Pair) -> String {
    match amounts.distance() {
        0 => String::new(),
        _ if amounts.old == 0 => "from 0".into(),
        distance => format!("{}{}", sign(amounts), units::share(distance, amounts.old)),
    }
}

fn sign(amounts: Pair) -> char {
    if amounts.new > amounts.old { '+' } else { '-' }
}

/// `±12.0 ms`, or nothing if the metric is exact.
pub fn noise(difference: &Difference, amounts: Pair) -> String {
    match difference.noise.margin(amounts.old, amounts.new) as u64 {
        0 => String::new(),
        margin => format!("±{}", figure(difference.metric, margin)),
    }
}

pub fn verdict(verdict: Option<Verdict>, amounts: Pair) -> &'static str {
    match verdict {
        Some(Verdict::Grew) => "grew",
        Some(Verdict::Appeared) => "appeared",
        Some(Verdict::Shrank) => "shrank",
        Some(Verdict::Vanished) => "vanished",
        None if amounts.distance() == 0 => "same",
        None => "within noise",
    }
}

/// The titles of [`row`]. The last is only for tables that have a noisy metric.
pub fn titles(has_noise: bool) -> &'static [&'static str] {
    const TITLES: [&str; 6] = ["verdict", "old", "new", "change", "%", "noise"];
    &TITLES[..TITLES.len() - usize::from(!has_noise)]
}

pub fn row(difference: &Difference, verdict: &str, amounts: Pair, has_noise: bool) -> Vec<String> {
    let metric = difference.metric;
    let mut figures = vec![
        verdict.to_owned(),
        figure(metric, amounts.old),
        figure(metric, amounts.new),
        change(metric, amounts),
        growth(amounts),
    ];
    figures.extend(has_noise.then(|| noise(difference, amounts)));
    figures
}
