//! What profiling adds to a whole program that is bound by its allocator.

use anyhow::Result;

use super::{Part, document};
use crate::profiler::Profiler::{self, *};
use crate::table::{Table, number, or_missing};
use crate::whole_process;
use crate::{bench::Bench, loops::THREADS, target::Target};

pub const PART: Part = Part {
    name: "json",
    title: "Parsing 10 MB of JSON",
    run,
};

const ROUNDS: usize = 30;
const PEERS: [Profiler; 4] = [HotpathAlloc, Heaptrack, Dhat, ValgrindDhat];
const TARGET: Target = Target::Times(1.05);

fn run(bench: &mut Bench) -> Result<Table> {
    let programs = document::parsers(bench)?;
    let profilers = [&[Ccprof], &PEERS[..]].concat();
    let results = whole_process::measure(bench, &programs, &profilers, ROUNDS)?;

    let ccprof_heading = format!("ccprof ({TARGET})");
    let header = ["threads", "plain, ms", &ccprof_heading].into_iter();
    let mut table = Table::new(
        "CPU time of the whole process tree, and each profiler's as a multiple of it.",
        header.chain(PEERS.map(|peer| peer.name())),
    );
    for (threads, times) in THREADS.iter().zip(&results) {
        let plain = times[&Plain].cpu_ns;
        let mut row = vec![
            threads.to_string(),
            number(plain / 1e6),
            TARGET.verdict(times[&Ccprof].cpu_ns, plain),
        ];
        row.extend(PEERS.map(|peer| {
            let cpu = times.get(&peer).map(|time| time.cpu_ns);
            or_missing(cpu.map(|ns| format!("{}×", number(ns / plain))))
        }));
        table.push(row);
    }
    Ok(table)
}
