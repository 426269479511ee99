//! How far a figure may differ between two runs of one program.
//!
//! If a stack takes the same time in both, each of its `n` ticks is as likely to be in one run as in
//! the other. By Hoeffding's inequality, the two counts then differ by more than
//! `sqrt(2 n ln(2 / p))` with a chance below `p`, however few the ticks. The chance of a false alarm
//! is shared among all the figures that a comparison tests, so that it holds for a million stacks.
//!
//! Ticks say nothing of how the machine's own speed varies. That is the drift, which is given.

use serde::Serialize;

use super::Comparison;
use crate::analysis::Metric;
use crate::profile::{Costs, Profile};

pub const DEFAULT_DRIFT_PERCENT: f64 = 10.0;

/// The chance that sampling alone makes any figure of one metric look changed.
const FALSE_ALARMS: f64 = 0.01;

/// The longest tick that Linux has, for runs in which none fell.
const LONGEST_TICK_NS: f64 = 10e6;

/// The last censuses are a hundredth of the run apart, however many came before.
const WEIGHTY_CENSUSES: u64 = 100;

/// All zero for an exact metric.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Noise {
    /// What one sample stands for, times `2 ln(2 / p)`.
    quantum: f64,
    /// A fraction of the smaller figure.
    drift: f64,
    /// An error that any figure may have.
    floor: f64,
}

impl Noise {
    /// `charged` stacks have some of the metric.
    pub(super) fn of(comparison: &Comparison, metric: Metric, charged: usize) -> Noise {
        // The total, each stack, each centre, and each subtree that differs from those.
        let tests = 1.0 + 3.0 * charged as f64;
        let strictness = 2.0 * (2.0 * tests / FALSE_ALARMS).ln();
        let drift = comparison.drift_percent / 100.0;
        let [old, new] = &comparison.totals;
        let largest = |figure: &dyn Fn(&Profile, &Costs) -> Option<u64>| {
            let larger = figure(comparison.old, old).max(figure(comparison.new, new));
            larger.map(|it| it as f64)
        };
        let per_census = |profile: &Profile, byte_time: u64| {
            byte_time.checked_div(profile.heap.timeline.censuses_taken.min(WEIGHTY_CENSUSES))
        };
        match metric {
            Metric::Entries | Metric::Allocs | Metric::Bytes | Metric::Words | Metric::Live => {
                Noise::default()
            }
            Metric::Peak => Noise {
                floor: largest(&|it, _| Some(it.heap.timeline.peak_error)).unwrap_or(0.0),
                ..Noise::default()
            },
            Metric::Cpu | Metric::Wall => {
                let tick_ns =
                    largest(&|_, total| metric.of(total).checked_div(metric.ticks(total)?));
                Noise {
                    quantum: strictness * tick_ns.unwrap_or(LONGEST_TICK_NS),
                    drift,
                    floor: 0.0,
                }
            }
            // A census is a sample too, and one may find the whole heap in another state.
            Metric::Lag | Metric::Use | Metric::Drag | Metric::Void => {
                let sample = largest(&|it, total| per_census(it, metric.of(total)));
                let whole_heap = largest(&|it, total| {
                    let states = total.held.states.to_array().into_iter();
                    per_census(it, states.fold(0, u64::saturating_add))
                });
                Noise {
                    quantum: strictness * sample.unwrap_or(0.0),
                    drift,
                    floor: whole_heap.unwrap_or(0.0),
                }
            }
        }
    }

    pub fn is_absent(self) -> bool {
        self == Noise::default()
    }

    /// The largest difference between these two figures that is not called a change.
    pub fn margin(self, old: u64, new: u64) -> f64 {
        let (old, new) = (old as f64, new as f64);
        (self.quantum * (old + new)).sqrt() + self.drift * old.min(new) + self.floor
    }

    pub fn is_exceeded(self, old: u64, new: u64) -> bool {
        old != new && old.abs_diff(new) as f64 > self.margin(old, new)
    }
}
