//! What counting an allocation adds.

use anyhow::Result;

use super::Part;
use super::comparison::{Comparison, Reference::Peer};
use crate::loops::{self, Loop};
use crate::profiler::Profiler::*;
use crate::{bench::Bench, table::Table, target::Target::OneIn};

pub const PART: Part = Part {
    name: "allocation",
    title: "An allocation and its free",
    run,
};

fn run(bench: &mut Bench) -> Result<Table> {
    let profilers = &[Ccprof, HotpathAlloc, Heaptrack, Dhat];
    let loops = [Loop::new("allocation", profilers)];
    let comparison = Comparison {
        caption: "Nanoseconds to allocate and free 64 bytes, and what each profiler adds.",
        profilers,
        targets: &[(Peer(HotpathAlloc), OneIn(8))],
        without_target: &[],
    };
    Ok(comparison.table(&loops, &loops::measure(bench, &loops)?))
}
