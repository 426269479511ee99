//! What a program did between two moments, from a profile of each.
//!
//! Counts are differences, and exact. A figure that is not a sum, such as a maximum, is that of the
//! interval where the two profiles show it, and otherwise a true bound.

mod activity;
mod heap;
mod sites;
#[cfg(test)]
mod tests;

use std::hash::Hash;

use foldhash::HashMap;

use crate::profile::*;

pub use activity::*;
pub use heap::has_own_peak;

/// `earlier` and `later` are of the same run, `length_ns` apart.
pub fn since(earlier: &Profile, mut later: Profile, length_ns: u64) -> Profile {
    let ids = Ids::new(earlier, &later);
    later.run.cpu_ns = later.run.cpu_ns.saturating_sub(earlier.run.cpu_ns);
    subtract_samples(&mut later, earlier, &ids);
    subtract_records(&mut later, earlier, &ids);
    subtract_back_edges(&mut later, earlier, &ids);
    subtract_latencies(&mut later, earlier, &ids);
    heap::subtract(&mut later.heap, &earlier.heap, &ids, length_ns);
    sites::subtract(&mut later.sites, &earlier.sites);
    later.without_unused()
}

/// For each id of the earlier profile, that of the same thing in the later.
struct Ids {
    frames: Vec<Option<u32>>,
    stacks: Vec<Option<u32>>,
    threads: Vec<Option<u32>>,
    locations: Vec<Option<u32>>,
}

fn positions<K: Hash + Eq>(keys: impl Iterator<Item = K>) -> HashMap<K, u32> {
    keys.zip(0..).collect()
}

fn matched<'t, T, K: Hash + Eq>(
    earlier: &'t [T],
    later: &'t [T],
    key: impl Fn(&'t T) -> K,
) -> Vec<Option<u32>> {
    let positions = positions(later.iter().map(&key));
    let position = |row| positions.get(&key(row)).copied();
    earlier.iter().map(position).collect()
}

impl Ids {
    fn new(earlier: &Profile, later: &Profile) -> Self {
        let mut ids = Self {
            frames: matched(&earlier.frames, &later.frames, |frame| &frame.name),
            stacks: vec![Some(StackId::ROOT.0)],
            threads: matched(&earlier.threads, &later.threads, |name| name),
            locations: matched(&earlier.locations, &later.locations, |place| place),
        };
        let stacks = positions(later.stacks.iter().map(|it| (it.parent, it.frame)));
        for stack in earlier.stacks.iter().skip(1) {
            let parent = stack.parent.and_then(|parent| ids.stack(parent));
            let frame = ids.frame(stack.frame);
            let found = frame.and_then(|frame| stacks.get(&(parent, frame)));
            ids.stacks.push(found.copied());
        }
        ids
    }

    fn frame(&self, frame: FrameId) -> Option<FrameId> {
        self.frames[frame.index()].map(FrameId)
    }

    fn stack(&self, stack: StackId) -> Option<StackId> {
        self.stacks[stack.index()].map(StackId)
    }

    fn thread(&self, thread: ThreadId) -> Option<ThreadId> {
        self.threads[thread.index()].map(ThreadId)
    }

    fn location(&self, location: Option<LocationId>) -> Option<LocationId> {
        self.locations[location?.index()].map(LocationId)
    }
}

fn lessen(figure: &mut u64, amount: u64) {
    *figure = figure.saturating_sub(amount);
}

/// Earlier counts by key, which are taken from the later ones. Several rows may share a key.
struct Debts<K>(HashMap<K, u64>);

impl<K: Hash + Eq> Debts<K> {
    fn new(counts: impl Iterator<Item = (K, u64)>) -> Self {
        let mut debts = HashMap::<K, u64>::default();
        for (key, count) in counts {
            let debt = debts.entry(key).or_default();
            *debt = debt.saturating_add(count);
        }
        Self(debts)
    }

    /// Says whether any of `count` is left.
    fn take_from(&mut self, key: K, count: &mut u64) -> bool {
        if let Some(debt) = self.0.get_mut(&key) {
            let taken = (*debt).min(*count);
            *debt -= taken;
            *count -= taken;
        }
        *count > 0
    }
}

