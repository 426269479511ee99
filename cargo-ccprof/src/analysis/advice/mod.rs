//! Findings: known faults that the figures show, each with what it costs.
//!
//! A cost is a share of the run's CPU time or of its heap, and findings of every kind are ranked by
//! that share. One below its kind's least share is not a finding.

mod churn;
mod growth;
mod lines;
mod small;
#[cfg(test)]
mod tests;
mod waste;

use super::{CallTree, Centre, percent};
use crate::profile::{Frame, Line, Profile, Site, SiteValue, StackId};

/// A shorter run and a smaller heap count as these, so that most of next to nothing is no finding.
pub const LEAST_CPU_NS: u64 = 10_000_000;
pub const LEAST_HEAP_BYTES: u64 = 4 << 20;

pub struct Finding<'p> {
    pub evidence: Evidence<'p>,
    pub cost: Cost,
    /// `None` for a value site.
    pub centre: Option<&'p Frame>,
    /// Of the centre's stacks, the one with most of the cost.
    pub stack: Option<StackId>,
    pub place: Option<Place<'p>>,
}

/// The kind of fault, and the figures that show it.
#[derive(Debug, PartialEq)]
pub enum Evidence<'p> {
    Regrowth {
        growths: u64,
        most_growths: u64,
        regrown_bytes: u64,
    },
    Temporaries {
        temporaries: u64,
        entries: u64,
    },
    /// Without `--heap`, which tells the two above apart.
    Allocations {
        allocs: u64,
        bytes: u64,
        entries: u64,
    },
    Void {
        byte_ms: u64,
    },
    Drag {
        byte_ms: u64,
        /// Where most of it was last read, and how much.
        last_read: Option<(StackId, u64)>,
    },
    Lag {
        byte_ms: u64,
    },
    OnlyGrows {
        first_bytes: u64,
        last_bytes: u64,
        over_ns: u64,
        rises: u64,
        is_held_at_the_end: bool,
    },
    Dominant {
        site: &'p Site,
        /// `None` for a stride that repeats the one before.
        value: Option<&'p SiteValue>,
        /// The least that it can be.
        count: u64,
    },
    TooSmall {
        entries: u64,
        call_ns: u64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cost {
    pub measure: Measure,
    pub amount: u64,
    /// The run's, in the same unit.
    pub whole: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Measure {
    /// Nanoseconds, by ticks.
    SampledCpu,
    /// Nanoseconds, by an exact count and a usual price.
    EstimatedCpu,
    /// Bytes, averaged over the run.
    MeanHeap,
    /// Bytes, against those at the peak.
    PeakHeap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place<'p> {
    pub file: &'p str,
    pub line: u32,
    pub text: Option<&'p str>,
}

/// The dearest first.
pub fn findings<'p>(tree: &CallTree<'p>, centres: &[Centre<'p>]) -> Vec<Finding<'p>> {
    let mut findings = churn::findings(tree, centres);
    findings.extend(waste::findings(tree, centres));
    findings.extend(growth::findings(tree));
    findings.extend(small::dominant_values(tree));
    findings.extend(small::centres(tree, centres));
    findings.sort_by(|a, b| b.cost.weight().total_cmp(&a.cost.weight()));
    findings
}

impl Cost {
    /// The share, in percent, that findings are ranked by.
    pub fn weight(self) -> f64 {
        let least = match self.measure {
            Measure::SampledCpu | Measure::EstimatedCpu => LEAST_CPU_NS,
            Measure::MeanHeap | Measure::PeakHeap => LEAST_HEAP_BYTES,
        };
        percent(self.amount, self.whole.max(least))
    }

    fn of_cpu(tree: &CallTree, measure: Measure, ns: u64) -> Self {
        Self {
            measure,
            amount: ns.min(tree.cpu_ns()),
            whole: tree.cpu_ns(),
        }
    }
}

impl<'p> Finding<'p> {
    /// One that points at the centre's first line.
    fn in_centre(frame: &'p Frame, evidence: Evidence<'p>, cost: Cost) -> Self {
        let place = frame.source.as_ref().map(|source| Place {
            file: &source.file,
            line: source.first_line,
            text: source.lines.first().map(|line| line.trim()),
        });
        Self {
            evidence,
            cost,
            centre: Some(frame),
            stack: None,
            place,
        }
    }

    /// One that points at the line which made the centre's blocks, where that is known.
    fn of_blocks(
        profile: &'p Profile,
        frame: &'p Frame,
        evidence: Evidence<'p>,
        cost: Cost,
    ) -> Self {
        let finding = Self::in_centre(frame, evidence, cost);
        Self {
            place: lines::calling(profile, frame, &lines::allocators()).or(finding.place),
            ..finding
        }
    }
}

impl<'p> Place<'p> {
    fn of(line: &'p Line) -> Option<Self> {
        Some(Self {
            file: line.file.as_deref()?,
            line: line.line?,
            text: line.text.as_deref(),
        })
    }
}
