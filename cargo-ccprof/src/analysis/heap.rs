//! The heap over time, as a chart shows it, and what was wasted.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use super::{CallTree, Metric};
use crate::profile::{Census, Costs, Heap, LastUse, StackId};

/// The censuses with the true peak among them, which may have fallen between two.
pub fn censuses_with_peak(heap: &Heap) -> Vec<Census> {
    let (mut censuses, time_ns) = (heap.timeline.censuses.clone(), heap.timeline.peak_ns);
    // Its time is that of the clock's last step before it.
    let after = censuses
        .partition_point(|census| census.time_ns <= time_ns)
        .min(censuses.len().saturating_sub(1));
    let neighbours = || censuses[after.saturating_sub(1)..].iter().take(2);
    let peak = Census {
        time_ns,
        live: heap.peak(),
        highest: heap.peak(),
        resident: neighbours()
            .map(|census| census.resident)
            .max()
            .unwrap_or(0),
        stacks: heap
            .stacks
            .iter()
            .map(|held| (held.stack, held.held.peak))
            .filter(|&(_, bytes)| bytes > 0)
            .collect(),
        ..Census::default()
    };
    censuses.insert(after, peak);
    censuses
}

/// The longest time between two censuses, if it is far longer than their schedule allows.
pub fn longest_gap(censuses: &[Census]) -> Option<Range<u64>> {
    const LEAST_NS: u64 = 50_000_000;
    // A hundredth of the time so far is usual.
    let least_ns = (censuses.last()?.time_ns / 20).max(LEAST_NS);
    let waits = censuses
        .windows(2)
        .map(|pair| pair[0].time_ns..pair[1].time_ns);
    let length = |wait: &Range<u64>| wait.end.saturating_sub(wait.start);
    waits
        .max_by_key(length)
        .filter(|wait| length(wait) > least_ns)
}

/// At most `count` censuses: of those in each equal part of the run, the one with the most live bytes.
pub fn thinned(censuses: &[Census], count: u64) -> Vec<Census> {
    let part_ns = censuses.last().map_or(0, |last| last.time_ns) / count + 1;
    let Some((last, earlier)) = censuses.split_last() else {
        return Vec::new();
    };
    let parts = earlier.chunk_by(|a, b| a.time_ns / part_ns == b.time_ns / part_ns);
    let largest = parts.filter_map(|part| {
        let highest = part.iter().map(|census| census.highest).max()?;
        Some(Census {
            highest,
            ..part.iter().max_by_key(|census| census.live)?.clone()
        })
    });
    largest.chain([last.clone()]).collect()
}

/// The `count` stacks that ever held the most, in the order in which they first held anything, so
/// that old memory lies at the bottom of a chart.
pub fn leading_stacks(censuses: &[Census], count: usize) -> Vec<StackId> {
    let mut seen = BTreeMap::new();
    for (index, census) in censuses.iter().enumerate() {
        for &(stack, bytes) in &census.stacks {
            let (most, _) = seen.entry(stack).or_insert((0, index));
            *most = bytes.max(*most);
        }
    }
    let mut stacks = Vec::from_iter(seen);
    stacks.sort_by_key(|&(_, (most, _))| Reverse(most));
    let visible = stacks.first().map_or(0, |&(_, (most, _))| most / 200);
    stacks.retain(|&(_, (most, _))| most > visible);
    stacks.truncate(count);
    stacks.sort_by_key(|&(_, (_, first))| first);
    stacks.into_iter().map(|(stack, _)| stack).collect()
}

impl CallTree<'_> {
    /// Lag, drag and void together, as far as they are known, in byte-milliseconds.
    pub fn waste(&self, costs: &Costs) -> u64 {
        let known = Metric::WASTE
            .into_iter()
            .filter(|metric| metric.is_measured(&self.profile.run));
        known.fold(0, |sum, metric| sum.saturating_add(metric.of(costs)))
    }

    /// The byte-milliseconds of all blocks.
    pub fn byte_time(&self) -> u64 {
        self.total()
            .held
            .states
            .to_array()
            .into_iter()
            .fold(0, u64::saturating_add)
    }
}

/// Where a stack's dragging blocks were last read, the dearest first.
pub fn last_uses(heap: &Heap, stack: StackId) -> Vec<&LastUse> {
    let mut uses = Vec::from_iter(heap.last_uses.iter().filter(|last| last.stack == stack));
    uses.sort_by_key(|last| Reverse(last.drag));
    uses
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_wait_that_is_long_for_its_run_is_a_gap() {
        const MS: u64 = 1_000_000;
        let gap = |times: &[u64]| {
            let census = |ms: &u64| Census {
                time_ns: ms * MS,
                ..Census::default()
            };
            longest_gap(&Vec::from_iter(times.iter().map(census)))
        };
        assert_eq!(gap(&[2, 30, 94, 316, 320]), Some(94 * MS..316 * MS));
        assert_eq!(gap(&[2, 30, 32]), None);
        assert_eq!(gap(&[60_000, 60_600, 61_206]), None);
    }
}
