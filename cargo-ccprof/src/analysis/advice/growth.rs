//! Memory that only grows: a centre whose live bytes never fell, and had not levelled off.

use std::collections::BTreeSet;

use super::{Cost, Evidence, Finding, Measure};
use crate::analysis::CallTree;
use crate::profile::{FrameId, Profile, StackId};

/// In percent.
const LEAST_SHARE: f64 = 5.0;
/// A shorter run is all start-up.
const SHORTEST_RUN_NS: u64 = 100_000_000;
const LEAST_RISES: usize = 4;

/// A centre's live bytes at one census.
#[derive(Clone, Copy)]
struct Point {
    time_ns: u64,
    bytes: u64,
}

pub fn findings<'p>(tree: &CallTree<'p>) -> Vec<Finding<'p>> {
    let (profile, peak) = (tree.profile, tree.profile.heap.peak());
    let frame_of = |stack: StackId| profile.stacks[stack.index()].frame;
    let cost = |amount: u64| Cost {
        measure: Measure::PeakHeap,
        amount: amount.min(peak),
        whole: peak,
    };
    let censuses = &profile.heap.timeline.censuses;
    let bands = || censuses.iter().flat_map(|census| &census.stacks);
    let holders = BTreeSet::from_iter(bands().map(|&(stack, _)| frame_of(stack)));

    let finding = |frame: FrameId| {
        let (bytes, evidence) = steady_growth(&history(profile, frame))?;
        let own = bands().filter(|(stack, _)| frame_of(*stack) == frame);
        Some(Finding {
            stack: own.max_by_key(|(_, bytes)| bytes).map(|&(stack, _)| stack),
            ..Finding::of_blocks(
                profile,
                &profile.frames[frame.index()],
                evidence,
                cost(bytes),
            )
        })
    };
    (holders.into_iter().filter_map(finding))
        .filter(|finding| finding.cost.weight() >= LEAST_SHARE)
        .collect()
}

fn history(profile: &Profile, frame: FrameId) -> Vec<Point> {
    let own_bytes = |bands: &[(StackId, u64)]| {
        (bands.iter())
            .filter(|(stack, _)| profile.stacks[stack.index()].frame == frame)
            .fold(0u64, |sum, &(_, bytes)| sum.saturating_add(bytes))
    };
    (profile.heap.timeline.censuses.iter())
        .map(|census| Point {
            time_ns: census.time_ns,
            bytes: own_bytes(&census.stacks),
        })
        .collect()
}

/// The bytes gained, if they were gained all through the run.
fn steady_growth(points: &[Point]) -> Option<(u64, Evidence<'static>)> {
    let (first, end) = (*points.first()?, *points.last()?);
    let most = points.iter().map(|point| point.bytes).max()?;
    let gain = most - first.bytes;
    // Blocks come and go around the trend.
    let slack = gain / 10;
    // A program may free everything on its way out, which can take a while.
    let last_high = points.iter().rposition(|it| it.bytes >= most - slack)?;
    let (points, top) = (&points[..=last_high], points[last_high]);
    if end.time_ns < SHORTEST_RUN_NS || top.time_ns < end.time_ns / 4 * 3 {
        return None;
    }

    let (mut highest, mut rises) = (first.bytes, Vec::new());
    for point in points {
        if highest.saturating_sub(point.bytes) > slack {
            return None;
        }
        if point.bytes > highest {
            highest = point.bytes;
            rises.push(point.time_ns);
        }
    }
    // A vector that doubles rests twice as long each time.
    let longest_rest_ns = rises.windows(2).map(|pair| pair[1] - pair[0]).max()?;
    let allowed_rest_ns = (longest_rest_ns.saturating_mul(3)).max(top.time_ns / 10);
    let is_still_rising = top.time_ns - rises.last()? <= allowed_rest_ns;
    let halfway = points[points.partition_point(|it| it.time_ns < top.time_ns / 2)];
    let grew_in_both_halves = rises[0] < halfway.time_ns && most - halfway.bytes >= gain / 4;

    let evidence = Evidence::OnlyGrows {
        first_bytes: first.bytes,
        last_bytes: most,
        over_ns: top.time_ns - first.time_ns,
        rises: rises.len() as u64,
        is_held_at_the_end: end.bytes >= most - slack,
    };
    (rises.len() >= LEAST_RISES && is_still_rising && grew_in_both_halves)
        .then_some((gain, evidence))
}
