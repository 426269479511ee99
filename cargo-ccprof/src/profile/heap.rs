//! What `--heap` and `--ldv` add to a profile. Threads are always summed here, since a block may be
//! made by one, read by another and freed by a third.

use std::mem::take;
use std::ops::AddAssign;

use foldhash::HashMap;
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
    /// Some may have been missed, as those of C code are, so drag and void are upper bounds.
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
    /// In a merged profile, the other runs' series, the highest peak first.
    #[serde(default)]
    pub other_runs: Vec<Series>,
}

/// What belongs to one run, and cannot be added to another's.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Series {
    pub timeline: Timeline,
    /// Each stack that held anything at the peak, with its bytes and blocks.
    pub at_peak: Vec<(StackId, u64, u64)>,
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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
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

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Timeline {
    /// When the process started, since 1970.
    #[serde(default)]
    pub started_ns: u64,
    /// In order of time. The last is the end of the run.
    pub censuses: Vec<Census>,
    pub marks: Vec<Mark>,
    pub peak_ns: u64,
    /// How far the true peak may be above the one found; zero if one thread used the heap.
    pub peak_error: u64,
    /// All that were taken, of which only some are kept.
    pub censuses_taken: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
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

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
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

impl Series {
    pub fn peak(&self) -> u64 {
        (self.at_peak.iter()).fold(0, |sum, &(_, bytes, _)| sum.saturating_add(bytes))
    }
}

impl Heap {
    pub fn peak(&self) -> u64 {
        self.stacks
            .iter()
            .fold(0, |sum, stack| sum.saturating_add(stack.held.peak))
    }

    pub fn timelines(&self) -> impl Iterator<Item = &Timeline> {
        let others = self.other_runs.iter().map(|series| &series.timeline);
        [&self.timeline].into_iter().chain(others)
    }

    /// Every mention of a stack.
    pub fn stack_ids(&self) -> impl Iterator<Item = StackId> {
        let censuses = self.timelines().flat_map(|timeline| &timeline.censuses);
        let peaks = self.other_runs.iter().flat_map(|series| &series.at_peak);
        (self.stacks.iter().map(|held| held.stack))
            .chain(
                self.last_uses
                    .iter()
                    .flat_map(|last| [last.stack, last.reader]),
            )
            .chain(
                censuses
                    .flat_map(|census| &census.stacks)
                    .map(|&(stack, _)| stack),
            )
            .chain(peaks.map(|&(stack, ..)| stack))
    }

    /// The same, to change them.
    pub fn stack_ids_mut(&mut self) -> impl Iterator<Item = &mut StackId> {
        fn bands(timeline: &mut Timeline) -> impl Iterator<Item = &mut StackId> {
            let bands = timeline
                .censuses
                .iter_mut()
                .flat_map(|census| &mut census.stacks);
            bands.map(|(stack, _)| stack)
        }
        let uses = self
            .last_uses
            .iter_mut()
            .flat_map(|last| [&mut last.stack, &mut last.reader]);
        let others = self.other_runs.iter_mut().flat_map(|series| {
            bands(&mut series.timeline).chain(series.at_peak.iter_mut().map(|(stack, ..)| stack))
        });
        (self.stacks.iter_mut().map(|held| &mut held.stack))
            .chain(uses)
            .chain(bands(&mut self.timeline))
            .chain(others)
    }

    /// Takes every run's series out, the shown one first. What stays can be summed.
    pub(super) fn take_series(&mut self) -> Vec<Series> {
        let peaks = self
            .stacks
            .iter_mut()
            .map(|HeapStack { stack, held, churn }| {
                (*stack, take(&mut held.peak), take(&mut churn.peak_blocks))
            });
        let shown = Series {
            at_peak: peaks
                .filter(|&(_, bytes, blocks)| bytes > 0 || blocks > 0)
                .collect(),
            timeline: take(&mut self.timeline),
        };
        [shown]
            .into_iter()
            .chain(take(&mut self.other_runs))
            .collect()
    }

    /// Undoes [`Self::take_series`], and shows the one at `index`.
    pub(super) fn show_series(&mut self, mut series: Vec<Series>, index: usize) {
        let shown = series.remove(index);
        let rows: HashMap<StackId, usize> =
            self.stacks.iter().map(|held| held.stack).zip(0..).collect();
        for (stack, bytes, blocks) in shown.at_peak {
            if let Some(&row) = rows.get(&stack) {
                let HeapStack { held, churn, .. } = &mut self.stacks[row];
                held.peak = held.peak.saturating_add(bytes);
                churn.peak_blocks = churn.peak_blocks.saturating_add(blocks);
            }
        }
        (self.timeline, self.other_runs) = (shown.timeline, series);
    }
}
