//! Enters one centre and prints a line: all that is left to measure is start-up and exit.

use std::hint::black_box;

use workloads::{centre, profiled_main};

profiled_main!(run);

fn run() {
    println!("{}", greeting());
}

centre! {
    fn greeting() -> &'static str {
        black_box("Hello, world!")
    }
}
