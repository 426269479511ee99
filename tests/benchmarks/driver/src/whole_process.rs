//! Measures a program from start to exit, with the profiler's set-up, helpers and report.

use std::collections::HashMap;

use anyhow::Result;

use crate::bench::Bench;
use crate::counts::Counts;
use crate::process::Time;
use crate::profiler::Profiler;
use crate::rounds;

/// A slow profiler runs in one round of so many. Beside its cost, noise hardly shows.
const ROUNDS_PER_SLOW_RUN: usize = 20;

pub struct Program {
    pub workload: &'static str,
    pub arguments: Vec<String>,
    pub made: Counts,
}

/// The least CPU time and the least wall time of one program, by profiler.
pub type Times = HashMap<Profiler, Time>;

/// A clock's name, and how to read it in nanoseconds.
type Clock = (&'static str, fn(Time) -> f64);

pub const CLOCKS: [Clock; 2] = [("CPU", |time| time.cpu_ns), ("wall", |time| time.wall_ns)];

/// Returns the times of each program, under each profiler and plain.
pub fn measure(
    bench: &mut Bench,
    programs: &[Program],
    profilers: &[Profiler],
    rounds: usize,
) -> Result<Vec<Times>> {
    let mut jobs = Vec::new();
    for (index, program) in programs.iter().enumerate() {
        let contenders = bench.contenders(program.workload, profilers)?;
        jobs.extend(contenders.into_iter().map(|contender| (index, contender)));
    }
    let mut times = vec![Times::new(); programs.len()];
    rounds::interleave(bench.rounds(rounds), &jobs, |round, (index, contender)| {
        if contender.profiler.is_slow() && round % ROUNDS_PER_SLOW_RUN != 0 {
            return Ok(());
        }
        let program = &programs[*index];
        let finished = bench.run(contender, &program.arguments, |_| Ok(program.made))?;
        let least = times[*index].entry(contender.profiler);
        least.or_insert(Time::LONGEST).keep_least(finished.time);
        Ok(())
    })?;
    Ok(times)
}
