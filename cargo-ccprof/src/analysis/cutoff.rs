//! Choosing the rows that are worth showing.

use std::cmp::Reverse;

use super::{CallTree, Metric};
use crate::profile::Costs;

#[derive(Clone, Copy, Debug)]
pub enum Cutoff {
    /// Keep the rows with at least this share.
    Percent(f64),
    /// Keep this many rows, those with the largest shares.
    Rows(usize),
}

impl Cutoff {
    /// Which rows to keep, given their shares in percent. Of equal rows the earlier is kept, so a
    /// stack is never kept without its parent.
    pub fn keep(self, shares: &[f64]) -> Vec<bool> {
        match self {
            Cutoff::Percent(least) => shares.iter().map(|&share| share >= least).collect(),
            Cutoff::Rows(count) if count >= shares.len() => vec![true; shares.len()],
            Cutoff::Rows(count) => {
                let mut rows: Vec<usize> = (0..shares.len()).collect();
                rows.select_nth_unstable_by(count, |&a, &b| {
                    shares[b].total_cmp(&shares[a]).then(a.cmp(&b))
                });
                let mut kept = vec![false; shares.len()];
                rows[..count].iter().for_each(|&row| kept[row] = true);
                kept
            }
        }
    }

    /// The rows that are kept and those that are not, each in the order given.
    pub fn split<T>(self, rows: &[T], share: impl Fn(&T) -> f64) -> (Vec<&T>, Vec<&T>) {
        let kept = self.keep(&rows.iter().map(share).collect::<Vec<_>>());
        let side = |wanted| {
            let rows = rows.iter().zip(&kept);
            rows.filter(|&(_, &kept)| kept == wanted)
                .map(|(row, _)| row)
                .collect()
        };
        (side(true), side(false))
    }
}

/// Nothing is 0% of nothing.
pub fn percent(part: u64, whole: u64) -> f64 {
    100.0 * part as f64 / whole.max(1) as f64
}

impl CallTree<'_> {
    /// The largest share of the profile, in percent, that `costs` has in any of the metrics.
    pub fn largest_share(&self, costs: &Costs, metrics: &[Metric]) -> f64 {
        (metrics.iter())
            .filter(|metric| metric.is_measured(&self.profile.run))
            .map(|metric| percent(metric.of(costs), metric.of(self.total())))
            .fold(0.0, f64::max)
    }
}

/// A sort key that puts the dearest first: by CPU time, then by the exact metrics.
pub fn dearest_first(costs: &Costs) -> Reverse<[u64; 4]> {
    Reverse(Metric::RANKING.map(|metric| metric.of(costs)))
}
