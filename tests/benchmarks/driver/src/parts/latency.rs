//! What timing every call adds.

use anyhow::Result;

use super::Part;
use super::comparison::{Comparison, Reference::Peer};
use crate::loops::{self, Loop};
use crate::profiler::Profiler::*;
use crate::{bench::Bench, table::Table, target::Target::OneIn};

pub const PART: Part = Part {
    name: "latency",
    title: "A call under `--latency`",
    run,
};

fn run(bench: &mut Bench) -> Result<Table> {
    let profilers = &[CcprofLatency, Hotpath];
    let loops = [Loop::new("siblings", profilers)];
    let comparison = Comparison {
        caption: "Nanoseconds for a call, and what each profiler adds to time it.",
        profilers,
        targets: &[(Peer(Hotpath), OneIn(2))],
        without_target: &[],
    };
    Ok(comparison.table(&loops, &loops::measure(bench, &loops)?))
}
