//! What following blocks, and their reads, adds to whole programs.

use anyhow::Result;

use super::{Part, document};
use crate::counts::Counts;
use crate::profiler::Profiler::*;
use crate::table::{Table, number, or_missing};
use crate::whole_process::{self, Program};
use crate::{bench::Bench, loops::THREADS, target::Target};

pub const PART: Part = Part {
    name: "heap",
    title: "`--heap` and `--ldv`",
    run,
};

const ROUNDS: usize = 15;
const OF_HEAPTRACKS_OVERHEAD: Target = Target::OneIn(30);
const OF_DHATS_TIME: Target = Target::OneIn(12);

pub const MAPS: Collection = Collection {
    kind: "maps",
    allocations: 4 * (1 + 3 * 100_000),
};
pub const SUMS: Collection = Collection {
    kind: "sums",
    allocations: 1 + 100,
};

/// A kind of `collections`, and the allocations that one thread of it makes.
pub struct Collection {
    kind: &'static str,
    allocations: u64,
}

impl Collection {
    /// One for each of [`THREADS`].
    pub fn programs(&self) -> [Program; 2] {
        let made = Counts {
            entries: 1,
            allocations: self.allocations,
        };
        THREADS.map(|threads| Program {
            workload: "collections",
            arguments: vec![self.kind.to_owned(), threads.to_string()],
            made: made.times(threads as u64),
        })
    }
}

fn run(bench: &mut Bench) -> Result<Table> {
    let mut programs = Vec::from(document::parsers(bench)?);
    programs.extend([MAPS, SUMS].iter().flat_map(Collection::programs));
    let results = whole_process::measure(
        bench,
        &programs,
        &[CcprofHeap, CcprofLdv, Heaptrack, ValgrindDhat],
        ROUNDS,
    )?;

    let targets = [
        format!("overhead ÷ heaptrack's ({OF_HEAPTRACKS_OVERHEAD})"),
        format!("time ÷ DHAT's ({OF_DHATS_TIME})"),
    ];
    let mut table = Table::new(
        "CPU time of the whole process tree, and each profiler's as a multiple of it.",
        [
            "program",
            "threads",
            "plain, ms",
            "`--heap`",
            "heaptrack",
            &targets[0],
            "`--ldv`",
            "valgrind DHAT",
            &targets[1],
        ],
    );
    let lines = ["JSON", "string maps", "vector sums"]
        .into_iter()
        .flat_map(|name| THREADS.map(|threads| (name, threads)));
    for ((name, threads), times) in lines.zip(&results) {
        let cpu = |profiler| times.get(&profiler).map(|time| time.cpu_ns);
        let [plain, heap, ldv] =
            [Plain, CcprofHeap, CcprofLdv].map(|profiler| times[&profiler].cpu_ns);
        let multiple =
            |profiler| or_missing(cpu(profiler).map(|ns| format!("{}×", number(ns / plain))));
        table.push(vec![
            name.to_owned(),
            threads.to_string(),
            number(plain / 1e6),
            multiple(CcprofHeap),
            multiple(Heaptrack),
            or_missing(
                cpu(Heaptrack)
                    .map(|theirs| OF_HEAPTRACKS_OVERHEAD.verdict(heap - plain, theirs - plain)),
            ),
            multiple(CcprofLdv),
            multiple(ValgrindDhat),
            or_missing(cpu(ValgrindDhat).map(|theirs| OF_DHATS_TIME.verdict(ldv, theirs))),
        ]);
    }
    Ok(table)
}
