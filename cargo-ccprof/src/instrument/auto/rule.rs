//! The default rule: a function gets a centre if it may well be the answer to where the time or the
//! memory went, and not if an entry would be a large part of its cost.
//!
//! It reads one crate's text and nothing else, so the same source always gets the same centres.
//! The figures were tuned on the corpus: see docs/performance.md.

use std::collections::HashMap;

use super::shape::{Call, Callee};
use super::survey::Found;

/// A function that does this much work, or is this long, gets a centre.
const HEAVY: f64 = 100.0;
/// Its author expects an `#[inline]` function to be quick, and a centre may keep it from being inlined.
const INLINE_HANDICAP: f64 = 3.0;
/// The length from which a function that grows a collection is more than that collection's wrapper.
const MORE_THAN_A_WRAPPER: usize = 10;
/// A callee's work counts for less, or each wrapper of a hot function would add an entry.
const SHARE_OF_CALLEES: f64 = 0.1;
/// How far calls are followed.
const DEPTH: usize = 6;
/// A name that may mean more functions than this says nothing.
const MAX_MEANINGS: usize = 8;

/// A verdict for each function of one crate.
pub fn worth_a_centre(functions: &[Found]) -> Vec<bool> {
    let graph = CallGraph::new(functions);
    let work = graph.work();
    let on_merit = graph.each(|index, function| {
        let shape = &function.shape;
        let heavy = HEAVY
            * if shape.is_inline {
                INLINE_HANDICAP
            } else {
                1.0
            };
        is_main(function)
            || shape.is_async
            || shape.allocates
            || shape.grows
                && !is_debug(function)
                && (shape.size >= MORE_THAN_A_WRAPPER || is_free(function))
            || work[index].max(shape.size as f64) >= heavy
            || graph.surely_called_by(index).any(|callee| callee == index)
    });
    // So that what a wrapper allocates is charged no further away than its caller.
    let is_wrapper = |index: usize| functions[index].shape.grows && !on_merit[index];
    let kept = graph.each(|index, function| {
        on_merit[index]
            || function.shape.size >= MORE_THAN_A_WRAPPER
                && graph.surely_called_by(index).any(is_wrapper)
    });
    // What runs once costs nothing, and gives the profile its outline.
    let runs_once = graph.runs_once();
    graph
        .each(|index, function| kept[index] || runs_once[index] && !function.shape.calls.is_empty())
}

/// There are many, they seldom run, and what they write is best charged to whoever asked.
fn is_debug(function: &Found) -> bool {
    function
        .scope
        .owner
        .as_ref()
        .is_some_and(|owner| owner.implemented.as_deref() == Some("Debug"))
}

/// Wrappers are mostly methods.
fn is_free(function: &Found) -> bool {
    function.scope.owner.is_none() && !function.shape.is_inline
}

fn is_main(function: &Found) -> bool {
    function.name == "main" && function.scope.owner.is_none()
}

/// Who may call whom, going by names.
struct CallGraph<'f> {
    functions: &'f [Found],
    /// For each function, its calls and the functions that each may mean.
    calls: Vec<Vec<(&'f Call, Vec<usize>)>>,
}

impl<'f> CallGraph<'f> {
    fn new(functions: &'f [Found]) -> Self {
        let owner = |function: &'f Found| function.scope.owner.as_ref().map(|owner| &*owner.name);
        let (mut by_owner, mut methods) =
            (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        for (index, function) in functions.iter().enumerate() {
            by_owner
                .entry((owner(function), &*function.name))
                .or_default()
                .push(index);
            if function.shape.is_method {
                methods.entry(&*function.name).or_default().push(index);
            }
        }
        let calls_of = |(index, caller): (usize, &'f Found)| {
            let meant = |call: &'f Call| {
                let meant = match &call.callee {
                    Callee::Free => by_owner.get(&(None, &*call.name)),
                    Callee::Own => by_owner.get(&(owner(caller), &*call.name)),
                    Callee::OfType(name) => by_owner.get(&(Some(&**name), &*call.name)),
                    Callee::Method => methods.get(&*call.name),
                };
                let mut meant = meant.filter(|meant| meant.len() <= MAX_MEANINGS)?.clone();
                // `fn len(&self) { self.items.len() }` does not call itself.
                meant.retain(|&callee| callee != index || call.callee != Callee::Method);
                (!meant.is_empty()).then_some((call, meant))
            };
            caller.shape.calls.iter().filter_map(meant).collect()
        };
        let calls = functions.iter().enumerate().map(calls_of).collect();
        Self { functions, calls }
    }

    fn each<T>(&self, figure: impl Fn(usize, &Found) -> T) -> Vec<T> {
        let functions = self.functions.iter().enumerate();
        functions
            .map(|(index, function)| figure(index, function))
            .collect()
    }

    /// The callees whose names mean one function.
    fn surely_called_by(&self, caller: usize) -> impl Iterator<Item = usize> {
        let calls = self.calls[caller].iter();
        calls
            .filter(|(_, meant)| meant.len() == 1)
            .map(|(_, meant)| meant[0])
    }

    /// Each function's, with its callees'. A call counts as the least that it may mean.
    fn work(&self) -> Vec<f64> {
        (0..DEPTH).fold(self.each(|_, _| 0.0), |so_far, _| {
            let of_call = |(call, meant): &(&Call, Vec<usize>)| {
                call.times
                    * meant
                        .iter()
                        .map(|&callee| so_far[callee])
                        .fold(f64::MAX, f64::min)
            };
            self.each(|index, function| {
                function.shape.work
                    + SHARE_OF_CALLEES * self.calls[index].iter().map(of_call).sum::<f64>()
            })
        })
    }

    /// Whether each function is reached from `main` alone, and through no loop.
    fn runs_once(&self) -> Vec<bool> {
        (0..DEPTH).fold(self.each(|_, function| is_main(function)), |so_far, _| {
            let mut verdicts = self.each(|_, function| is_main(function).then_some(true));
            for (caller, calls) in self.calls.iter().enumerate() {
                for (call, meant) in calls {
                    for &callee in meant {
                        *verdicts[callee].get_or_insert(true) &=
                            so_far[caller] && !call.is_repeated;
                    }
                }
            }
            self.each(|index, _| verdicts[index] == Some(true))
        })
    }
}
