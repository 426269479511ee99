//! What a process and a thread cost, whatever they go on to do.

use anyhow::Result;

use super::Part;
use crate::profiler::Profiler::{self, *};
use crate::table::{Table, increase, number};
use crate::whole_process::{self, CLOCKS, Program};
use crate::{bench::Bench, counts::Counts};

pub const PART: Part = Part {
    name: "fixed",
    title: "Fixed costs",
    run,
};

const ROUNDS: usize = 20;
const PROFILERS: [Profiler; 2] = [Ccprof, Hotpath];

/// So many that the process's own start-up is lost among them.
const SPAWNS: u64 = 2000;

fn run(bench: &mut Bench) -> Result<Table> {
    let programs = [
        Program {
            workload: "hello",
            arguments: Vec::new(),
            made: Counts::of_entries(1),
        },
        Program {
            workload: "spawn",
            arguments: vec![SPAWNS.to_string()],
            made: Counts::of_entries(SPAWNS),
        },
    ];
    let lines = [
        ("hello-world, start to exit", 1),
        ("spawning and joining a thread", SPAWNS),
    ];
    let results = whole_process::measure(bench, &programs, &PROFILERS, ROUNDS)?;

    let header = ["cost", "clock", "plain"].into_iter();
    let mut table = Table::new(
        "Microseconds, and what each profiler adds. A hello-world may take 2,000 more.",
        header.chain(PROFILERS.map(Profiler::name)),
    );
    for ((line, repeats), times) in lines.into_iter().zip(&results) {
        for (clock, ns) in CLOCKS {
            let microseconds = |profiler| ns(times[&profiler]) / 1e3 / repeats as f64;
            let plain = microseconds(Plain);
            let mut row = vec![line.to_owned(), clock.to_owned(), number(plain)];
            row.extend(PROFILERS.map(|profiler| increase(microseconds(profiler) - plain)));
            table.push(row);
        }
    }
    Ok(table)
}
