//! What changed between two profiles. Frames are matched by name, and stacks by their frames.

mod gate;
mod noise;
mod outline;
mod sites;
#[cfg(test)]
mod tests;

use std::ops::AddAssign;

use foldhash::HashMap;

use super::Metric;
use super::filter::{Stacks, charges};
use crate::profile::{Costs, Frame, FrameId, Profile, Stack, StackId};

pub use gate::{Breach, Gate};
pub use noise::{DEFAULT_DRIFT_PERCENT, Noise};
pub use outline::{Node, outline};
pub use sites::{Share, SiteChange, site_changes};

/// One figure, before and after.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pair {
    pub old: u64,
    pub new: u64,
}

/// Which profiles have a stack, whatever it cost there.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Presence {
    pub old: bool,
    pub new: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Grew,
    Appeared,
    Shrank,
    Vanished,
}

/// Two profiles on one tree, which has the stacks of both.
pub struct Comparison<'p> {
    pub old: &'p Profile,
    pub new: &'p Profile,
    frames: Vec<&'p Frame>,
    stacks: Vec<Stack>,
    presence: Vec<Presence>,
    /// For the old profile and the new, each stack's id here.
    places: [Vec<StackId>; 2],
    totals: [Costs; 2],
    drift_percent: f64,
}

/// One metric of a comparison.
pub struct Difference<'c> {
    pub comparison: &'c Comparison<'c>,
    pub metric: Metric,
    pub total: Pair,
    pub noise: Noise,
    individual: Vec<Pair>,
}

/// The individual cost of a stack, or of a centre, that changed by more than its noise.
#[derive(Clone, Copy, Debug)]
pub struct Change<Id> {
    pub id: Id,
    pub amounts: Pair,
    pub verdict: Verdict,
}

impl<'p> Comparison<'p> {
    /// `drift_percent` is how much faster or slower the same work may run another time.
    pub fn new(old: &'p Profile, new: &'p Profile, drift_percent: f64) -> Self {
        let mut frames = vec![new.leaf(StackId::ROOT)];
        let mut frame_ids = HashMap::from_iter([(&frames[0].name, FrameId(0))]);
        let mut stacks = Stacks::new(FrameId(0));
        // The new one goes first, so that a frame has its new place in the source.
        let [in_new, in_old] = [new, old].map(|profile| {
            let ids = Vec::from_iter(profile.frames.iter().map(|frame| {
                *frame_ids.entry(&frame.name).or_insert_with(|| {
                    frames.push(frame);
                    FrameId(frames.len() as u32 - 1)
                })
            }));
            let mut places: Vec<StackId> = Vec::with_capacity(profile.stacks.len());
            for Stack { parent, frame } in &profile.stacks {
                let place = parent.map(|it| stacks.child(places[it.index()], ids[frame.index()]));
                places.push(place.unwrap_or(StackId::ROOT));
            }
            places
        });
        let stacks = stacks.into_table();
        let mut presence = vec![Presence::default(); stacks.len()];
        in_old.iter().for_each(|it| presence[it.index()].old = true);
        in_new.iter().for_each(|it| presence[it.index()].new = true);
        Comparison {
            old,
            new,
            frames,
            stacks,
            presence,
            places: [in_old, in_new],
            totals: [old, new].map(|it| charges(it).map(|(_, costs)| costs).sum()),
            drift_percent,
        }
    }

    pub fn is_measured_in_both(&self, metric: Metric) -> bool {
        metric.is_measured(&self.old.run) && metric.is_measured(&self.new.run)
    }

    /// Words only repeat bytes, and memory in use is not a cost to cut.
    pub fn default_metrics(&self) -> Vec<Metric> {
        let all = Metric::ALL.into_iter();
        let telling = all.filter(|it| !matches!(it, Metric::Words | Metric::Use));
        telling.filter(|&it| self.is_measured_in_both(it)).collect()
    }

