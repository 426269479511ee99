//! Turns ticks into time: the exact CPU time of the threads of each name is shared among their
//! stacks by ticks. So totals are right however short the threads, or the runs, were.

use std::collections::BTreeMap;

use crate::profile::{Costs, StackId, ThreadId};

#[derive(Default)]
pub struct ThreadClock {
    pub cpu_ns: u64,
    /// The ticks that the kernel counted.
    pub due_ticks: u64,
}

/// Fills in `cpu_ns`. Ticks that never reached the recorder go to the root.
pub fn share_out(
    clocks: &BTreeMap<ThreadId, ThreadClock>,
    costs: &mut BTreeMap<(StackId, ThreadId), Costs>,
) {
    let mut received: BTreeMap<ThreadId, u64> = BTreeMap::new();
    for (&(_, thread), costs) in costs.iter() {
        let ticks = received.entry(thread).or_default();
        *ticks = ticks.saturating_add(costs.ticks);
    }
    let ticks_of = |thread| {
        received
            .get(thread)
            .copied()
            .unwrap_or(0)
            .max(clocks[thread].due_ticks)
    };
    if clocks.keys().all(|thread| ticks_of(thread) == 0) {
        return;
    }

    for (thread, clock) in clocks {
        let root = costs.entry((StackId::ROOT, *thread)).or_default();
        let missed = ticks_of(thread) - received.get(thread).unwrap_or(&0);
        root.ticks += missed;
        root.cpu_ns = clock.cpu_ns;
    }
    for ((_, thread), costs) in costs.iter_mut() {
        // Threads on which no tick fell keep all their time at the root.
        if let Some(share) = (u128::from(clocks[thread].cpu_ns) * u128::from(costs.ticks))
            .checked_div(ticks_of(thread).into())
        {
            costs.cpu_ns = share as u64;
        }
    }
}
