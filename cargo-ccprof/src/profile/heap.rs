//! What `--heap` and `--ldv` add to a profile. Threads are always summed here, since a block may be
//! made by one, read by another and freed by a third.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use super::{LocationId, StackId};

/// Which reads of the heap were seen. The earlier says less.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reads {
    /// None, under `--heap`.
    None,
    /// Only those that `used` declared. Blocks that had none are untracked, not void.
    Declared,
    /// Drops were taken for uses, so drag and void are lower bounds.
    WithDrops,
    /// Those of other linked code were not, so drag and void are upper bounds.
    OfRust,
    All,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Heap {
    /// At most one for each stack.
    pub stacks: Vec<HeapStack>,
    pub last_uses: Vec<LastUse>,
    /// That of the process with the highest peak.
    pub timeline: Timeline,
}

/// The blocks that one stack allocated, or was the last to resize.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HeapStack {
    pub stack: StackId,
    pub held: Held,
    pub churn: Churn,
}

/// The figures that are inherited like other costs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Held {
    /// Bytes at the peak of the process whose peak was the highest.
    pub peak: u64,
    /// Bytes at the end.
    pub live: u64,
    /// Byte-milliseconds.
    pub states: States,
}

/// A figure for each state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct States {
    pub lag: u64,
    #[serde(rename = "use")]
    pub in_use: u64,
    pub drag: u64,
    /// Under [`Reads::Declared`], untracked.
    pub void: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Churn {
    pub peak_blocks: u64,
    pub live_blocks: u64,
    /// Allocations and reallocations of up to 16 bytes, 32, 64 and so on, without the zeros at the end.
    pub sizes: Vec<u64>,
    /// Freed blocks that lived for less than 10 ms, 100 ms and so on, likewise.
    pub lifetimes: Vec<u64>,
    /// The sum of their lifetimes.
    pub lifetime_ns: u64,
    pub temporaries: u64,
    /// Reallocations to a larger size, and the sizes before them.
    pub growths: u64,
    pub regrown_bytes: u64,
    /// The most times that one block grew.
    pub most_growths: u64,
}

/// The part of a stack's drag whose blocks were last read at one place.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LastUse {
    pub stack: StackId,
    pub reader: StackId,
    pub location: Option<LocationId>,
    /// Byte-milliseconds.
    pub drag: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Timeline {
    /// In order of time. The last is the end of the run.
    pub censuses: Vec<Census>,
    pub marks: Vec<Mark>,
    pub peak_ns: u64,
    /// How far the true peak may be above the one found; zero if one thread used the heap.
    pub peak_error: u64,
    /// All that were taken, of which only some are kept.
    pub censuses_taken: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Census {
    /// Since the process started.
    pub time_ns: u64,
    pub live: u64,
    /// The most live bytes that were seen since the census before.
    pub highest: u64,
    pub resident: u64,
    /// The stacks that held the most, and their bytes.
    pub stacks: Vec<(StackId, u64)>,
    /// In bytes; zeros without `--ldv`.
    pub states: States,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    pub time_ns: u64,
    pub text: String,
}

impl States {
    /// In the order of the fields.
    pub fn to_array(self) -> [u64; 4] {
        [self.lag, self.in_use, self.drag, self.void]
    }

    pub fn from_array([lag, in_use, drag, void]: [u64; 4]) -> Self {
        Self {
            lag,
            in_use,
            drag,
            void,
        }
    }
}

fn add_each(sums: &mut [u64], added: &[u64]) {
    sums.iter_mut()
        .zip(added)
        .for_each(|(sum, added)| *sum = sum.saturating_add(*added));
}

impl AddAssign for Held {
    fn add_assign(&mut self, other: Self) {
        let mut states = self.states.to_array();
        add_each(&mut states, &other.states.to_array());
        *self = Self {
            peak: self.peak.saturating_add(other.peak),
            live: self.live.saturating_add(other.live),
            states: States::from_array(states),
        };
    }
}

impl AddAssign<&Churn> for Churn {
    fn add_assign(&mut self, other: &Self) {
        for (sums, added) in [
            (&mut self.sizes, &other.sizes),
            (&mut self.lifetimes, &other.lifetimes),
        ] {
            sums.resize(sums.len().max(added.len()), 0);
            add_each(sums, added);
        }
        for (sum, added) in [
            (&mut self.peak_blocks, other.peak_blocks),
            (&mut self.live_blocks, other.live_blocks),
            (&mut self.lifetime_ns, other.lifetime_ns),
            (&mut self.temporaries, other.temporaries),
            (&mut self.growths, other.growths),
            (&mut self.regrown_bytes, other.regrown_bytes),
        ] {
            *sum = sum.saturating_add(added);
        }
        self.most_growths = self.most_growths.max(other.most_growths);
    }
}

impl Heap {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn peak(&self) -> u64 {
        self.stacks
            .iter()
            .fold(0, |sum, stack| sum.saturating_add(stack.held.peak))
    }

    /// Every mention of a stack.
    pub(super) fn stack_ids_mut(&mut self) -> impl Iterator<Item = &mut StackId> {
        let bands = self
            .timeline
            .censuses
            .iter_mut()
            .flat_map(|census| &mut census.stacks);
        (self.stacks.iter_mut().map(|held| &mut held.stack))
            .chain(
                self.last_uses
                    .iter_mut()
                    .flat_map(|last| [&mut last.stack, &mut last.reader]),
            )
            .chain(bands.map(|(stack, _)| stack))
    }
}
