//! How much `top` slows the program that it watches.
//!
//! One run of the program is timed in phases, with `top` paused in every other one. A refresh falls
//! in few phases, so their times are added up: a least or a median would hide it.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::Part;
use crate::profiler::Profiler;
use crate::table::{Table, number};
use crate::{bench::Bench, process, target::Target};

pub const PART: Part = Part {
    name: "top",
    title: "The live view",
    run,
};

const TARGET: Target = Target::Times(1.01);

const THREADS: u64 = 2;

/// Stacks, `top`'s options, the seconds of a phase, and pairs of phases. A phase is no longer than the
/// time between refreshes, and `top` rests while it is paused, so it has more than its usual share.
///
/// The last case has no target. Its refreshes stand out of the noise, and show what each costs.
const CASES: [(u64, &[&str], u64, usize); 3] = [
    (1_000, &[], 1, 30),
    (100_000, &[], 5, 20),
    (100_000, &["--interval", "100ms"], 1, 20),
];

fn run(bench: &mut Bench) -> Result<Table> {
    ensure!(
        process::run(Command::new("tmux").arg("-V")).is_ok(),
        "tmux is not installed"
    );
    let mut table = Table::new(
        "A program that does nothing but enter stacks and allocate on two threads, with `top` in tmux.",
        [
            "stacks",
            "options",
            "µs a round, `top` paused",
            "`top` running",
            &format!("ratio ({TARGET})"),
            "its standard error",
            "`top`'s share of the machine",
        ],
    );
    let contender = bench.contender("many_stacks", Profiler::Ccprof)?;
    for (stacks, options, seconds, pairs) in CASES {
        let recordings = TempDir::new()?;
        let mut command = contender.command(recordings.path());
        command.args([stacks, 0, THREADS].map(|number| number.to_string()));
        let mut program = Program(
            command
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .spawn()?,
        );
        let top = Top::start(bench, recordings.path(), options)?;

        let (mut pairs, cpu_before) = (
            vec![[Phase::default(); 2]; bench.rounds(pairs)],
            top.cpu_seconds()?,
        );
        for phase in pairs.as_flattened_mut() {
            let (rounds, started) = (program.rounds()?, Instant::now());
            sleep(Duration::from_secs(seconds));
            phase.rounds = program.rounds()? - rounds;
            phase.seconds = started.elapsed().as_secs_f64();
            top.tmux(&["send-keys", "p"])?;
        }
        let [watched, alone] = [0, 1].map(|side| Phase::sum(pairs.iter().map(|pair| pair[side])));
        let cores = std::thread::available_parallelism()?.get() as f64;
        let share = (top.cpu_seconds()? - cpu_before) / watched.seconds / cores;
        let [watched, alone] = [watched, alone].map(Phase::round_us);
        let ratios = Vec::from_iter(
            pairs
                .iter()
                .map(|pair| pair[0].round_us() / pair[1].round_us()),
        );
        table.push(vec![
            stacks.to_string(),
            options.join(" "),
            number(alone),
            number(watched),
            match options {
                [] => TARGET.verdict(watched, alone),
                _ => format!("{}, no target", TARGET.ratio(watched, alone)),
            },
            format!("{:.3}", standard_error(&ratios)),
            format!("{}%", number(100.0 * share)),
        ]);
    }
    Ok(table)
}

#[derive(Clone, Copy, Default)]
struct Phase {
    rounds: u64,
    seconds: f64,
}

impl Phase {
    fn sum(phases: impl Iterator<Item = Self>) -> Self {
        phases.fold(Self::default(), |sum, phase| Self {
            rounds: sum.rounds + phase.rounds,
            seconds: sum.seconds + phase.seconds,
        })
    }

    fn round_us(self) -> f64 {
        self.seconds * 1e6 / self.rounds as f64
    }
}

/// Of their mean.
fn standard_error(figures: &[f64]) -> f64 {
    let count = figures.len() as f64;
    let mean = figures.iter().sum::<f64>() / count;
    let squares: f64 = figures.iter().map(|figure| (figure - mean).powi(2)).sum();
    (squares / (count - 1.0).max(1.0) / count).sqrt()
}

struct Program(Child);

impl Program {
    fn rounds(&mut self) -> Result<u64> {
        writeln!(self.0.stdin.as_mut().context("no input")?)?;
        let mut line = String::new();
        BufReader::new(self.0.stdout.as_mut().context("no output")?).read_line(&mut line)?;
        line.trim().parse().context("the program has ended")
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        // This closes its input, which ends it.
        _ = self.0.wait();
    }
}

/// In a tmux server of its own.
struct Top {
    sockets: TempDir,
}

impl Top {
    /// Returns once it shows the rates of the workload's centres.
    fn start(bench: &Bench, recordings: &Path, options: &[&str]) -> Result<Self> {
        let top = Self {
            sockets: TempDir::new()?,
        };
        let tool = bench.cargo_ccprof().get_program().display().to_string();
        let folder = recordings.display().to_string();
        let words = ["new-session", "-d", "-x120", "-y40", &tool, "top", &folder];
        top.tmux(&[&words, options].concat())?;
        let started = Instant::now();
        loop {
            let screen = top.tmux(&["capture-pane", "-p"])?;
            if screen.contains("calls/s") && screen.contains("many_stacks::step") {
                return Ok(top);
            }
            ensure!(
                started.elapsed().as_secs() < 30,
                "`top` shows no rates:\n{screen}"
            );
            sleep(Duration::from_millis(100));
        }
    }

    fn tmux(&self, words: &[&str]) -> Result<String> {
        let mut command = Command::new("tmux");
        command.args(["-u", "-f", "/dev/null", "-S"]);
        command.arg(self.sockets.path().join("tmux")).args(words);
        Ok(process::run(&mut command)?.stdout)
    }

    fn cpu_seconds(&self) -> Result<f64> {
        let id = self.tmux(&["display-message", "-p", "#{pane_pid}"])?;
        let figures = std::fs::read_to_string(format!("/proc/{}/schedstat", id.trim()))?;
        let ns: f64 = figures.split(' ').next().unwrap_or_default().parse()?;
        Ok(ns / 1e9)
    }
}

impl Drop for Top {
    fn drop(&mut self) {
        _ = self.tmux(&["send-keys", "q"]);
    }
}
