//! What following a future adds.

use anyhow::Result;

use super::Part;
use super::comparison::Comparison;
use super::comparison::Reference::{Call, Peer};
use crate::loops::{self, Loop};
use crate::profiler::Profiler::*;
use crate::target::Target::{OneIn, Times};
use crate::{bench::Bench, table::Table};

pub const PART: Part = Part {
    name: "poll",
    title: "A poll",
    run,
};

fn run(bench: &mut Bench) -> Result<Table> {
    // hotpath's default times a future from start to end and wraps no poll, so it sets no target.
    let profilers = &[Ccprof, HotpathFuture, Tracing, Hotpath, HotpathAlloc];
    let loops = [
        Loop::new("poll", profilers),
        Loop::new("ready", profilers),
        Loop::new("siblings", &[Ccprof]),
    ];
    let comparison = Comparison {
        caption: "Nanoseconds for one poll of a pending future (poll) and for a whole async call \
                  that is ready at once (ready), and what each profiler adds.",
        profilers,
        targets: &[
            (Call("siblings"), Times(2.0)),
            (Peer(HotpathFuture), OneIn(10)),
            (Peer(Tracing), OneIn(10)),
        ],
        without_target: &["ready", "siblings"],
    };
    Ok(comparison.table(&loops, &loops::measure(bench, &loops)?))
}
