//! Budgets: limits on the total, or on the stacks that a pattern matches.

mod amount;
mod file;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;

use anyhow::{bail, ensure};

use super::filter::{NO_SUCH_STACK, Names, StackIndex, at_or_below, quoted};
use super::{CallTree, Metric};
use crate::profile::{Profile, StackId};

pub use file::parse;

#[derive(Debug, PartialEq)]
pub struct Budget {
    /// `None` for the total.
    pub pattern: Option<String>,
    pub line: usize,
    pub limits: Vec<Limit>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limit {
    pub metric: Metric,
    pub scope: Scope,
    pub most: u64,
    pub line: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scope {
    Individual,
    Inherited,
}

/// What is wrong with a budgets file.
#[derive(Debug)]
pub struct Fault {
    pub line: usize,
    pub message: String,
}

pub struct Checked<'b> {
    /// One for each limit of the budgets that could be used, in order.
    pub outcomes: Vec<Outcome<'b>>,
    /// The patterns that could not.
    pub faults: Vec<Fault>,
}

/// A limit, and what the profile spent.
pub struct Outcome<'b> {
    pub budget: &'b Budget,
    pub limit: Limit,
    pub spent: u64,
    /// Recursion has charged some of the work to a caller.
    pub is_lower_bound: bool,
    /// If it is over: the stacks that spent the most, and their individual costs.
    pub spenders: Vec<(StackId, u64)>,
}

impl Outcome<'_> {
    pub fn is_over(&self) -> bool {
        self.spent > self.limit.most
    }
}

/// Finding who spent takes a pass over the profile, so it is done for the first few failures only.
const EXPLAINED: usize = 20;
const SPENDERS: usize = 3;

/// The metrics must have been measured.
pub fn check<'b>(tree: &CallTree, budgets: &'b [Budget]) -> Checked<'b> {
    let (matches, faults) = matches(tree.profile, budgets);
    let inside_cycles = tree.profile.inside_cycles();
    let mut outcomes = Vec::new();
    let mut failures = 0;
    for (budget, stacks) in budgets.iter().zip(&matches) {
        if stacks.is_empty() {
            continue;
        }
        let outermost = outermost(tree.profile, stacks);
        let is_in_cycle = outermost.iter().any(|it| inside_cycles[it.index()]);
        for &limit in &budget.limits {
            let Limit { metric, scope, .. } = limit;
            let sum = |values: &mut dyn Iterator<Item = u64>| values.fold(0, u64::saturating_add);
            let spent = match scope {
                // The clocks know it even if no tick fell.
                _ if budget.pattern.is_none() && metric == Metric::Cpu => tree.cpu_ns(),
                Scope::Individual => {
                    sum(&mut stacks.iter().map(|&it| metric.of(tree.individual(it))))
                }
                Scope::Inherited => {
                    sum(&mut outermost.iter().map(|&it| metric.of(tree.inherited(it))))
                }
            };
            let mut outcome = Outcome {
                budget,
                limit,
                spent,
                is_lower_bound: is_in_cycle && scope == Scope::Inherited,
                spenders: Vec::new(),
            };
            if outcome.is_over() && failures < EXPLAINED {
                failures += 1;
                let mut counted = covered(tree.profile, stacks, scope);
                if budget.pattern.is_none() {
                    // Stacks with budgets of their own answer for themselves.
                    for stack in with_own_budgets(budgets, &matches, metric) {
                        counted[stack.index()] = false;
                    }
                }
                outcome.spenders = spenders(tree, metric, &counted);
            }
            outcomes.push(outcome);
        }
    }
    Checked { outcomes, faults }
}

/// The stacks of each budget: none if its pattern has a fault.
fn matches(profile: &Profile, budgets: &[Budget]) -> (Vec<Vec<StackId>>, Vec<Fault>) {
    let (names, index) = (Names::of([profile]), StackIndex::new(profile));
    let find = |text: &str| {
        let pattern = names.read(text)?;
        // A budget must not pass from a function that has gone to another that is spelled like it.
        if let Some(name) = pattern.loose_match {
            bail!(
                "it matches only a part of a word, as in {}; write the name out, or use `*`",
                quoted(name)
            );
        }
        let stacks = index.find(&pattern);
        ensure!(!stacks.is_empty(), NO_SUCH_STACK);
        Ok(stacks)
    };
    let (mut matches, mut faults) = (Vec::new(), Vec::new());
    for Budget { pattern, line, .. } in budgets {
        let found = pattern.as_deref().map_or(Ok(vec![StackId::ROOT]), find);
        matches.push(found.unwrap_or_else(|error| {
            let message = format!("cannot use this pattern: {error}");
            faults.push(Fault {
                line: *line,
                message,
            });
            Vec::new()
        }));
        // Each takes a search of all the names.
        if faults.len() == EXPLAINED {
            break;
        }
    }
    (matches, faults)
}

