//! Spells out every stack without walking to the root from each.

use std::io;

use crate::analysis::CallTree;
use crate::profile::{FrameId, StackId};

/// Gives each stack and its frames, root first, in the order of [`CallTree::walk`].
pub fn for_each(
    tree: &CallTree,
    mut visit: impl FnMut(StackId, &[FrameId]) -> io::Result<()>,
) -> io::Result<()> {
    let mut path = Vec::new();
    tree.walk().try_for_each(|(stack, depth)| {
        path.truncate(depth);
        path.push(tree.profile.stacks[stack.index()].frame);
        visit(stack, &path)
    })
}
