//! `--fail-above`.

use super::{Change, Difference, Pair, Verdict};
use crate::analysis::percent;
use crate::profile::StackId;

#[derive(Clone, Copy, Debug)]
pub struct Gate {
    /// The most that the total, or a stack's individual cost, may grow.
    pub limit_percent: f64,
    /// A stack with less than this share of the new total may grow as it likes.
    pub negligible_percent: f64,
}

/// What grew too much in one metric.
pub struct Breach {
    pub total: bool,
    pub stacks: Vec<Change<StackId>>,
}

impl Gate {
    /// `None` if the metric passes.
    pub fn breach(self, difference: &Difference) -> Option<Breach> {
        let is_too_much = |amounts: Pair| amounts.growth_percent() > self.limit_percent;
        let total =
            difference.total_verdict() == Some(Verdict::Grew) && is_too_much(difference.total);
        let mut stacks = difference.stacks();
        stacks.retain(|Change { amounts, .. }| {
            is_too_much(*amounts)
                && percent(amounts.new, difference.total.new) >= self.negligible_percent
        });
        (total || !stacks.is_empty()).then_some(Breach { total, stacks })
    }
}
