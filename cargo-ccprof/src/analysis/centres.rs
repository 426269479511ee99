//! Costs by centre, whatever the path to it.

use super::{CallTree, Cutoff, Metric, Recursion, dearest_first};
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

/// The `rows` centres that one table for several metrics should show, and the others that cost
/// something. Each metric has an equal claim on the rows; those left go to the largest shares.
pub fn leaders<'c, 'p>(
    tree: &CallTree,
    centres: &'c [Centre<'p>],
    metrics: &[Metric],
    rows: usize,
) -> (Vec<&'c Centre<'p>>, Vec<&'c Centre<'p>>) {
    let mut claimed = Vec::new();
    for &metric in metrics {
        let share = |centre: &Centre| tree.largest_share(&centre.individual, &[metric]);
        let (top, _) = Cutoff::Rows(rows / metrics.len()).split(centres, share);
        claimed.extend(top.iter().filter(|c| share(c) > 0.0).map(|c| c.id));
    }
    let (mut shown, mut hidden) =
        Cutoff::Rows(rows).split(centres, |centre| match claimed.contains(&centre.id) {
            true => f64::INFINITY,
            false => tree.largest_share(&centre.individual, metrics),
        });
    shown.retain(|centre| !centre.individual.is_zero());
    hidden.retain(|centre| !centre.individual.is_zero());
    (shown, hidden)
}
