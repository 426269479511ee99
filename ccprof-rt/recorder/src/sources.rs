//! The text of this crate, which the tool builds with each project's compiler.

macro_rules! sources {
    ($($path:literal,)*) => { &[$(($path, include_str!($path))),*] };
}

/// Each file's path below `src`, and its text.
pub const FILES: &[(&str, &str)] = sources![
    "format/mod.rs",
    "format/records.rs",
    "hooks/allocator.rs",
    "hooks/arguments.rs",
    "hooks/enter.rs",
    "hooks/flat.rs",
    "hooks/future.rs",
    "hooks/measure.rs",
    "hooks/mod.rs",
    "hooks/stopwatch.rs",
    "hooks/switch.rs",
    "lib.rs",
    "lifecycle/fork.rs",
    "lifecycle/local.rs",
    "lifecycle/mod.rs",
    "lifecycle/spawn.rs",
    "lifecycle/thread.rs",
    "lifecycle/ticks.rs",
    "lifecycle/wall.rs",
    "record/edges.rs",
    "record/frames.rs",
    "record/index.rs",
    "record/latency.rs",
    "record/ledger.rs",
    "record/log.rs",
    "record/mod.rs",
    "record/names.rs",
    "record/samples.rs",
    "record/stacks.rs",
    "sys/clock.rs",
    "sys/file.rs",
    "sys/libc.rs",
    "sys/lock.rs",
    "sys/memory.rs",
    "sys/mod.rs",
    "sys/process.rs",
    "sys/thread.rs",
    "sys/timer.rs",
];
