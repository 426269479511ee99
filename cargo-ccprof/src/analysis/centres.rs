//! Costs by centre, whatever the path to it.

use super::{CallTree, Recursion, dearest_first};
use crate::profile::{Costs, Frame, FrameId};

pub struct Centre<'p> {
    pub id: FrameId,
    pub frame: &'p Frame,
    pub individual: Costs,
    /// Nothing is counted twice, because a centre appears at most once in a stack.
    pub inherited: Costs,
    pub is_re_entered: bool,
    /// If so, `inherited` is a lower bound.
    pub is_inside_cycle: bool,
}

/// Every frame that is in some stack, the dearest first by individual costs.
pub fn centres<'p>(tree: &CallTree<'p>, recursion: &Recursion) -> Vec<Centre<'p>> {
    let profile = tree.profile;
    let mut by_frame: Vec<Option<Centre>> = profile.frames.iter().map(|_| None).collect();
    for stack in profile.stack_ids() {
        let id = profile.stacks[stack.index()].frame;
        let centre = by_frame[id.index()].get_or_insert_with(|| Centre {
            id,
            frame: profile.leaf(stack),
            individual: Costs::default(),
            inherited: Costs::default(),
            is_re_entered: false,
            is_inside_cycle: false,
        });
        centre.individual += *tree.individual(stack);
        centre.inherited += *tree.inherited(stack);
        centre.is_re_entered |= recursion.re_entries(stack) > 0;
        centre.is_inside_cycle |= recursion.is_inside_cycle(stack);
    }
    let mut centres: Vec<Centre> = by_frame.into_iter().flatten().collect();
    centres.sort_by_cached_key(|centre| (dearest_first(&centre.individual), &centre.frame.name));
    centres
}
