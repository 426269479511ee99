//! How far sampled time can be believed.

use std::cmp::Reverse;

use super::{CallTree, Centre, Metric};
use crate::profile::{Frame, FrameKind, Profile};

/// With fewer, a share can be ten points out.
pub const ENOUGH_TICKS: u64 = 100;

/// Standard deviations in a 95% interval.
const Z: f64 = 1.96;

/// By how many percentage points the true share may differ from `ticks` out of `total`.
///
/// This is the longer arm of Wilson's 95% interval which, unlike the usual formula, does not
/// claim certainty about a centre that got no tick, or all of a few.
pub fn margin(ticks: u64, total: u64) -> f64 {
    let n = total.max(1) as f64;
    let share = ticks as f64 / n;
    let scale = 1.0 + Z * Z / n;
    let middle = (share + Z * Z / (2.0 * n)) / scale;
    let half_width = Z * (share * (1.0 - share) / n + Z * Z / (4.0 * n * n)).sqrt() / scale;
    100.0 * (half_width + (middle - share).abs())
}

/// About what the profiler adds to each entry.
pub fn entry_overhead_ns(profile: &Profile) -> u64 {
    if profile.latencies.is_empty() { 1 } else { 25 }
}

/// A centre whose calls are so short that the profiler accounts for a tenth of their time or more.
pub struct Distorted<'p> {
    pub frame: &'p Frame,
    pub entries: u64,
    /// An upper bound on the CPU time of a call, callees included.
    pub call_ns: u64,
}

/// The most entered first.
///
/// The overhead is held against the longest time that the ticks allow, so that a centre is not
/// flagged merely because few ticks happened to fall on it.
pub fn distorted<'p>(tree: &CallTree, centres: &[Centre<'p>]) -> Vec<Distorted<'p>> {
    /// Less than this is lost in the noise of any run.
    const NOTICEABLE_NS: f64 = 100_000.0;

    let overhead_ns = entry_overhead_ns(tree.profile) as f64;
    let mut flagged: Vec<Distorted> = (centres.iter())
        .filter(|centre| centre.frame.kind == FrameKind::Centre)
        .filter_map(|centre| {
            let entries = centre.individual.entries;
            let added_ns = entries as f64 * overhead_ns;
            let longest_ns = longest_plausible_ns(tree, centre)?;
            (added_ns >= NOTICEABLE_NS && added_ns * 10.0 >= longest_ns).then(|| Distorted {
                frame: centre.frame,
                entries,
                call_ns: (longest_ns / entries as f64).max(overhead_ns).ceil() as u64,
            })
        })
        .collect();
    flagged.sort_by_key(|centre| (Reverse(centre.entries), &centre.frame.name));
    flagged
}

fn longest_plausible_ns(tree: &CallTree, centre: &Centre) -> Option<f64> {
    let clocks_ns = tree.profile.run.cpu_ns;
    let Some(tick_ns) = tree.tick_ns(Metric::Cpu) else {
        return (clocks_ns > 0).then_some(clocks_ns as f64);
    };
    // The upper end of the score interval for a Poisson count.
    let ticks = centre.inherited.ticks as f64;
    let missed_ticks = Z * Z / 2.0 + Z * (ticks + Z * Z / 4.0).sqrt();
    Some(centre.inherited.cpu_ns as f64 + missed_ticks * tick_ns as f64)
}
