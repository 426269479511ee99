//! The figures that a flamegraph or an export can be weighed by.

use crate::profile::{Costs, Run};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Metric {
    /// Times entered
    Entries,
    /// Allocations made
    Allocs,
    /// Bytes allocated in total
    Bytes,
    /// Machine words allocated in total
    Words,
    /// CPU time, in nanoseconds
    Cpu,
    /// Wall-clock time, in nanoseconds (needs a run with --wall)
    Wall,
}

impl Metric {
    pub const ALL: [Metric; 6] = [
        Metric::Cpu,
        Metric::Wall,
        Metric::Bytes,
        Metric::Allocs,
        Metric::Words,
        Metric::Entries,
    ];

    /// What makes a row matter, the weightiest first.
    pub const RANKING: [Metric; 4] = [Metric::Cpu, Metric::Bytes, Metric::Allocs, Metric::Entries];

    pub fn name(self) -> &'static str {
        match self {
            Metric::Entries => "entries",
            Metric::Allocs => "allocs",
            Metric::Bytes => "bytes",
            Metric::Words => "words",
            Metric::Cpu => "cpu",
            Metric::Wall => "wall",
        }
    }

    pub fn of(self, costs: &Costs) -> u64 {
        match self {
            Metric::Entries => costs.entries,
            Metric::Allocs => costs.allocs,
            Metric::Bytes => costs.bytes,
            Metric::Words => costs.words,
            Metric::Cpu => costs.cpu_ns,
            Metric::Wall => costs.wall_ns,
        }
    }

    /// The samples behind the figure; `None` if it is exact.
    pub fn ticks(self, costs: &Costs) -> Option<u64> {
        match self {
            Metric::Cpu => Some(costs.ticks),
            Metric::Wall => Some(costs.wall_ticks),
            _ => None,
        }
    }

    /// If not, its zeros mean "unknown" and must not be shown.
    pub fn is_measured(self, run: &Run) -> bool {
        match self {
            Metric::Entries | Metric::Cpu => true,
            Metric::Allocs | Metric::Bytes | Metric::Words => run.allocations_seen,
            Metric::Wall => run.wall,
        }
    }
}
