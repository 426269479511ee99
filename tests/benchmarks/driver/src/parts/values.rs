//! What a value site costs, and what `--values` adds to whole programs.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};

use super::{Part, document, heap};
use crate::loops::{self, Loop, THREADS};
use crate::process;
use crate::profiler::Profiler::*;
use crate::table::{Table, increase, number};
use crate::{bench::Bench, corpus, counts, rounds, target::Target, whole_process};

pub const PART: Part = Part {
    name: "values",
    title: "Value sites and `--values`",
    run,
};

const ROUNDS: usize = 10;
const OF_A_HASH_MAP: Target = Target::OneIn(4);
const OF_PLAIN: Target = Target::Times(2.0);
const WORST_CASE: &str = "vector sums";

/// Each stream's shape, that of its count in a map, and whether the stream is skewed.
const STREAMS: [(&str, &str, bool); 3] = [
    ("zipf", "zipf-in-map", true),
    ("nine-in-ten", "nine-in-ten-in-map", true),
    ("uniform", "uniform-in-map", false),
];

fn run(bench: &mut Bench) -> Result<Table> {
    let mut table = Table::new(
        "What `value!` and a `HashMap` add to reading one of 1,000 values; and the CPU time of whole programs.",
        [
            "what",
            "threads",
            "plain",
            "ccprof",
            "`HashMap`",
            &format!("÷ `HashMap` ({OF_A_HASH_MAP})"),
            &format!("÷ plain ({OF_PLAIN})"),
        ],
    );
    let rows = [streams(bench)?, programs(bench)?, vec![parser(bench)?]];
    rows.into_iter().flatten().for_each(|row| table.push(row));
    Ok(table)
}

fn streams(bench: &mut Bench) -> Result<Vec<Vec<String>>> {
    let pair = |(stream, in_map, _)| [Loop::new(stream, &[Ccprof]), Loop::new(in_map, &[Plain])];
    let costs = loops::measure(bench, STREAMS.map(pair).as_flattened())?;
    let mut rows = Vec::new();
    for (stream, in_map, is_skewed) in STREAMS {
        for threads in THREADS {
            let [plain, ours, theirs] = [(stream, Plain), (stream, Ccprof), (in_map, Plain)]
                .map(|(shape, profiler)| costs.total(shape, threads, profiler))
                .map(|cost| cost.map_or(f64::NAN, |cost| cost.ns));
            let (ours, theirs) = (ours - plain, theirs - plain);
            rows.push(vec![
                format!("`value!`, {stream}, ns"),
                threads.to_string(),
                number(plain),
                increase(ours),
                increase(theirs),
                match is_skewed {
                    true => OF_A_HASH_MAP.verdict(ours, theirs),
                    false => format!("{}, no target", OF_A_HASH_MAP.ratio(ours, theirs)),
                },
                "–".to_owned(),
            ]);
        }
    }
    Ok(rows)
}

/// The first two leave most of their work to a dependency or to `std`, which get no probes. The
/// last is the worst case: nothing but loads, in a loop that a plain build vectorises.
fn programs(bench: &mut Bench) -> Result<Vec<Vec<String>>> {
    let mut programs = Vec::from(document::parsers(bench)?);
    programs.extend([heap::MAPS, heap::SUMS].iter().flat_map(|it| it.programs()));
    let results = whole_process::measure(bench, &programs, &[CcprofValues], ROUNDS)?;
    let names = [
        "JSON, serde_json as a dependency",
        "string maps",
        WORST_CASE,
    ]
    .into_iter();
    let lines = names.flat_map(|name| THREADS.map(|threads| (name, threads)));
    let rows = lines.zip(results).map(|((name, threads), times)| {
        let times = [Plain, CcprofValues].map(|profiler| times[&profiler].cpu_ns);
        program_row(name, threads, times)
    });
    Ok(rows.collect())
}

/// serde_json as the workspace, so that the parser itself has probes.
fn parser(bench: &mut Bench) -> Result<Vec<String>> {
    let checkout = corpus::checkout("serde_json")?;
    let build = |tool: Command, mode: Option<&str>| {
        let mut command = checkout.inside(tool);
        command.args(["build", "--release", "--bin", checkout.binary()]);
        process::run_aloud(command.args(mode))
    };
    build(Command::new(env!("CARGO")), None)?;
    let programs = [
        checkout.outputs.join("release").join(checkout.binary()),
        PathBuf::from(build(bench.cargo_ccprof(), Some("--values"))?.trim()),
    ];

    let (document, recordings) = (document::write(bench)?, bench.file("parser-recordings"));
    let mut least = [f64::MAX; 2];
    rounds::interleave(bench.rounds(ROUNDS), &[0, 1], |_, &index| {
        let mut program = Command::new(&programs[index]);
        let finished = process::run(program.arg(&document).env("CCPROF_DIR", &recordings))?;
        least[index] = least[index].min(finished.time.cpu_ns);
        Ok(())
    })?;
    let found = counts::site_executions(&bench.export(&recordings)?)?;
    ensure!(found > 0, "`--values` found no site in serde_json");
    fs::remove_dir_all(recordings)?;
    Ok(program_row("JSON, serde_json as the workspace", 1, least))
}

fn program_row(name: &str, threads: usize, [plain, ours]: [f64; 2]) -> Vec<String> {
    vec![
        format!("`--values`, {name}, ms"),
        threads.to_string(),
        number(plain / 1e6),
        number(ours / 1e6),
        "–".to_owned(),
        "–".to_owned(),
        match name {
            WORST_CASE => format!("{}, no target", OF_PLAIN.ratio(ours, plain)),
            _ => OF_PLAIN.verdict(ours, plain),
        },
    ]
}
