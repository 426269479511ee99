//! Memory that is held in vain: void, drag and lag.

use super::{Cost, Evidence, Finding, Measure, Place};
use crate::analysis::{CallTree, Centre, Metric, last_uses};
use crate::profile::{Census, portion};

/// With fewer, a state's share is luck.
const ENOUGH_CENSUSES: u64 = 10;

/// Each state's least share, in percent. Any block lags while it is filled, so that takes more.
const LEAST_SHARES: [(Metric, f64); 3] = [
    (Metric::Void, 5.0),
    (Metric::Drag, 5.0),
    (Metric::Lag, 15.0),
];

pub fn findings<'p>(tree: &CallTree<'p>, centres: &[Centre<'p>]) -> Vec<Finding<'p>> {
    let timeline = &tree.profile.heap.timeline;
    if timeline.censuses_taken < ENOUGH_CENSUSES {
        return Vec::new();
    }
    let whole = mean_bytes(&timeline.censuses);
    let mut findings = Vec::new();
    for (state, least_share) in LEAST_SHARES {
        for centre in centres.iter().filter(|_| tree.has_data(state)) {
            let cost = Cost {
                measure: Measure::MeanHeap,
                amount: portion(whole, state.of(&centre.individual), tree.byte_time()),
                whole,
            };
            if cost.weight() >= least_share {
                findings.push(finding(tree, centre, state, cost));
            }
        }
    }
    findings
}

fn finding<'p>(tree: &CallTree<'p>, centre: &Centre<'p>, state: Metric, cost: Cost) -> Finding<'p> {
    let profile = tree.profile;
    let stack = (profile.stack_ids())
        .filter(|stack| profile.stacks[stack.index()].frame == centre.id)
        .max_by_key(|&stack| state.of(tree.individual(stack)));
    let last_use = stack
        .filter(|_| state == Metric::Drag)
        .and_then(|stack| last_uses(&profile.heap, stack).first().copied());
    let byte_ms = state.of(&centre.individual);
    let evidence = match state {
        Metric::Void => Evidence::Void { byte_ms },
        Metric::Lag => Evidence::Lag { byte_ms },
        _ => Evidence::Drag {
            byte_ms,
            last_read: last_use.map(|last| (last.reader, last.drag)),
        },
    };
    let read = last_use
        .and_then(|last| last.location)
        .and_then(|location| Place::of(profile.locations[location.index()].inlined.first()?));
    let finding = Finding::of_blocks(profile, centre.frame, evidence, cost);
    Finding {
        stack,
        place: read.or(finding.place),
        ..finding
    }
}

/// Each census stands for the time since the one before.
fn mean_bytes(censuses: &[Census]) -> u64 {
    let (mut byte_ns, mut end_ns) = (0, 0);
    for census in censuses {
        byte_ns += u128::from(census.live) * u128::from(census.time_ns - end_ns);
        end_ns = census.time_ns;
    }
    (byte_ns / u128::from(end_ns.max(1))) as u64
}
