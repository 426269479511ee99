//! `json FILE THREADS`: each thread parses the whole file.

use std::{env, thread};

use workloads::{json, profiled_main, sys};

profiled_main!(run);

fn run() {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [path, threads] = &arguments[..] else {
        panic!("expected FILE THREADS");
    };
    let work_on = |cpu| {
        sys::pin_to_cpu(cpu);
        json::process(path);
    };
    thread::scope(|scope| {
        for cpu in 1..threads.parse().expect("THREADS is a number") {
            scope.spawn(move || work_on(cpu));
        }
        // Last, because a new thread inherits its spawner's pinning.
        work_on(0);
    });
}
