//! Time spent in the allocator: on growing blocks, on temporaries, or on whatever it may be.

use super::lines::{self, GROWERS, MAKERS};
use super::{Cost, Evidence, Finding, Measure};
use crate::analysis::{CallTree, Centre, Metric};
use crate::profile::{Category, Churn, StackId, portion};

/// In percent. It takes more if few ticks bear the estimates out, or if the calls may all be needed.
const LEAST_SHARE: f64 = 2.0;
const LEAST_DOUBTFUL_SHARE: f64 = 5.0;
/// Fewer are no habit.
const LEAST_CALLS: u64 = 12;
/// With fewer in a centre's allocator calls, their time is estimated.
const ENOUGH_TICKS: u64 = 8;

/// What a call of the allocator costs, and each kibibyte that it copies or maps.
struct Price {
    call_ns: u64,
    kibibyte_ns: u64,
}

const USUAL: Price = Price {
    call_ns: 15,
    kibibyte_ns: 30,
};
/// Ticks beyond this are for freeing what other centres made.
const HIGHEST: Price = Price {
    call_ns: 500,
    kibibyte_ns: 1000,
};

/// Some of one centre's calls of the allocator.
struct Calls {
    count: u64,
    /// Those that they must copy.
    copied_bytes: u64,
}

/// The ticks that fell in the allocator.
#[derive(Clone, Copy)]
struct Ticks {
    in_centre: u64,
    in_run: u64,
}

impl Price {
    fn of(&self, calls: u64, bytes: u64) -> u64 {
        (calls.saturating_mul(self.call_ns))
            .saturating_add((bytes / 1024).saturating_mul(self.kibibyte_ns))
    }
}

pub fn findings<'p>(tree: &CallTree<'p>, centres: &[Centre<'p>]) -> Vec<Finding<'p>> {
    let profile = tree.profile;
    let frame_of = |stack: StackId| profile.stacks[stack.index()].frame.index();
    let mut ticks = vec![0; profile.frames.len()];
    for sample in &profile.samples {
        if sample.category == Category::Allocator {
            ticks[frame_of(sample.stack)] += sample.ticks;
        }
    }
    let mut churns = vec![Churn::default(); profile.frames.len()];
    for held in &profile.heap.stacks {
        churns[frame_of(held.stack)] += &held.churn;
    }

    let in_run = ticks.iter().sum();
    let least_share = match profile.run.heap.is_some() && in_run >= ENOUGH_TICKS {
        true => LEAST_SHARE,
        false => LEAST_DOUBTFUL_SHARE,
    };

    let mut findings = Vec::new();
    for centre in centres {
        let (churn, in_centre) = (&churns[centre.id.index()], ticks[centre.id.index()]);
        let suspects = match profile.run.heap {
            Some(_) => Vec::from(explained(centre, churn)),
            None => vec![unexplained(centre)],
        };
        for (evidence, calls) in suspects {
            let cost = cost(tree, centre, Ticks { in_centre, in_run }, &calls);
            if calls.count >= LEAST_CALLS && cost.weight() >= least_share {
                findings.push(located(tree, centre, evidence, cost));
            }
        }
    }
    findings
}

fn explained(centre: &Centre, churn: &Churn) -> [(Evidence<'static>, Calls); 2] {
    let regrowth = Evidence::Regrowth {
        growths: churn.growths,
        most_growths: churn.most_growths,
        regrown_bytes: churn.regrown_bytes,
    };
    let growths = Calls {
        count: churn.growths,
        copied_bytes: churn.regrown_bytes,
    };
    let temporaries = Evidence::Temporaries {
        temporaries: churn.temporaries,
        entries: centre.individual.entries,
    };
    let makings = Calls {
        count: churn.temporaries,
        copied_bytes: 0,
    };
    [(regrowth, growths), (temporaries, makings)]
}

fn unexplained(centre: &Centre) -> (Evidence<'static>, Calls) {
    let costs = &centre.individual;
    let evidence = Evidence::Allocations {
        allocs: costs.allocs,
        bytes: costs.bytes,
        entries: costs.entries,
    };
    let calls = Calls {
        count: costs.allocs,
        copied_bytes: 0,
    };
    (evidence, calls)
}

/// The calls' part of the time in the allocator.
fn cost(tree: &CallTree, centre: &Centre, ticks: Ticks, calls: &Calls) -> Cost {
    let part = |amount| portion(amount, calls.count, centre.individual.allocs);
    let time_of = |ticks: u64| Some(part(ticks.saturating_mul(tree.tick_ns(Metric::Cpu)?)));
    let highest_ns = HIGHEST.of(calls.count, part(centre.individual.bytes));
    let is_sound = |&ns: &u64| ticks.in_centre >= ENOUGH_TICKS && ns <= highest_ns;
    if let Some(ns) = time_of(ticks.in_centre).filter(is_sound) {
        return Cost::of_cpu(tree, Measure::SampledCpu, ns);
    }
    // An estimate may not say much more than the ticks do: a large block moves without a copy.
    // What a centre returns is freed under others, so its part of the run's ticks counts too.
    let by_count = portion(ticks.in_run, centre.individual.allocs, tree.total().allocs);
    let allowed_ticks = ticks.in_centre.saturating_add(2).max(by_count);
    let allowed_ns = time_of(allowed_ticks).unwrap_or(u64::MAX);
    let usual_ns = USUAL.of(calls.count, calls.copied_bytes);
    Cost::of_cpu(tree, Measure::EstimatedCpu, usual_ns.min(allowed_ns))
}

fn located<'p>(
    tree: &CallTree<'p>,
    centre: &Centre<'p>,
    evidence: Evidence<'p>,
    cost: Cost,
) -> Finding<'p> {
    let profile = tree.profile;
    let is_own = |stack: &StackId| profile.stacks[stack.index()].frame == centre.id;
    let dearest = |count: fn(&Churn) -> u64| {
        let own = profile.heap.stacks.iter().filter(|it| is_own(&it.stack));
        own.max_by_key(|it| count(&it.churn)).map(|it| it.stack)
    };
    let (stack, callees) = match evidence {
        Evidence::Regrowth { .. } => (dearest(|churn| churn.growths), GROWERS.to_vec()),
        Evidence::Temporaries { .. } => (dearest(|churn| churn.temporaries), MAKERS.to_vec()),
        _ => {
            let own = profile.stack_ids().filter(is_own);
            let stack = own.max_by_key(|&stack| tree.individual(stack).allocs);
            (stack, lines::allocators())
        }
    };
    let finding = Finding::in_centre(centre.frame, evidence, cost);
    Finding {
        stack,
        place: lines::calling(profile, centre.frame, &callees).or(finding.place),
        ..finding
    }
}
