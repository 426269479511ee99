//! Threads, apart.

use std::collections::BTreeMap;

use super::dearest_first;
use crate::profile::{
    BackEdge, Costs, FrameId, Latency, Profile, Record, Sample, Stack, StackId, ThreadId,
};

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
    const ONLY: ThreadId = ThreadId(0);
    let records = || profile.records.iter().filter(|r| r.thread == thread);
    let back_edges = || profile.back_edges.iter().filter(|e| e.thread == thread);
    let samples = || profile.samples.iter().filter(|s| s.thread == thread);
    let latencies = profile.latencies.iter().filter(|l| l.thread == thread);

    let reached = (records().map(|record| record.stack))
        .chain(back_edges().map(|edge| edge.from))
        .chain(samples().map(|sample| sample.stack));
    let (stacks, new_ids) = stacks_leading_to(profile, reached);
    let renumber = |stack: StackId| new_ids[stack.index()];

    let mut run = profile.run.clone();
    // The clocks are known only for all threads together.
    run.cpu_ns = records().map(|record| record.costs.cpu_ns).sum();
    Profile {
        run,
        frames: profile.frames.clone(),
        stacks,
        threads: vec![profile.threads[thread.index()].clone()],
        records: records()
            .map(|&record| Record {
                stack: renumber(record.stack),
                thread: ONLY,
                ..record
            })
            .collect(),
        back_edges: back_edges()
            .map(|&edge| BackEdge {
                from: renumber(edge.from),
                to: renumber(edge.to),
                thread: ONLY,
                ..edge
            })
            .collect(),
        samples: samples()
            .map(|&sample| Sample {
                stack: renumber(sample.stack),
                thread: ONLY,
                ..sample
            })
            .collect(),
        locations: profile.locations.clone(),
        latencies: latencies
            .map(|latency| Latency {
                thread: ONLY,
                ..latency.clone()
            })
            .collect(),
    }
}

/// A table of the given stacks and their ancestors, and the id that each old stack has in it.
fn stacks_leading_to(
    profile: &Profile,
    reached: impl Iterator<Item = StackId>,
) -> (Vec<Stack>, Vec<StackId>) {
    let mut kept = vec![false; profile.stacks.len()];
    for stack in reached.chain([StackId::ROOT]) {
        kept[stack.index()] = true;
    }
    for stack in profile.stack_ids().rev() {
        if let Some(parent) = profile.parent(stack) {
            kept[parent.index()] |= kept[stack.index()];
        }
    }

    let mut stacks = Vec::new();
    let mut new_ids = vec![StackId::ROOT; profile.stacks.len()];
    for old in profile.stack_ids().filter(|stack| kept[stack.index()]) {
        new_ids[old.index()] = StackId(stacks.len() as u32);
        stacks.push(Stack {
            parent: profile.parent(old).map(|parent| new_ids[parent.index()]),
            frame: profile.stacks[old.index()].frame,
        });
    }
    (stacks, new_ids)
}
