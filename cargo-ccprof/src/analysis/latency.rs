//! Percentiles of the duration of calls.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::profile::{FrameId, Latency, Profile};

/// The calls of one centre, on all threads.
#[derive(Debug, PartialEq)]
pub struct Durations {
    pub frame: FrameId,
    pub count: u64,
    pub total_ns: u64,
    pub mean_ns: u64,
    pub p50_ns: u64,
    pub p95_ns: u64,
    pub p99_ns: u64,
    pub max_ns: u64,
    /// The middle of each occupied bucket, ascending, and its number of calls.
    pub buckets: Vec<(u64, u64)>,
}

/// Every centre that finished a call, by descending total duration.
pub fn durations(profile: &Profile) -> Vec<Durations> {
    let mut by_frame: BTreeMap<FrameId, Vec<&Latency>> = BTreeMap::new();
    for latency in &profile.latencies {
        by_frame.entry(latency.frame).or_default().push(latency);
    }
    let mut centres: Vec<Durations> = by_frame
        .into_iter()
        .filter_map(|(frame, threads)| merge(frame, &threads))
        .collect();
    centres.sort_by_key(|d| (Reverse(d.total_ns), &profile.frames[d.frame.index()].name));
    centres
}

fn merge(frame: FrameId, threads: &[&Latency]) -> Option<Durations> {
    let mut buckets: BTreeMap<u64, u64> = BTreeMap::new();
    for &(middle_ns, calls) in threads.iter().flat_map(|thread| &thread.buckets) {
        *buckets.entry(middle_ns).or_default() += calls;
    }
    let count: u64 = buckets.values().sum();
    let total_ns = threads
        .iter()
        .map(|t| t.total_ns)
        .fold(0, u64::saturating_add);
    let max_ns = threads.iter().map(|thread| thread.max_ns).max()?;

    // The nearest rank. The middle of the last bucket may lie beyond the longest call.
    let percentile = |percent: u128| {
        let rank = (u128::from(count) * percent).div_ceil(100);
        let mut seen = 0;
        let bucket = buckets.iter().find(|&(_, &calls)| {
            seen += u128::from(calls);
            seen >= rank
        });
        bucket.map_or(max_ns, |(&middle_ns, _)| middle_ns.min(max_ns))
    };
    Some(Durations {
        frame,
        count,
        total_ns,
        mean_ns: total_ns.checked_div(count)?,
        p50_ns: percentile(50),
        p95_ns: percentile(95),
        p99_ns: percentile(99),
        max_ns,
        buckets: buckets.into_iter().collect(),
    })
}
