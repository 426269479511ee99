//! Measures the timed loops: nanoseconds of thread CPU time for one operation.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result};

use crate::bench::Bench;
use crate::counts::Counts;
use crate::profiler::Profiler;
use crate::rounds;

pub const THREADS: [usize; 2] = [1, 2];

/// As many as there are copies of a shape, so that each runs once at each place in the order.
const ROUNDS: usize = 8;

/// A slice counts as contended only if its threads were running for this share of it.
const LEAST_OVERLAP: f64 = 0.9;

/// A shape, and the profilers to run it under. Their baselines run too.
pub struct Loop<'a> {
    pub workload: &'static str,
    pub shape: &'static str,
    pub profilers: &'a [Profiler],
    /// At most [`ROUNDS`].
    pub rounds: usize,
}

impl<'a> Loop<'a> {
    pub fn new(shape: &'static str, profilers: &'a [Profiler]) -> Self {
        Loop {
            workload: "loops",
            shape,
            profilers,
            rounds: ROUNDS,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Cost {
    pub ns: f64,
    /// Some copy had no slice in which its threads ran side by side.
    pub uncontended: bool,
}

/// Every slice, by shape, number of threads and profiler.
pub struct Costs(HashMap<(&'static str, usize, Profiler), Vec<Slice>>);

struct Slice {
    copy: usize,
    ns: f64,
    overlap: f64,
}

pub fn measure(bench: &mut Bench, loops: &[Loop]) -> Result<Costs> {
    let mut jobs = Vec::new();
    for line in loops {
        let contenders = bench.contenders(line.workload, line.profilers)?;
        for threads in THREADS {
            let job = |contender| (line, threads, contender);
            jobs.extend(contenders.iter().cloned().map(job));
        }
    }
    let mut costs = Costs(HashMap::new());
    rounds::interleave(bench.rounds(ROUNDS), &jobs, |round, job| {
        let &(line, threads, ref contender) = job;
        if round >= line.rounds {
            return Ok(());
        }
        let arguments = [line.shape.into(), threads.to_string(), round.to_string()];
        let finished = bench.run(contender, &arguments, Counts::printed_in)?;
        let slices = costs.0.entry((line.shape, threads, contender.profiler));
        slices.or_default().extend(parse_slices(&finished.stdout)?);
        Ok(())
    })?;
    Ok(costs)
}

impl Costs {
    /// The mean, over the copies, of each copy's fastest slice. `None` if the profiler did not run.
    pub fn total(&self, shape: &'static str, threads: usize, profiler: Profiler) -> Option<Cost> {
        let mut copies = BTreeMap::<usize, Vec<&Slice>>::new();
        for slice in self.0.get(&(shape, threads, profiler))? {
            copies.entry(slice.copy).or_default().push(slice);
        }
        let fastest: Vec<Cost> = copies.values().map(|it| fastest(it, threads)).collect();
        Some(Cost {
            ns: fastest.iter().map(|cost| cost.ns).sum::<f64>() / fastest.len() as f64,
            uncontended: fastest.iter().any(|cost| cost.uncontended),
        })
    }

    /// The total, less that of the profiler's baseline.
    pub fn added(&self, shape: &'static str, threads: usize, profiler: Profiler) -> Option<Cost> {
        let total = self.total(shape, threads, profiler)?;
        let baseline = self.total(shape, threads, profiler.baseline())?;
        Some(Cost {
            ns: total.ns - baseline.ns,
            uncontended: total.uncontended || baseline.uncontended,
        })
    }
}

/// A plain minimum would pick the slices in which two threads took turns, and so hide contention.
fn fastest(slices: &[&Slice], threads: usize) -> Cost {
    let overlapped = |slice: &Slice| threads == 1 || slice.overlap >= LEAST_OVERLAP;
    let uncontended = !slices.iter().any(|slice| overlapped(slice));
    let usable = slices.iter().filter(|it| uncontended || overlapped(it));
    let ns = usable.map(|slice| slice.ns).fold(f64::INFINITY, f64::min);
    Cost { ns, uncontended }
}

/// Reads the `slice COPY NS_PER_OPERATION OVERLAP` lines, among whatever a profiler printed.
fn parse_slices(stdout: &str) -> Result<Vec<Slice>> {
    let parse = |line: &str| {
        let mut fields = line.split(' ');
        Some(Slice {
            copy: fields.next()?.parse().ok()?,
            ns: fields.next()?.parse().ok()?,
            overlap: fields.next()?.parse().ok()?,
        })
    };
    let lines = stdout.lines().filter_map(|it| it.strip_prefix("slice "));
    let slices: Option<Vec<Slice>> = lines.map(parse).collect();
    slices
        .filter(|slices| !slices.is_empty())
        .with_context(|| format!("expected `slice` lines from the workload, found:\n{stdout}"))
}
