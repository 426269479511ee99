//! Times a shape in short slices on pinned threads. `haskell/Main.hs` does the same for GHC.
//!
//! The arguments are `SHAPE THREADS ROUND`. The output, which the driver reads, is:
//!
//! ```text
//! slice COPY NS_PER_OPERATION OVERLAP     one for each slice; OVERLAP is CPU time over wall time
//! made ENTRIES ALLOCATIONS                what a profiler should have counted
//! ```

use std::hint::black_box;
use std::sync::Barrier;
use std::time::{Duration, Instant};
use std::{env, thread};

use crate::{profilers, shape::Shape, sys};

/// Two for each of eight copies. The first also warms the caches.
const SLICES: usize = 16;

/// Longer than a kernel tick, so that even the fastest slice pays for a profiler's sampling.
const SLICE_LENGTH: Duration = Duration::from_millis(5);

/// One thread's part in a slice.
struct Timing {
    start: Instant,
    end: Instant,
    cpu: Duration,
}

/// Times the shape that the command line names. Shapes of one name are copies of each other.
pub fn run(shapes: &[Shape]) {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [name, threads, round] = &arguments[..] else {
        panic!("expected SHAPE THREADS ROUND");
    };
    let threads: usize = threads.parse().expect("THREADS is a number");
    let round: usize = round.parse().expect("ROUND is a number");
    let copies: Vec<Shape> = shapes
        .iter()
        .filter(|shape| shape.name == name)
        .copied()
        .collect();
    let shape = copies.first().expect("SHAPE is the name of a shape");
    // Some peers speed up as they run, so each round starts with another copy.
    let copy_in = |slice| (round + slice * copies.len() / SLICES) % copies.len();

    let (batches, trial_batches) = calibrate(shape);
    let timings = time_slices(threads, batches, |slice| copies[copy_in(slice)]);

    for slice in 0..SLICES {
        let parts = || timings.iter().map(|thread| &thread[slice]);
        let cpu = parts().map(|part| part.cpu).sum::<Duration>() / threads as u32;
        let start = parts().map(|part| part.start).min().expect("a thread ran");
        let end = parts().map(|part| part.end).max().expect("a thread ran");
        let ns = cpu.as_nanos() as f64 / (batches * shape.operations) as f64;
        let overlap = cpu.div_duration_f64(end - start);
        println!("slice {} {ns} {overlap}", copy_in(slice));
    }
    let total = trial_batches + batches * (SLICES * threads) as u64;
    let (entries, allocations) = (total * shape.entries, total * shape.allocations);
    println!("made {entries} {allocations}");
}

/// Returns how many batches fill a slice, and how many it ran to find that out.
fn calibrate(shape: &Shape) -> (u64, u64) {
    // The first entry of a centre pays for the profiler's set-up, so it says nothing of the rest.
    time_batches(shape, 0, shape.warm_up_batches);
    let (mut batches, mut ran) = (1, shape.warm_up_batches);
    loop {
        let cpu = time_batches(shape, ran, batches).cpu;
        ran += batches;
        if cpu >= SLICE_LENGTH / 4 {
            let per_slice = batches as f64 * SLICE_LENGTH.div_duration_f64(cpu);
            return (per_slice.ceil() as u64, ran);
        }
        batches *= 2;
    }
}

/// Returns the timings by thread, then by slice.
fn time_slices(
    threads: usize,
    batches: u64,
    shape_in: impl Fn(usize) -> Shape + Sync,
) -> Vec<Vec<Timing>> {
    let start_together = Barrier::new(threads);
    let time_slice = |slice| {
        let first = slice as u64 * batches;
        start_together.wait();
        time_batches(&shape_in(slice), first, batches)
    };
    thread::scope(|scope| {
        let spawn = |cpu| {
            scope.spawn(move || {
                sys::pin_to_cpu(cpu);
                (0..SLICES).map(time_slice).collect()
            })
        };
        let workers: Vec<_> = (0..threads).map(spawn).collect();
        let results = workers.into_iter().map(|worker| worker.join());
        results.collect::<Result<_, _>>().expect("no worker panics")
    })
}

fn time_batches(shape: &Shape, first: u64, batches: u64) -> Timing {
    let start = Instant::now();
    let cpu_before = sys::thread_cpu_time();
    for number in first..first + batches {
        black_box(black_box(shape.batch)(number));
        profilers::after_batch();
    }
    let cpu = sys::thread_cpu_time() - cpu_before;
    let end = Instant::now();
    Timing { start, end, cpu }
}
