//! The tree of a differential flamegraph. Each stack has room for the larger of its two individual
//! costs, so code that was removed is as wide as it used to be.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::AddAssign;

use super::{Difference, Pair, Presence};
use crate::analysis::Cutoff;
use crate::analysis::filter::{Detail, Inversion};
use crate::profile::{Frame, FrameId, Stack};

#[derive(Clone, Copy, Default)]
pub struct Node<'p> {
    /// `None` for what is too small to draw.
    pub frame: Option<&'p Frame>,
    pub depth: usize,
    pub individual: Pair,
    pub subtree: Subtree,
}

#[derive(Clone, Copy, Default)]
pub struct Subtree {
    pub width: u64,
    pub amounts: Pair,
    pub presence: Presence,
}

/// A parent comes before its children, and those are in order of name. `how_many` chooses, from the
/// widths of all stacks, how many of the widest to keep.
pub fn outline<'c>(
    difference: &Difference<'c>,
    is_inverted: bool,
    how_many: impl FnOnce(Vec<u64>) -> usize,
) -> Vec<Node<'c>> {
    let comparison = difference.comparison;
    let own =
        (difference.individual.iter().zip(&comparison.presence)).map(|(&amounts, &presence)| {
            Subtree {
                width: amounts.larger(),
                amounts,
                presence,
            }
        });
    let (stacks, own): (Cow<[Stack]>, Vec<Subtree>) = match is_inverted {
        false => (Cow::from(&comparison.stacks), own.collect()),
        true => {
            let weights = Vec::from_iter(own.clone().map(|it| Some(it.width as f64)));
            let unnamed = FrameId(comparison.frames.len() as u32);
            let Inversion { stacks, places } =
                Inversion::new(&comparison.stacks, &weights, Detail::Visible, unnamed);
            let mut moved = vec![Subtree::default(); stacks.len()];
            own.zip(places)
                .for_each(|(own, place)| moved[place.index()] += own);
            (Cow::from(stacks), moved)
        }
    };
    let mut subtrees = own.clone();
    for (index, stack) in stacks.iter().enumerate().rev() {
        if let Some(parent) = stack.parent {
            let passed_up = subtrees[index];
            subtrees[parent.index()] += passed_up;
        }
    }

    let widths = subtrees.iter().map(|it| it.width);
    let count = how_many(widths.clone().filter(|&width| width > 0).collect());
    let is_kept = Cutoff::Rows(count).keep(&Vec::from_iter(widths.map(|width| width as f64)));
    let frame = |index: usize| comparison.frames.get(stacks[index].frame.index()).copied();
    // By parent: the children to draw, by name, and the sum of the others.
    let mut families: BTreeMap<usize, (BTreeMap<&str, usize>, Subtree)> = BTreeMap::new();
    for (index, stack) in stacks.iter().enumerate() {
        if let Some(parent) = stack.parent.filter(|it| is_kept[it.index()]) {
            let (drawn, rest) = families.entry(parent.index()).or_default();
            match frame(index).filter(|_| is_kept[index]) {
                Some(frame) => _ = drawn.insert(&frame.name, index),
                None => *rest += subtrees[index],
            }
        }
    }

    let node = |index: usize, depth| {
        let (individual, subtree) = (own[index].amounts, subtrees[index]);
        (
            Some(index),
            Node {
                frame: frame(index),
                depth,
                individual,
                subtree,
            },
        )
    };
    let mut nodes = Vec::new();
    let mut pending = vec![node(0, 0)];
    while let Some((index, parent)) = pending.pop() {
        let (drawn, subtree) = index
            .and_then(|it| families.remove(&it))
            .unwrap_or_default();
        let depth = parent.depth + 1;
        if subtree.width > 0 {
            pending.push((
                None,
                Node {
                    depth,
                    subtree,
                    ..Node::default()
                },
            ));
        }
        pending.extend(drawn.into_values().rev().map(|child| node(child, depth)));
        nodes.push(parent);
    }
    nodes
}

impl AddAssign for Subtree {
    fn add_assign(&mut self, other: Subtree) {
        self.width = self.width.saturating_add(other.width);
        self.amounts += other.amounts;
        self.presence += other.presence;
    }
}
