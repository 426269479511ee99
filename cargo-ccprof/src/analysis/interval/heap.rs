//! The heap over an interval. Live bytes are levels, so they include the blocks made before it.

use foldhash::HashMap;

use super::{Debts, Ids, lessen};
use crate::profile::*;

/// Whether the heap reached a new peak between the two, which is then that of the interval.
pub fn has_own_peak(earlier: &Heap, later: &Heap) -> bool {
    later.peak() > earlier.peak()
}

pub(super) fn subtract(later: &mut Heap, earlier: &Heap, ids: &Ids, length_ns: u64) {
    clip(&mut later.timeline, &earlier.timeline, ids, length_ns);
    if !has_own_peak(earlier, later) {
        take_peak_from_censuses(later);
    }

    let by_stack: HashMap<_, _> = (earlier.stacks.iter())
        .map(|it| (ids.stack(it.stack), it))
        .collect();
    for HeapStack { stack, held, churn } in &mut later.stacks {
        if let Some(before) = by_stack.get(&Some(*stack)) {
            held.states = states_since(before.held.states, held.states);
            subtract_churn(churn, &before.churn);
        }
    }
    (later.stacks).retain(|it| it.held != Held::default() || it.churn != Churn::default());
    subtract_last_uses(later, earlier, ids);
}

/// Leaves the censuses of the interval, with times from its start.
fn clip(timeline: &mut Timeline, earlier: &Timeline, ids: &Ids, length_ns: u64) {
    let Some(end_ns) = timeline.censuses.last().map(|last| last.time_ns) else {
        return;
    };
    // Another process may have become the largest, and it has another clock.
    let opening = (earlier.censuses.last()).filter(|_| earlier.started_ns == timeline.started_ns);
    let start_ns = match opening {
        Some(census) => census.time_ns.min(end_ns),
        None => end_ns.saturating_sub(length_ns),
    };

    timeline.censuses.retain(|it| it.time_ns >= start_ns);
    timeline.marks.retain(|it| it.time_ns >= start_ns);
    let times = (timeline.censuses.iter_mut().map(|it| &mut it.time_ns))
        .chain(timeline.marks.iter_mut().map(|it| &mut it.time_ns))
        .chain([&mut timeline.peak_ns]);
    times.for_each(|time_ns| lessen(time_ns, start_ns));
    // Its spike may have come before the start.
    timeline.censuses[0].highest = timeline.censuses[0].live;

    let kept = timeline.censuses.len() as u64;
    let taken_before = opening.map_or(u64::MAX, |_| earlier.censuses_taken);
    timeline.censuses_taken = (timeline.censuses_taken.saturating_sub(taken_before)).max(kept);
    // Later reads have changed the states that it gave, so under `--ldv` it is left out.
    if let Some(census) = opening.filter(|it| it.states == States::default()) {
        let bands = census.stacks.iter();
        let census = Census {
            time_ns: 0,
            highest: census.live,
            stacks: Vec::from_iter(bands.filter_map(|&(it, bytes)| Some((ids.stack(it)?, bytes)))),
            ..*census
        };
        timeline.censuses.insert(0, census);
    }
}

/// The highest census stands for the peak, which can be no higher than the whole run's.
fn take_peak_from_censuses(heap: &mut Heap) {
    let ceiling = heap.peak().saturating_add(heap.timeline.peak_error);
    let censuses = &heap.timeline.censuses;
    let Some(highest) = censuses.iter().max_by_key(|census| census.live) else {
        return;
    };
    let live = (heap.stacks.iter()).fold(0u64, |sum, it| sum.saturating_add(it.held.live));
    // Only at the end is every stack known, with its blocks.
    let is_at_the_end = censuses.last() == Some(highest) && highest.live == live;

    let mut bands: HashMap<_, _> = highest.stacks.iter().copied().collect();
    let named = (bands.values()).fold(0u64, |sum, bytes| sum.saturating_add(*bytes));
    if !is_at_the_end && highest.live > named {
        *bands.entry(StackId::ROOT).or_default() += highest.live - named;
        if heap.stacks.iter().all(|it| it.stack != StackId::ROOT) {
            let root = HeapStack {
                stack: StackId::ROOT,
                held: Held::default(),
                churn: Churn::default(),
            };
            heap.stacks.insert(0, root);
        }
    }
    for HeapStack { stack, held, churn } in &mut heap.stacks {
        (held.peak, churn.peak_blocks) = match is_at_the_end {
            true => (held.live, churn.live_blocks),
            false => (bands.get(stack).copied().unwrap_or(0), 0),
        };
    }
    heap.timeline.peak_ns = highest.time_ns;
    heap.timeline.peak_error = ceiling.saturating_sub(highest.live);
}

/// A later read turns earlier void into lag, and earlier drag into use. So each pair's sum is
/// exact, and the differences of void and of drag are lower bounds.
fn states_since(earlier: States, later: States) -> States {
    let split = |pair: fn(States) -> (u64, u64)| {
        let ((read, unread), (read_before, unread_before)) = (pair(later), pair(earlier));
        let both_before = read_before.saturating_add(unread_before);
        let both = read.saturating_add(unread).saturating_sub(both_before);
        let unread = unread.saturating_sub(unread_before).min(both);
        (both - unread, unread)
    };
    let (lag, void) = split(|states| (states.lag, states.void));
    let (in_use, drag) = split(|states| (states.in_use, states.drag));
    States {
        lag,
        in_use,
        drag,
        void,
    }
}

fn subtract_churn(churn: &mut Churn, earlier: &Churn) {
    for (counts, before) in [
        (&mut churn.sizes, &earlier.sizes),
        (&mut churn.lifetimes, &earlier.lifetimes),
    ] {
        for (count, before) in counts.iter_mut().zip(before) {
            lessen(count, *before);
        }
        while counts.pop_if(|count| *count == 0).is_some() {}
    }
    lessen(&mut churn.lifetime_ns, earlier.lifetime_ns);
    lessen(&mut churn.temporaries, earlier.temporaries);
    lessen(&mut churn.growths, earlier.growths);
    lessen(&mut churn.regrown_bytes, earlier.regrown_bytes);
    churn.most_growths = churn.most_growths.min(churn.growths);
}

/// The stacks' drag is already that of the interval, and their last uses share no more than that.
fn subtract_last_uses(later: &mut Heap, earlier: &Heap, ids: &Ids) {
    let mut debts = Debts::new(earlier.last_uses.iter().filter_map(|it| {
        let (stack, reader) = (ids.stack(it.stack)?, ids.stack(it.reader)?);
        Some(((stack, reader, ids.location(it.location)), it.drag))
    }));
    let mut drags: HashMap<_, _> = (later.stacks.iter())
        .map(|it| (it.stack, it.held.states.drag))
        .collect();
    later.last_uses.retain_mut(|it| {
        debts.take_from((it.stack, it.reader, it.location), &mut it.drag);
        let unexplained = drags.entry(it.stack).or_default();
        it.drag = it.drag.min(*unexplained);
        *unexplained -= it.drag;
        it.drag > 0
    });
}
