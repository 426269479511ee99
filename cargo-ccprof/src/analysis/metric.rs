//! The figures that a flamegraph or an export can be weighed by.

use crate::profile::{Costs, Reads, Run};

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
    /// Bytes still allocated at the heap's peak (needs a run with --heap)
    Peak,
    /// Bytes still allocated at exit (needs a run with --heap)
    Live,
    /// Byte-milliseconds before a block's first use (needs a run with --ldv)
    Lag,
    /// Byte-milliseconds from its first use to its last (needs a run with --ldv)
    Use,
    /// Byte-milliseconds after its last use (needs a run with --ldv)
    Drag,
    /// Byte-milliseconds of blocks that are never used (needs a run with --ldv)
    Void,
}

impl Metric {
    pub const ALL: [Metric; 12] = [
        Metric::Cpu,
        Metric::Wall,
        Metric::Bytes,
        Metric::Allocs,
        Metric::Words,
        Metric::Entries,
        Metric::Peak,
        Metric::Live,
        Metric::Lag,
        Metric::Use,
        Metric::Drag,
        Metric::Void,
    ];

    /// The states in which memory is wasted.
    pub const WASTE: [Metric; 3] = [Metric::Lag, Metric::Drag, Metric::Void];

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
            Metric::Peak => "peak",
            Metric::Live => "live",
            Metric::Lag => "lag",
            Metric::Use => "use",
            Metric::Drag => "drag",
            Metric::Void => "void",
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
            Metric::Peak => costs.held.peak,
            Metric::Live => costs.held.live,
            Metric::Lag => costs.held.states.lag,
            Metric::Use => costs.held.states.in_use,
            Metric::Drag => costs.held.states.drag,
            Metric::Void => costs.held.states.void,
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

    /// Whether it measures live blocks, which belong to no thread.
    pub fn is_of_the_heap(self) -> bool {
        use Metric::*;
        matches!(self, Peak | Live | Lag | Use | Drag | Void)
    }

    /// If not, its zeros mean "unknown" and must not be shown.
    pub fn is_measured(self, run: &Run) -> bool {
        match self {
            Metric::Entries | Metric::Cpu => true,
            Metric::Allocs | Metric::Bytes | Metric::Words => run.allocations_seen,
            Metric::Wall => run.wall,
            Metric::Peak | Metric::Live => run.heap.is_some(),
            Metric::Lag | Metric::Use | Metric::Drag => run.heap >= Some(Reads::Declared),
            Metric::Void => run.heap > Some(Reads::Declared),
        }
    }
}