/// Leaves out the stacks that lie below others, whose costs those inherit.
fn outermost(profile: &Profile, stacks: &[StackId]) -> Vec<StackId> {
    let frame = |stack: StackId| profile.stacks[stack.index()].frame;
    let mut tops = stacks.to_vec();
    // One centre never lies below itself.
    if stacks.iter().any(|&it| frame(it) != frame(stacks[0])) {
        let is_inside = at_or_below(profile, stacks);
        tops.retain(|&it| {
            profile
                .parent(it)
                .is_none_or(|parent| !is_inside[parent.index()])
        });
    }
    tops
}

/// For each stack, whether its individual costs count towards a limit on `stacks`.
fn covered(profile: &Profile, stacks: &[StackId], scope: Scope) -> Vec<bool> {
    if scope == Scope::Inherited {
        return at_or_below(profile, stacks);
    }
    let mut marks = vec![false; profile.stacks.len()];
    stacks.iter().for_each(|it| marks[it.index()] = true);
    marks
}

fn with_own_budgets<'a>(
    budgets: &'a [Budget],
    matches: &'a [Vec<StackId>],
    metric: Metric,
) -> impl Iterator<Item = &'a StackId> {
    let limits_it = move |budget: &Budget| {
        budget.pattern.is_some() && budget.limits.iter().any(|it| it.metric == metric)
    };
    let own = budgets
        .iter()
        .zip(matches)
        .filter(move |(budget, _)| limits_it(budget));
    own.flat_map(|(_, stacks)| stacks)
}

fn spenders(tree: &CallTree, metric: Metric, is_counted: &[bool]) -> Vec<(StackId, u64)> {
    let counted = tree.profile.stack_ids().filter(|it| is_counted[it.index()]);
    let costs = counted.map(|it| (it, metric.of(tree.individual(it))));
    let mut spenders = Vec::from_iter(costs.filter(|&(_, cost)| cost > 0));
    let dearest_first = |&(stack, cost): &(StackId, u64)| (Reverse(cost), stack);
    if spenders.len() > SPENDERS {
        spenders.select_nth_unstable_by_key(SPENDERS, dearest_first);
        spenders.truncate(SPENDERS);
    }
    spenders.sort_by_key(dearest_first);
    spenders
}

/// Budgets that a run meets with `slack_percent` to spare: on the total, and on the individual costs
/// of each centre that has any, in order of name.
pub fn from_run(tree: &CallTree, metrics: &[Metric], slack_percent: f64) -> Vec<Budget> {
    let limit = |metric, scope, spent: u64| {
        let most = spent.saturating_add((spent as f64 * slack_percent / 100.0) as u64);
        Limit {
            metric,
            scope,
            most,
            line: 0,
        }
    };
    let total = |&metric: &Metric| match metric {
        Metric::Cpu => limit(metric, Scope::Inherited, tree.cpu_ns()),
        _ => limit(metric, Scope::Inherited, metric.of(tree.total())),
    };
    let mut budgets = vec![Budget {
        pattern: None,
        line: 0,
        limits: metrics.iter().map(total).collect(),
    }];

    // A centre's part of the peak can rise because another's fell, and its time is too noisy.
    let is_steady = |metric: &&Metric| {
        matches!(
            metric,
            Metric::Entries | Metric::Allocs | Metric::Bytes | Metric::Words | Metric::Live
        )
    };
    let mut centres = super::centres(tree, &super::Recursion::new(tree.profile));
    centres.sort_by_key(|centre| &centre.frame.name);
    for centre in centres {
        let spent = metrics
            .iter()
            .filter(is_steady)
            .map(|&it| (it, it.of(&centre.individual)));
        if spent.clone().any(|(_, spent)| spent > 0) {
            let limits = spent.map(|(metric, spent)| limit(metric, Scope::Individual, spent));
            budgets.push(Budget {
                pattern: Some(centre.frame.name.clone()),
                line: 0,
                limits: limits.collect(),
            });
        }
    }
    budgets
}
