//! A limit on the ratio of ccprof's figure to another, and whether it was met.

use std::fmt;

use crate::table::number;

#[derive(Clone, Copy)]
pub enum Target {
    /// At most one part in so many.
    OneIn(u32),
    /// At most so many times.
    Times(f64),
}

impl Target {
    /// The ratio of `ours` to `theirs`, written as the target is where that reads well.
    pub fn ratio(self, ours: f64, theirs: f64) -> String {
        match self {
            // Noise can take an added cost below zero, where a ratio means nothing.
            _ if theirs <= 0.0 => "no ratio".to_owned(),
            _ if ours <= 0.0 => "0".to_owned(),
            Target::OneIn(_) if ours < theirs => format!("1/{}", number(theirs / ours)),
            _ => format!("{:.3}×", ours / theirs),
        }
    }

    /// The ratio, and "met" or "missed".
    pub fn verdict(self, ours: f64, theirs: f64) -> String {
        let limit = match self {
            Target::OneIn(parts) => theirs / f64::from(parts),
            Target::Times(factor) => theirs * factor,
        };
        format!("{}, {}", self.ratio(ours, theirs), outcome(ours <= limit))
    }
}

/// The verdict on a figure that has a fixed limit.
pub fn at_most(figure: f64, limit: f64) -> String {
    format!("≤ {limit}: {}", outcome(figure <= limit))
}

pub fn outcome(is_met: bool) -> &'static str {
    if is_met { "met" } else { "**missed**" }
}

impl fmt::Display for Target {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Target::OneIn(parts) => write!(out, "≤ 1/{parts}"),
            Target::Times(factor) => write!(out, "≤ {factor}×"),
        }
    }
}
