//! Arithmetic on [`Costs`].

use std::iter::Sum;
use std::ops::AddAssign;

use super::{Costs, Held, Profile};

impl Costs {
    pub(super) const COUNTERS: usize = 10;

    /// The order is that of the profile file.
    pub(super) fn to_array(self) -> [u64; Self::COUNTERS] {
        [
            self.entries,
            self.allocs,
            self.bytes,
            self.words,
            self.cpu_ns,
            self.ticks,
            self.wall_ns,
            self.wall_ticks,
            self.blocked_ns,
            self.suspended_ns,
        ]
    }

    pub(super) fn from_array(counters: [u64; Self::COUNTERS]) -> Costs {
        Costs {
            entries: counters[0],
            allocs: counters[1],
            bytes: counters[2],
            words: counters[3],
            cpu_ns: counters[4],
            ticks: counters[5],
            wall_ns: counters[6],
            wall_ticks: counters[7],
            blocked_ns: counters[8],
            suspended_ns: counters[9],
            held: Held::default(),
        }
    }

    pub fn is_zero(&self) -> bool {
        *self == Costs::default()
    }
}

/// `amount` × `part` / `whole`, and never more than `amount`.
pub fn portion(amount: u64, part: u64, whole: u64) -> u64 {
    (u128::from(amount) * u128::from(part.min(whole)) / u128::from(whole.max(1))) as u64
}

impl Profile {
    /// Each stack's own costs, with threads summed and the heap's figures added.
    pub fn individual_costs(&self) -> Vec<Costs> {
        let mut costs = vec![Costs::default(); self.stacks.len()];
        for record in &self.records {
            costs[record.stack.index()] += record.costs;
        }
        for held in &self.heap.stacks {
            costs[held.stack.index()].held += held.held;
        }
        costs
    }

    /// Adds to each stack's costs those of its descendants.
    pub fn inherit(&self, mut costs: Vec<Costs>) -> Vec<Costs> {
        for stack in self.stack_ids().rev() {
            if let Some(parent) = self.parent(stack) {
                // An awaiter's suspended time already covers that of the centres it awaits.
                let passed_up = Costs {
                    suspended_ns: 0,
                    ..costs[stack.index()]
                };
                costs[parent.index()] += passed_up;
            }
        }
        costs
    }
}

impl AddAssign for Costs {
    fn add_assign(&mut self, other: Costs) {
        let mut sums = self.to_array();
        for (sum, added) in sums.iter_mut().zip(other.to_array()) {
            *sum = sum.saturating_add(added);
        }
        self.held += other.held;
        *self = Costs {
            held: self.held,
            ..Costs::from_array(sums)
        };
    }
}

impl Sum for Costs {
    fn sum<I: Iterator<Item = Costs>>(costs: I) -> Costs {
        let mut total = Costs::default();
        costs.for_each(|each| total += each);
        total
    }
}