    pub fn difference(&self, metric: Metric) -> Difference<'_> {
        let mut individual = vec![Pair::default(); self.stacks.len()];
        let [in_old, in_new] = &self.places;
        for (stack, costs) in charges(self.old) {
            individual[in_old[stack.index()].index()] += Pair {
                old: metric.of(&costs),
                new: 0,
            };
        }
        for (stack, costs) in charges(self.new) {
            individual[in_new[stack.index()].index()] += Pair {
                old: 0,
                new: metric.of(&costs),
            };
        }
        let [mut old, mut new] = self.totals.each_ref().map(|total| metric.of(total));
        if metric == Metric::Cpu {
            // The clocks know the total even if no tick fell.
            (old, new) = (old.max(self.old.run.cpu_ns), new.max(self.new.run.cpu_ns));
        }
        let charged = individual.iter().filter(|it| it.larger() > 0).count();
        Difference {
            comparison: self,
            metric,
            total: Pair { old, new },
            noise: Noise::of(self, metric, charged),
            individual,
        }
    }

    pub fn frame(&self, id: FrameId) -> &'p Frame {
        self.frames[id.index()]
    }

    pub fn leaf(&self, stack: StackId) -> FrameId {
        self.stacks[stack.index()].frame
    }

    /// The names of a stack's frames, innermost first.
    pub fn callers(&self, stack: StackId) -> impl Iterator<Item = &'p str> {
        let stacks = std::iter::successors(Some(stack), |it| self.stacks[it.index()].parent);
        stacks.map(|it| self.frame(self.leaf(it)).name.as_str())
    }
}

impl Difference<'_> {
    /// `None` if the change is no more than noise.
    pub fn verdict(&self, amounts: Pair, presence: Presence) -> Option<Verdict> {
        let verdict = match presence {
            Presence { old: false, .. } => Verdict::Appeared,
            Presence { new: false, .. } => Verdict::Vanished,
            _ if amounts.new > amounts.old => Verdict::Grew,
            _ => Verdict::Shrank,
        };
        self.noise
            .is_exceeded(amounts.old, amounts.new)
            .then_some(verdict)
    }

    pub fn total_verdict(&self) -> Option<Verdict> {
        self.verdict(
            self.total,
            Presence {
                old: true,
                new: true,
            },
        )
    }

    pub fn stacks(&self) -> Vec<Change<StackId>> {
        self.changes(StackId, &self.individual, &self.comparison.presence)
    }

    pub fn centres(&self) -> Vec<Change<FrameId>> {
        let Comparison {
            frames,
            stacks,
            presence,
            ..
        } = self.comparison;
        let mut sums = vec![Pair::default(); frames.len()];
        let mut anywhere = vec![Presence::default(); frames.len()];
        for (index, stack) in stacks.iter().enumerate() {
            sums[stack.frame.index()] += self.individual[index];
            anywhere[stack.frame.index()] += presence[index];
        }
        self.changes(FrameId, &sums, &anywhere)
    }

    fn changes<Id>(
        &self,
        id: fn(u32) -> Id,
        amounts: &[Pair],
        presence: &[Presence],
    ) -> Vec<Change<Id>> {
        let rows = (0..).zip(amounts.iter().zip(presence));
        let changes = rows.filter_map(|(index, (&amounts, &presence))| {
            let verdict = self.verdict(amounts, presence)?;
            Some(Change {
                id: id(index),
                amounts,
                verdict,
            })
        });
        changes.collect()
    }
}

impl Pair {
    pub fn larger(self) -> u64 {
        self.old.max(self.new)
    }

    /// The size of the change, whichever way it went.
    pub fn distance(self) -> u64 {
        self.old.abs_diff(self.new)
    }

    /// Negative for a fall, and infinite for a growth from zero.
    pub fn growth_percent(self) -> f64 {
        match i128::from(self.new) - i128::from(self.old) {
            0 => 0.0,
            growth => (100 * growth) as f64 / self.old as f64,
        }
    }
}

impl AddAssign for Pair {
    fn add_assign(&mut self, other: Pair) {
        self.old = self.old.saturating_add(other.old);
        self.new = self.new.saturating_add(other.new);
    }
}

impl AddAssign for Presence {
    fn add_assign(&mut self, other: Presence) {
        self.old |= other.old;
        self.new |= other.new;
    }
}
