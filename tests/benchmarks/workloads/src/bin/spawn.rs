//! `spawn COUNT`: spawns and joins threads one after another. Each enters one centre.

use std::{env, hint::black_box, thread};

use workloads::{centre, profiled_main};

profiled_main!(run);

fn run() {
    let count = env::args().nth(1).expect("expected COUNT");
    for number in 0..count.parse().expect("COUNT is a number") {
        let worker = thread::spawn(move || visit(number));
        worker.join().expect("no worker panics");
    }
}

centre! {
    fn visit(number: u64) -> u64 {
        black_box(number)
    }
}
