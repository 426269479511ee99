//! Where recursion was folded, and whose inherited costs that lowers.

use std::collections::BTreeMap;

use crate::profile::{Profile, StackId};

pub struct Recursion {
    /// Entries by origin and target, with threads summed.
    edges: BTreeMap<(StackId, StackId), u64>,
    re_entries: BTreeMap<StackId, u64>,
    inside_cycles: Vec<bool>,
}

impl Recursion {
    pub fn new(profile: &Profile) -> Self {
        let mut edges = BTreeMap::new();
        let mut re_entries = BTreeMap::new();
        for edge in profile.back_edges.iter().filter(|edge| edge.count > 0) {
            *edges.entry((edge.from, edge.to)).or_default() += edge.count;
            *re_entries.entry(edge.to).or_default() += edge.count;
        }
        Recursion {
            edges,
            re_entries,
            inside_cycles: profile.inside_cycles(),
        }
    }

    pub fn is_absent(&self) -> bool {
        self.edges.is_empty()
    }

    /// The target and count of each back edge that leaves the stack.
    pub fn edges_from(&self, stack: StackId) -> impl Iterator<Item = (StackId, u64)> {
        let edges = self.edges.range((stack, StackId::ROOT)..=(stack, stack));
        edges.map(|(&(_, to), &count)| (to, count))
    }

    /// How many of the stack's entries came through back edges.
    pub fn re_entries(&self, stack: StackId) -> u64 {
        self.re_entries.get(&stack).copied().unwrap_or(0)
    }

    /// If so, its inherited costs are a lower bound.
    pub fn is_inside_cycle(&self, stack: StackId) -> bool {
        self.inside_cycles[stack.index()]
    }
}
