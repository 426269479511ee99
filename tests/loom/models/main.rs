//! The recorder's own source, compiled over loom's atomics and run in every order that the memory
//! model allows.

#![allow(unsafe_code)]

#[allow(dead_code, unused_imports)]
#[path = "../../../ccprof-rt/recorder/src/format/mod.rs"]
mod format;
#[path = "../../../ccprof-rt/recorder/src/sys/gate.rs"]
mod gate;
#[path = "../../../ccprof-rt/recorder/src/hint.rs"]
mod hint;
#[path = "../../../ccprof-rt/recorder/src/sys/lock.rs"]
mod lock;
#[allow(dead_code)]
#[path = "../../../ccprof-rt/recorder/src/record/log/mod.rs"]
mod log;
#[allow(dead_code)]
#[path = "../../../ccprof-rt/recorder/src/heap/peak.rs"]
mod peak;

mod peaks;
mod primitives;
mod readers;
mod sys;
mod turns;

fn model(threads: impl Fn() + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound.get_or_insert(3);
    builder.check(move || {
        primitives::forget_counters();
        threads();
    });
}
