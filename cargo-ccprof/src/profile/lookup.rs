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
