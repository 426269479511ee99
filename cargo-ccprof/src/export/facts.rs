//! What several formats say of a run.

use crate::analysis::{CallTree, Metric};
use crate::profile::{Churn, Frame, Origin, Profile, Run, StackId, printable};

/// When the earliest run began, since 1970; zero if that is unknown.
pub fn started_ns(run: &Run) -> u64 {
    run.origins.first().map_or(0, |origin| origin.started_ns)
}

/// When the last run ended; for a profile that does not know, when the first began.
pub fn ended_ns(run: &Run) -> u64 {
    let ends = run.origins.iter().filter_map(|origin| origin.ended_ns);
    ends.max().unwrap_or(started_ns(run))
}

/// The wall-clock time that the runs cover, summed as pprof sums it; zero if one does not know.
pub fn duration_ns(run: &Run) -> u64 {
    let mut origins = run.origins.iter();
    let sum = origins.try_fold(0u64, |sum, it| sum.checked_add(it.duration_ns?));
    sum.unwrap_or(0)
}

/// When the earliest costs began, which in a window is later than the run did.
pub fn covered_from_ns(run: &Run) -> u64 {
    let start = |it: &Origin| it.ended_ns?.checked_sub(it.duration_ns?);
    let starts = run
        .origins
        .iter()
        .map(|it| start(it).unwrap_or(it.started_ns));
    starts.min().unwrap_or(0)
}

/// The end of the heap's timeline, since its process started.
pub fn heap_end_ns(profile: &Profile) -> u64 {
    let censuses = &profile.heap.timeline.censuses;
    censuses.last().map_or(0, |census| census.time_ns)
}

/// The mean CPU time of a tick, if one fell.
pub fn tick_ns(tree: &CallTree) -> Option<u64> {
    tree.total().cpu_ns.checked_div(tree.total().ticks)
}

/// The metrics whose zeros are true zeros.
pub fn measured(run: &Run) -> Vec<Metric> {
    let all = Metric::ALL.into_iter();
    all.filter(|metric| metric.is_measured(run)).collect()
}

/// As pprof spells it.
pub fn unit(metric: Metric) -> &'static str {
    match metric {
        Metric::Entries | Metric::Allocs | Metric::Words => "count",
        Metric::Bytes | Metric::Peak | Metric::Live => "bytes",
        Metric::Cpu | Metric::Wall => "nanoseconds",
        Metric::Lag | Metric::Use | Metric::Drag | Metric::Void => "byte_milliseconds",
    }
}

/// `FILE:LINE`, unless ccprof made the frame.
pub fn place(frame: &Frame) -> Option<String> {
    let source = frame.source.as_ref()?;
    Some(format!("{}:{}", printable(&source.file), source.first_line))
}

/// What is known of each stack's blocks under `--heap`.
pub struct Blocks<'p> {
    by_stack: Vec<Option<&'p Churn>>,
    end_ns: u64,
}

impl<'p> Blocks<'p> {
    pub fn new(profile: &'p Profile) -> Self {
        let mut by_stack = vec![None; profile.stacks.len()];
        for held in &profile.heap.stacks {
            by_stack[held.stack.index()] = Some(&held.churn);
        }
        let end_ns = heap_end_ns(profile);
        Blocks { by_stack, end_ns }
    }

    pub fn of(&self, stack: StackId) -> Option<&'p Churn> {
        self.by_stack[stack.index()]
    }

    /// The sum of their lifetimes. That of a block that was never freed is not recorded, and counts as
    /// the whole run: as zero, it would make a leak look like a temporary.
    pub fn lifetime_ns(&self, stack: StackId) -> u128 {
        self.of(stack).map_or(0, |churn| {
            u128::from(churn.lifetime_ns) + u128::from(churn.live_blocks) * u128::from(self.end_ns)
        })
    }
}
