//! Moves every table of a profile on to another tree of stacks.

use foldhash::HashMap;

use crate::profile::{Costs, FrameId, Profile, Stack, StackId};

/// Every individual cost, without the memory that a call tree takes. A stack may come many times.
pub fn charges(profile: &Profile) -> impl Iterator<Item = (StackId, Costs)> {
    let holders = profile.heap.stacks.iter().map(|it| {
        let costs = Costs {
            held: it.held,
            ..Costs::default()
        };
        (it.stack, costs)
    });
    (profile.records.iter().map(|it| (it.stack, it.costs))).chain(holders)
}

/// A table of stacks in the making.
pub struct Stacks {
    table: Vec<Stack>,
    ids: HashMap<(StackId, FrameId), StackId>,
}

impl Stacks {
    pub fn new(root: FrameId) -> Self {
        let root = Stack {
            parent: None,
            frame: root,
        };
        Stacks {
            table: vec![root],
            ids: HashMap::default(),
        }
    }

    /// Adds the stack unless it is there.
    pub fn child(&mut self, parent: StackId, frame: FrameId) -> StackId {
        let ids = self.ids.entry((parent, frame));
        *ids.or_insert_with(|| push_child(&mut self.table, parent, frame))
    }

    pub fn into_table(self) -> Vec<Stack> {
        self.table
    }
}

pub fn push_child(table: &mut Vec<Stack>, parent: StackId, frame: FrameId) -> StackId {
    table.push(Stack {
        parent: Some(parent),
        frame,
    });
    StackId(table.len() as u32 - 1)
}

/// `places` has the new id of each old stack. Rows that come to share a key are summed.
pub fn move_costs(profile: &mut Profile, stacks: Vec<Stack>, places: &[StackId]) {
    let place = |stack: &mut StackId| *stack = places[stack.index()];
    profile.stacks = stacks;

    let records = &mut profile.records;
    records.iter_mut().for_each(|it| place(&mut it.stack));
    sum_alike(
        records,
        |it| (it.stack, it.thread),
        |sum, it| sum.costs += it.costs,
    );

    let samples = &mut profile.samples;
    samples.iter_mut().for_each(|it| place(&mut it.stack));
    sum_alike(
        samples,
        |it| (it.stack, it.thread, it.category, it.location),
        |sum, it| sum.ticks += it.ticks,
    );

    let edges = &mut profile.back_edges;
    edges
        .iter_mut()
        .flat_map(|it| [&mut it.from, &mut it.to])
        .for_each(place);
    sum_alike(
        edges,
        |it| (it.from, it.to, it.thread),
        |sum, it| sum.count += it.count,
    );

    let holders = &mut profile.heap.stacks;
    holders.iter_mut().for_each(|it| place(&mut it.stack));
    sum_alike(
        holders,
        |it| it.stack,
        |sum, it| {
            sum.held += it.held;
            sum.churn += &it.churn;
        },
    );

    let uses = &mut profile.heap.last_uses;
    uses.iter_mut()
        .flat_map(|it| [&mut it.stack, &mut it.reader])
        .for_each(place);
    sum_alike(
        uses,
        |it| (it.stack, it.reader, it.location),
        |sum, it| sum.drag = sum.drag.saturating_add(it.drag),
    );

    for census in &mut profile.heap.timeline.censuses {
        let bands = &mut census.stacks;
        bands.iter_mut().for_each(|(stack, _)| place(stack));
        sum_alike(
            bands,
            |&(stack, _)| stack,
            |(_, sum), (_, bytes)| *sum = sum.saturating_add(*bytes),
        );
    }
}

fn sum_alike<T, K: Ord>(rows: &mut Vec<T>, key: impl Fn(&T) -> K, add: impl Fn(&mut T, &T)) {
    // Rows are large, and this moves each of them once.
    rows.sort_by_cached_key(&key);
    rows.dedup_by(|later, earlier| {
        let are_alike = key(later) == key(earlier);
        if are_alike {
            add(earlier, later);
        }
        are_alike
    });
}
