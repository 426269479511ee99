//! The tree, cut down to what a person can read. What is cut is summed, never dropped.

use super::{CallTree, Cutoff, Metric};
use crate::profile::{Costs, StackId};

#[derive(Debug, PartialEq)]
pub enum Branch {
    Stack(StackId),
    /// The children of one stack that fell below the cutoff, with all that they inherit.
    Hidden {
        children: usize,
        costs: Costs,
    },
}

#[derive(Clone, Copy)]
pub enum Siblings {
    /// Keeps a flamegraph's boxes in their places from one run to the next.
    ByName,
    DearestFirst,
}

/// Branches with their depths, each parent before its children. A stack is judged by its largest
/// inherited share in `metrics`; the root always stays.
pub fn outline(
    tree: &CallTree,
    metrics: &[Metric],
    cutoff: Cutoff,
    siblings: Siblings,
) -> Vec<(Branch, usize)> {
    let shares: Vec<f64> = (tree.profile.stack_ids())
        .map(|stack| tree.largest_share(tree.inherited(stack), metrics))
        .collect();
    let kept = cutoff.keep(&shares);

    let mut branches = Vec::new();
    let mut pending = vec![(Branch::Stack(StackId::ROOT), 0)];
    while let Some((branch, depth)) = pending.pop() {
        if let Branch::Stack(stack) = branch {
            let (mut shown, hidden): (Vec<StackId>, Vec<StackId>) =
                (tree.children(stack).iter()).partition(|child| kept[child.index()]);
            if !hidden.is_empty() {
                let costs = hidden.iter().map(|&child| *tree.inherited(child)).sum();
                let children = hidden.len();
                pending.push((Branch::Hidden { children, costs }, depth + 1));
            }
            if let Siblings::DearestFirst = siblings {
                let values = |stack| metrics.iter().map(move |m| m.of(tree.inherited(stack)));
                shown.sort_by(|&a, &b| values(b).cmp(values(a)));
            }
            let shown = shown.into_iter().rev();
            pending.extend(shown.map(|child| (Branch::Stack(child), depth + 1)));
        }
        branches.push((branch, depth));
    }
    branches
}
