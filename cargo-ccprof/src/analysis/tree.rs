//! The stacks as a tree, with threads summed.

use super::Metric;
use crate::profile::{Costs, Profile, StackId};

pub struct CallTree<'p> {
    pub profile: &'p Profile,
    individual: Vec<Costs>,
    inherited: Vec<Costs>,
    /// Every stack but the root, grouped by parent, then in order of name.
    children: Vec<StackId>,
    /// Where each stack's group starts in `children`, and at last where the final one ends.
    first_child: Vec<usize>,
}

impl<'p> CallTree<'p> {
    pub fn new(profile: &'p Profile) -> Self {
        let individual = profile.individual_costs();
        let inherited = profile.inherit(individual.clone());

        let mut first_child = vec![0; profile.stacks.len() + 1];
        for parent in profile.stacks.iter().filter_map(|stack| stack.parent) {
            first_child[parent.index() + 1] += 1;
        }
        for index in 1..first_child.len() {
            first_child[index] += first_child[index - 1];
        }

        let mut children: Vec<StackId> = profile.stack_ids().skip(1).collect();
        // A stored profile is in this order already.
        children.sort_by_key(|&stack| (profile.parent(stack), &profile.leaf(stack).name));
        CallTree {
            profile,
            individual,
            inherited,
            children,
            first_child,
        }
    }

    pub fn individual(&self, stack: StackId) -> &Costs {
        &self.individual[stack.index()]
    }

    /// The stack's costs and those of its descendants. `entries` is summed too, which says how
    /// busy a subtree is, not how often its top was entered.
    pub fn inherited(&self, stack: StackId) -> &Costs {
        &self.inherited[stack.index()]
    }

    pub fn total(&self) -> &Costs {
        self.inherited(StackId::ROOT)
    }

    /// The CPU time of the whole run: by the threads' clocks, or by ticks if those saw more, as
    /// they may when a process is killed.
    pub fn cpu_ns(&self) -> u64 {
        self.profile.run.cpu_ns.max(self.total().cpu_ns)
    }

    pub fn has_data(&self, metric: Metric) -> bool {
        metric.is_measured(&self.profile.run) && metric.of(self.total()) > 0
    }

    /// In order of name.
    pub fn children(&self, stack: StackId) -> &[StackId] {
        &self.children[self.first_child[stack.index()]..self.first_child[stack.index() + 1]]
    }

    /// Every stack with its depth: a parent before its children, and these in order of name.
    pub fn walk(&self) -> impl Iterator<Item = (StackId, usize)> {
        let mut pending = vec![(StackId::ROOT, 0)];
        std::iter::from_fn(move || {
            let (stack, depth) = pending.pop()?;
            let children = self.children(stack).iter().rev();
            pending.extend(children.map(|&child| (child, depth + 1)));
            Some((stack, depth))
        })
    }
}
