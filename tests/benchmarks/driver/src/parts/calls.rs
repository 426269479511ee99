//! What entering and leaving a centre adds.

use anyhow::Result;

use super::Part;
use super::comparison::{Comparison, Reference::Peer};
use crate::loops::{self, Loop};
use crate::profiler::Profiler::*;
use crate::{bench::Bench, table::Table, target::Target::OneIn};

pub const PART: Part = Part {
    name: "calls",
    title: "A call",
    run,
};

fn run(bench: &mut Bench) -> Result<Table> {
    let profilers = &[Ccprof, Firestorm, Hotpath, HotpathCountOnly, Ghc];
    let loops = [
        Loop::new("one-leaf", profilers),
        Loop::new("siblings", profilers),
        Loop::new("shared-leaf", profilers),
        Loop::new("direct-recursion", profilers),
        Loop::new("tree-recursion", profilers),
        Loop::new("mutual-recursion", profilers),
        Loop {
            workload: "many_centres",
            shape: "many-centres",
            profilers: &[Ccprof, Firestorm, Hotpath, HotpathCountOnly],
            // hotpath needs seconds to sum up so many functions, and there is only one copy to time.
            rounds: 3,
        },
    ];
    let comparison = Comparison {
        caption: "Nanoseconds for a call, and what each profiler adds. GHC adds to its own baseline.",
        profilers,
        targets: &[(Peer(Firestorm), OneIn(25)), (Peer(Ghc), OneIn(2))],
        without_target: &["many-centres"],
    };
    Ok(comparison.table(&loops, &loops::measure(bench, &loops)?))
}
