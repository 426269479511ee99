//! Following ids through the tables.

use super::model::*;

impl Profile {
    /// Parents come before their children.
    pub fn stack_ids(&self) -> impl DoubleEndedIterator<Item = StackId> + use<> {
        (0..self.stacks.len() as u32).map(StackId)
    }

    pub fn parent(&self, stack: StackId) -> Option<StackId> {
        self.stacks[stack.index()].parent
    }

    /// The innermost frame of a stack.
    pub fn leaf(&self, stack: StackId) -> &Frame {
        &self.frames[self.stacks[stack.index()].frame.index()]
    }

    /// For each stack, whether recursion charged some work done under it to a stack above it, which
    /// makes its inherited costs a lower bound. The head of a cycle loses nothing.
    pub fn inside_cycles(&self) -> Vec<bool> {
        // The target nearest the root of any back edge from a subtree. Along one path, that is the smallest id.
        let mut reach = Vec::from_iter(self.stack_ids());
        for edge in self.back_edges.iter().filter(|edge| edge.count > 0) {
            reach[edge.from.index()] = reach[edge.from.index()].min(edge.to);
        }
        for stack in self.stack_ids().rev() {
            if let Some(parent) = self.parent(stack) {
                reach[parent.index()] = reach[parent.index()].min(reach[stack.index()]);
            }
        }
        Vec::from_iter(self.stack_ids().map(|stack| reach[stack.index()] < stack))
    }

    /// The names of a stack's frames, root first.
    pub fn path(&self, stack: StackId) -> Vec<&str> {
        let mut names: Vec<&str> = std::iter::successors(Some(stack), |&s| self.parent(s))
            .map(|s| self.leaf(s).name.as_str())
            .collect();
        names.reverse();
        names
    }
}

impl Frame {
    /// The crate in which the centre is written, whatever name was chosen for it.
    pub fn crate_name(&self) -> Option<&str> {
        self.source.as_ref()?.module.split("::").next()
    }
}