fn subtract_samples(later: &mut Profile, earlier: &Profile, ids: &Ids) {
    // A callee's code becomes a centre's once that centre has been entered.
    let lasting = |category| match category {
        Category::Callee => Category::Own,
        other => other,
    };
    let mut debts = Debts::new(earlier.samples.iter().filter_map(|it| {
        let (stack, thread) = (ids.stack(it.stack)?, ids.thread(it.thread)?);
        let key = (
            stack,
            thread,
            lasting(it.category),
            ids.location(it.location),
        );
        Some((key, it.ticks))
    }));
    later.samples.retain_mut(|it| {
        let key = (it.stack, it.thread, lasting(it.category), it.location);
        debts.take_from(key, &mut it.ticks)
    });
}

/// The samples are already those of the interval.
fn subtract_records(later: &mut Profile, earlier: &Profile, ids: &Ids) {
    let rows = positions(later.records.iter().map(|it| (it.stack, it.thread)));
    let mut clocks_ns = vec![0; later.threads.len()];
    for record in &mut later.records {
        clocks_ns[record.thread.index()] += std::mem::take(&mut record.costs.cpu_ns);
        record.costs.ticks = 0;
    }
    for record in &earlier.records {
        let Some(thread) = ids.thread(record.thread) else {
            continue;
        };
        lessen(&mut clocks_ns[thread.index()], record.costs.cpu_ns);
        if let Some(&row) = (ids.stack(record.stack)).and_then(|it| rows.get(&(it, thread))) {
            subtract_counts(&mut later.records[row as usize].costs, &record.costs);
        }
    }

    let mut thread_ticks = vec![0; later.threads.len()];
    for sample in &later.samples {
        if let Some(&row) = rows.get(&(sample.stack, sample.thread)) {
            later.records[row as usize].costs.ticks += sample.ticks;
            thread_ticks[sample.thread.index()] += sample.ticks;
        }
    }
    // Each profile shared its threads' clocks out by all their ticks, so the difference of a
    // stack's two times would charge it for time in which it never ran.
    for Record { thread, costs, .. } in &mut later.records {
        let (clock_ns, ticks) = (clocks_ns[thread.index()], thread_ticks[thread.index()]);
        costs.cpu_ns = portion(clock_ns, costs.ticks, ticks);
    }
    later.records.retain(|record| !record.costs.is_zero());
}

fn subtract_counts(costs: &mut Costs, earlier: &Costs) {
    lessen(&mut costs.entries, earlier.entries);
    lessen(&mut costs.allocs, earlier.allocs);
    lessen(&mut costs.bytes, earlier.bytes);
    lessen(&mut costs.words, earlier.words);
    lessen(&mut costs.wall_ns, earlier.wall_ns);
    lessen(&mut costs.wall_ticks, earlier.wall_ticks);
    lessen(&mut costs.blocked_ns, earlier.blocked_ns);
    lessen(&mut costs.suspended_ns, earlier.suspended_ns);
    costs.blocked_ns = costs.blocked_ns.min(costs.wall_ns);
}

fn subtract_back_edges(later: &mut Profile, earlier: &Profile, ids: &Ids) {
    let mut debts = Debts::new(earlier.back_edges.iter().filter_map(|it| {
        let key = (
            ids.stack(it.from)?,
            ids.stack(it.to)?,
            ids.thread(it.thread)?,
        );
        Some((key, it.count))
    }));
    (later.back_edges).retain_mut(|it| debts.take_from((it.from, it.to, it.thread), &mut it.count));
}

fn subtract_latencies(later: &mut Profile, earlier: &Profile, ids: &Ids) {
    let key = |it: &Latency| Some((ids.frame(it.frame)?, ids.thread(it.thread)?));
    let by_key: HashMap<_, _> = earlier.latencies.iter().map(|it| (key(it), it)).collect();
    for latency in &mut later.latencies {
        let Some(before) = by_key.get(&Some((latency.frame, latency.thread))) else {
            continue;
        };
        let mut debts = Debts::new(before.buckets.iter().copied());
        (latency.buckets).retain_mut(|(ns, calls)| debts.take_from(*ns, calls));
        lessen(&mut latency.total_ns, before.total_ns);
        if latency.max_ns <= before.max_ns {
            // The longest call came before, so this one is known as well as a percentile is.
            let longest_ns = latency.buckets.last().map_or(0, |&(ns, _)| ns);
            latency.max_ns = latency.max_ns.min(longest_ns);
        }
    }
    (later.latencies).retain(|latency| !latency.buckets.is_empty());
}
