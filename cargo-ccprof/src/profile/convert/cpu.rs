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

/// Fills in `cpu_ns`. Gives a note if many ticks never reached the recorder.
pub fn share_out(
    clocks: &BTreeMap<ThreadId, ThreadClock>,
    costs: &mut BTreeMap<(StackId, ThreadId), Costs>,
) -> Option<String> {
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
    let all: u128 = clocks
        .keys()
        .map(|thread| u128::from(ticks_of(thread)))
        .sum();
    if all == 0 {
        return None;
    }

    let mut all_missed = 0;
    for (thread, clock) in clocks {
        let root = costs.entry((StackId::ROOT, *thread)).or_default();
        let missed = ticks_of(thread) - received.get(thread).unwrap_or(&0);
        root.ticks += missed;
        root.cpu_ns = clock.cpu_ns;
        all_missed += u128::from(missed);
    }
    for ((_, thread), costs) in costs.iter_mut() {
        // Threads on which no tick fell keep all their time at the root.
        if let Some(share) = (u128::from(clocks[thread].cpu_ns) * u128::from(costs.ticks))
            .checked_div(ticks_of(thread).into())
        {
            costs.cpu_ns = share as u64;
        }
    }
    (all_missed >= 5 && all_missed * 20 > all).then(|| {
        format!(
            "{all_missed} of {all} CPU ticks are charged to MAIN because their signal did not arrive: \
             the program blocks SIGURG or handles it itself."
        )
    })
}
