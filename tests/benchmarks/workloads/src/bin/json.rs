//! `json FILE THREADS`: each thread parses the whole file.

use std::env;

use workloads::{json, profiled_main, sys};

profiled_main!(run);

fn run() {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [path, threads] = &arguments[..] else {
        panic!("expected FILE THREADS");
    };
    sys::on_pinned_threads(threads.parse().expect("THREADS is a number"), || {
        json::process(path)
    });
}
