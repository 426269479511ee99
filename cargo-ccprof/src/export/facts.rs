//! What several formats say of a run.

use crate::analysis::{CallTree, Metric};
use crate::profile::Run;

/// The program's file name, without its folder.
pub fn program(command: &[String]) -> Option<&str> {
    command.first()?.rsplit('/').next()
}

/// When the earliest run began, since 1970; zero if that is unknown.
pub fn started_ns(run: &Run) -> u64 {
    run.origins.first().map_or(0, |origin| origin.started_ns)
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
