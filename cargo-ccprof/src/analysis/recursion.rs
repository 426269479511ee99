//! Where recursion was folded, and whose inherited costs that lowers.

use std::collections::BTreeMap;

use crate::profile::{Profile, StackId};

pub struct Recursion {
    /// Entries by origin and target, with threads summed.
    edges: BTreeMap<(StackId, StackId), u64>,
    re_entries: BTreeMap<StackId, u64>,
    /// For each stack, the target nearest the root of any back edge from its subtree, or itself.
    reach: Vec<StackId>,
}

impl Recursion {
    pub fn new(profile: &Profile) -> Self {
        let mut edges = BTreeMap::new();
        let mut re_entries = BTreeMap::new();
        let mut reach: Vec<StackId> = profile.stack_ids().collect();
        for edge in profile.back_edges.iter().filter(|edge| edge.count > 0) {
            *edges.entry((edge.from, edge.to)).or_default() += edge.count;
            *re_entries.entry(edge.to).or_default() += edge.count;
            // Along one path, the smaller id is nearer the root.
            reach[edge.from.index()] = reach[edge.from.index()].min(edge.to);
        }
        for stack in profile.stack_ids().rev() {
            if let Some(parent) = profile.parent(stack) {
                reach[parent.index()] = reach[parent.index()].min(reach[stack.index()]);
            }
        }
        Recursion {
            edges,
            re_entries,
            reach,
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

    /// Whether some work done under the stack was charged above it, which makes its inherited
    /// costs a lower bound. The head of a cycle loses nothing.
    pub fn is_inside_cycle(&self, stack: StackId) -> bool {
        self.reach[stack.index()] < stack
    }
}
