//! Threads, apart.

use std::collections::BTreeMap;

use super::dearest_first;
use crate::profile::{Costs, FrameId, Profile, Record, ThreadId};

/// Each thread's name and records, in order of name.
pub fn records_by_thread(profile: &Profile) -> Vec<(&str, Vec<&Record>)> {
    let mut threads: Vec<(&str, Vec<&Record>)> = profile
        .threads
        .iter()
        .map(|name| (name.as_str(), Vec::new()))
        .collect();
    for record in &profile.records {
        threads[record.thread.index()].1.push(record);
    }
    threads.sort_by_key(|&(name, _)| name);
    threads
}

/// The threads of one name.
pub struct Thread<'p> {
    pub name: &'p str,
    pub total: Costs,
    /// Individual costs by the name of the centre, the dearest first.
    pub centres: Vec<(&'p str, Costs)>,
}

/// The dearest first.
pub fn threads(profile: &Profile) -> Vec<Thread<'_>> {
    let mut threads: Vec<Thread> = records_by_thread(profile)
        .into_iter()
        .map(|(name, records)| {
            let mut by_frame: BTreeMap<FrameId, Costs> = BTreeMap::new();
            for record in &records {
                let frame = profile.stacks[record.stack.index()].frame;
                *by_frame.entry(frame).or_default() += record.costs;
            }
            let mut centres: Vec<(&str, Costs)> = (by_frame.into_iter())
                .filter(|(_, costs)| !costs.is_zero())
                .map(|(frame, costs)| (profile.frames[frame.index()].name.as_str(), costs))
                .collect();
            centres.sort_by_key(|(name, costs)| (dearest_first(costs), *name));
            let total = centres.iter().map(|&(_, costs)| costs).sum();
            Thread {
                name,
                total,
                centres,
            }
        })
        .collect();
    threads.sort_by_key(|thread| dearest_first(&thread.total));
    threads
}

/// The profile that one thread would have made alone, without the stacks that it never reached.
pub fn only_thread(profile: &Profile, thread: ThreadId) -> Profile {
    let mut part = profile.clone();
    part.records.retain(|record| record.thread == thread);
    part.back_edges.retain(|edge| edge.thread == thread);
    part.samples.retain(|sample| sample.thread == thread);
    part.latencies.retain(|latency| latency.thread == thread);
    // A block is not one thread's.
    (part.heap, part.run.heap) = Default::default();
    // The clocks are known only for all threads together.
    part.run.cpu_ns = part.records.iter().map(|record| record.costs.cpu_ns).sum();
    part.without_unused()
}
