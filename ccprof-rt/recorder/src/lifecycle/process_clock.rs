//! The CPU time of the whole process, which also has that of threads that the recorder never meets.

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::{own_threads, with_process};
use crate::format::{Link, ProcessClock};
use crate::sys::clock::Clock;
use crate::sys::process;
use crate::sys::thread::ThreadId;

static CLOCK: Link<ProcessClock> = Link::null();

pub(super) fn start() {
    let record = with_process(|process| process.tables.log.append(0, |_: &mut ProcessClock, _| {}));
    if let Some(clock) = record.flatten() {
        // Under a limit on CPU time, the process's clock lags until a thread's own is read.
        let own_ns = Clock::cpu(ThreadId::current()).now_ns();
        set_out(clock, Clock::PROCESS.now_ns().max(own_ns));
        CLOCK.store(clock, Release);
    }
}

pub(super) fn restart_in_child() {
    CLOCK.load(Acquire).inspect(|clock| set_out(clock, 0));
}

fn set_out(clock: &ProcessClock, first_ns: u64) {
    clock.process_key.set(process::key());
    clock.last_ns.set(first_ns);
    clock.first_ns.set(first_ns);
    clock.recorder_ns.set(0);
    clock.threads.set(0);
}

pub(super) fn count_thread() {
    CLOCK
        .load(Acquire)
        .inspect(|clock| _ = clock.threads.0.fetch_add(1, Relaxed));
}

/// The kernel goes through every thread for this. Several threads may call it at once.
pub(super) fn read() {
    if let Some(clock) = CLOCK.load(Acquire) {
        let now_ns = Clock::PROCESS.now_ns();
        let recorder_ns = own_threads().map(|thread| thread.cpu_ns()).sum();
        clock.recorder_ns.0.fetch_max(recorder_ns, Relaxed);
        clock.last_ns.0.fetch_max(now_ns, Relaxed);
        clock.read_at_ns.set(Clock::CALENDAR.now_ns());
    }
}
