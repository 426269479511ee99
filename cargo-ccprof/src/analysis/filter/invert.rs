//! The callers' view: `MAIN;a;b;c` becomes `MAIN;c;b;a`, and takes its individual costs along.
//!
//! So what `MAIN;c` inherits is the individual cost of `c`, and what `MAIN;c;b` inherits is the part
//! of that for which `b` was the caller. Entries add up in the same way. No figure here includes a
//! callee's, so none is a lower bound, and there are no back edges.

use std::collections::BinaryHeap;

use super::moving::{charges, move_costs, push_child};
use crate::analysis::{self, Metric};
use crate::profile::{Costs, Frame, FrameId, FrameKind, Profile, Run, Stack, StackId};

const NOTE: &str =
    "Stacks are inverted: each starts at the centre that was charged, and goes on to its callers.";

/// The frame that ends a stack whose further callers were not followed.
pub const MORE_CALLERS: &str = "[more callers]";

/// Inverted stacks share little, so there can be as many as the stacks have frames in all.
#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    Full,
    /// The dearest stacks only, but far more of them than a table or a graph shows.
    Visible,
}

const VISIBLE_STACKS: usize = 200_000;

pub fn is_inverted(run: &Run) -> bool {
    run.notes.iter().any(|note| note == NOTE)
}

pub fn inverted(mut profile: Profile, detail: Detail) -> Profile {
    profile.heap.other_runs.clear();
    let known = profile.frames.iter().position(|it| it.name == MORE_CALLERS);
    let more = FrameId(known.unwrap_or(profile.frames.len()) as u32);
    let Inversion { stacks, places } =
        Inversion::new(&profile.stacks, &weights(&profile), detail, more);
    if known.is_none() && stacks.iter().any(|stack| stack.frame == more) {
        profile.frames.push(Frame {
            name: MORE_CALLERS.into(),
            kind: FrameKind::Overflow,
            source: None,
        });
    }
    profile.back_edges.clear();
    move_costs(&mut profile, stacks, &places);
    profile.run.notes.push(NOTE.into());
    profile
}

/// The sum of each stack's shares in all metrics; `None` if no table mentions the stack.
fn weights(profile: &Profile) -> Vec<Option<f64>> {
    let total: Costs = charges(profile).map(|(_, costs)| costs).sum();
    let metrics = Vec::from_iter(Metric::ALL.into_iter().filter(|it| it.of(&total) > 0));
    let mut weights = vec![None; profile.stacks.len()];
    for (stack, costs) in charges(profile) {
        let shares = metrics
            .iter()
            .map(|it| analysis::percent(it.of(&costs), it.of(&total)));
        *weights[stack.index()].get_or_insert(0.0) += shares.sum::<f64>();
    }
    let sampled = profile.samples.iter().map(|it| it.stack);
    for stack in profile.heap.stack_ids().chain(sampled) {
        weights[stack.index()].get_or_insert(0.0);
    }
    weights
}

pub struct Inversion {
    pub stacks: Vec<Stack>,
    /// Where each upright stack went.
    pub places: Vec<StackId>,
}

/// An upright stack, on its way from its innermost frame to the root.
struct Climber {
    origin: StackId,
    /// The stack whose frame comes next.
    at: StackId,
    /// That frame, or `None` at the root.
    frame: Option<FrameId>,
}

impl Inversion {
    /// Inverts the stacks that have a weight, the heaviest first. Those that `detail` cuts short end
    /// in the frame `more`.
    pub fn new(upright: &[Stack], weights: &[Option<f64>], detail: Detail, more: FrameId) -> Self {
        let climber = |origin, at: StackId| {
            let Stack { parent, frame } = upright[at.index()];
            Climber {
                origin,
                at,
                frame: parent.map(|_| frame),
            }
        };
        let ids = (0..upright.len() as u32).map(StackId);
        let weighed = ids.filter(|id| weights[id.index()].is_some());
        let mut climbers = Vec::from_iter(weighed.map(|id| climber(id, id)));
        let mut stacks = vec![upright[StackId::ROOT.index()]];
        let mut places = vec![StackId::ROOT; upright.len()];

        // Each has a rank, an inverted stack, and the range of the climbers that have reached it.
        let mut pending = BinaryHeap::from([(0, StackId::ROOT, 0, climbers.len())]);
        while let Some((_, stack, mut start, end)) = pending.pop() {
            let arrived = &mut climbers[start..end];
            let is_cut = detail == Detail::Visible && stacks.len() >= VISIBLE_STACKS;
            if is_cut {
                for climber in arrived.iter_mut() {
                    (climber.at, climber.frame) = (StackId::ROOT, climber.frame.map(|_| more));
                }
            }
            arrived.sort_unstable_by_key(|it| it.frame);
            for group in arrived.chunk_by_mut(|a, b| a.frame == b.frame) {
                match group[0].frame {
                    None => group
                        .iter()
                        .for_each(|it| places[it.origin.index()] = stack),
                    Some(frame) => {
                        let child = push_child(&mut stacks, stack, frame);
                        for it in group.iter_mut() {
                            let caller = upright[it.at.index()].parent;
                            *it = climber(it.origin, caller.unwrap_or(StackId::ROOT));
                        }
                        let rank = match detail {
                            // Depth first, which keeps the queue short.
                            Detail::Full => 0,
                            Detail::Visible => rank(group, weights),
                        };
                        pending.push((rank, child, start, start + group.len()));
                    }
                }
                start += group.len();
            }
        }
        Inversion { stacks, places }
    }
}

/// The bits of floats that are not negative have the floats' order.
fn rank(group: &[Climber], weights: &[Option<f64>]) -> u64 {
    let each = group.iter().filter_map(|it| weights[it.origin.index()]);
    each.sum::<f64>().abs().to_bits()
}
