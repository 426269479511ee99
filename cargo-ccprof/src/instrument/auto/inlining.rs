//! Which functions in cycles of tail calls a plain build is likely to inline: the small ones, and
//! those that are called from one place.

use std::collections::BTreeSet;

use super::cycles::Caller;

/// The most calls and operators in a small function.
const SMALL: usize = 12;

/// `callees` has a function's index once for each call that may mean it.
pub fn choose(
    all: &[Caller],
    callees: &[Vec<usize>],
    mut candidates: Vec<usize>,
) -> BTreeSet<usize> {
    let mut callers = vec![Vec::new(); all.len()];
    for (caller, callees) in callees.iter().enumerate() {
        (callees.iter()).for_each(|&callee| callers[callee].push(caller));
    }
    candidates.retain(|&index| {
        let size = all[index].calls.tail.len() + all[index].calls.others.len();
        !callees[index].contains(&index) && (callers[index].len() == 1 || size <= SMALL)
    });
    candidates.sort_by_key(|&index| (callers[index].len(), index));

    // Each level of inlining doubles the code, so no more than two of these may call each other in a row.
    let mut chosen = BTreeSet::new();
    for index in candidates {
        let length = |links: &[Vec<usize>]| {
            let next = |from: usize| links[from].iter().filter(|it| chosen.contains(*it));
            let lengths = next(index).map(|&link| 1 + usize::from(next(link).next().is_some()));
            lengths.max().unwrap_or(0)
        };
        if length(&callers) + length(callees) < 2 {
            chosen.insert(index);
        }
    }
    chosen
}
