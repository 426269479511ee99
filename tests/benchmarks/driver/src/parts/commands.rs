//! Each command that users type, at a usual size and at ten times that.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use super::Part;
use crate::bench::Bench;
use crate::builder::WORKSPACE;
use crate::process;
use crate::table::{Table, number};
use crate::target::at_most;

pub const PART: Part = Part {
    name: "commands",
    title: "Commands",
    run,
};

const ROUNDS: usize = 3;
const SIZES: [u64; 2] = [10_000, 100_000];
/// For all that a run adds at the smaller size.
const TARGET_MS: f64 = 500.0;

const WORKLOAD: [&str; 4] = ["--package", "workloads", "--bin", "many_stacks"];
const MODES: [&str; 6] = ["", "--heap", "--ldv", "--wall", "--latency", "--values"];
const FORMATS: &str =
    "folded json svg pprof speedscope callgrind dhat ghc-prof ghc-json hp memprof";
/// In the folder of one size, which has the profiles `old` and `new`.
const READERS: [&str; 9] = [
    "report new",
    "report new --advice",
    "report new --focus step87 --hide step140 --invert",
    "query new step87",
    "merge old new -o merged",
    "diff old new",
    "diff old new -o compared",
    "check new --write",
    "check new",
];

fn run(bench: &mut Bench) -> Result<Table> {
    let mut table = Table::new(
        "Milliseconds of wall time. `run`, `test` and `build` have nothing to compile, and show what they add to cargo's own command: making the profile, and every report.",
        ["command", "10,000 stacks", "100,000 stacks", "growth"],
    );
    let mut push = |line: &str, limit: Option<f64>, time: &dyn Fn(u64) -> Result<f64>| {
        let [usual, large] = [time(SIZES[0])?, time(SIZES[1])?];
        let verdict =
            limit.map_or_else(String::new, |limit| format!(", {}", at_most(usual, limit)));
        table.push(vec![
            format!("`{}`", line.trim()),
            number(usual) + &verdict,
            number(large),
            format!("{:.1}×", large / usual),
        ]);
        anyhow::Ok(())
    };

    for mode in MODES {
        let time = |size: u64| added_ms(bench, "run", mode, &["--", &size.to_string()]);
        push(&format!("run {mode}"), Some(TARGET_MS), &time)?;
    }
    let test = |size| added_ms(bench, "test", "", &[&format!("with_{size}_stacks")]);
    push("test", Some(TARGET_MS), &test)?;
    push("build", None, &|_| added_ms(bench, "build", "", &[]))?;

    let folders = [
        make_profiles(bench, SIZES[0])?,
        make_profiles(bench, SIZES[1])?,
    ];
    let exports = FORMATS
        .split(' ')
        .map(|format| format!("export new --format {format} -o {format}"));
    for line in READERS.map(str::to_owned).into_iter().chain(exports) {
        let time = |size| {
            let folder = folders[usize::from(size == SIZES[1])].path();
            let mut command = bench.cargo_ccprof();
            bench.least_ms(command.args(line.split(' ')).current_dir(folder), ROUNDS)
        };
        let shown = match line.starts_with("export") {
            true => line.split(" -o").next().context("an empty line")?,
            false => &line,
        };
        push(shown, None, &time)?;
    }
    Ok(table)
}

fn in_workloads(mut command: Command, words: &[&str]) -> Command {
    let (subcommand, rest) = (words[0], words[1..].iter().filter(|it| !it.is_empty()));
    command.current_dir(WORKSPACE).arg(subcommand);
    command.arg("--release").args(WORKLOAD).args(rest);
    command
}

fn added_ms(bench: &Bench, subcommand: &str, mode: &str, rest: &[&str]) -> Result<f64> {
    let time = |command, mode| {
        let mut command = in_workloads(command, &[&[subcommand, mode], rest].concat());
        // This builds.
        process::run(&mut command)?;
        bench.least_ms(&mut command, ROUNDS)
    };
    Ok(time(bench.cargo_ccprof(), mode)? - time(Command::new(env!("CARGO")), "")?)
}

/// Under `--heap`, which some formats need.
fn make_profiles(bench: &Bench, stacks: u64) -> Result<tempfile::TempDir> {
    let folder = tempfile::tempdir()?;
    for (seed, name) in ["old", "new"].into_iter().enumerate() {
        let mut command = in_workloads(bench.cargo_ccprof(), &["run", "--heap", "-o"]);
        command.arg(Path::join(folder.path(), name)).arg("--");
        process::run(command.args([stacks.to_string(), seed.to_string()]))?;
    }
    Ok(folder)
}
