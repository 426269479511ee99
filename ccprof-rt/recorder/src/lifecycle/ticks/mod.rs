//! CPU time. Ticks say where it went, and each thread's exact clock says how much there was.

#[cfg_attr(target_os = "linux", path = "signal.rs")]
#[cfg_attr(target_os = "macos", path = "sampler.rs")]
mod source;

use core::sync::atomic::Ordering::Relaxed;

pub(super) use self::source::{NEEDS_LEASE, THREAD, restart_in_child, start};
use crate::format::{Flag, Header};
use crate::record::Ledger;
use crate::sys::clock::Clock;
use crate::sys::thread::ThreadId;

/// A thread's CPU time and its number of ticks; zeros if it has gone.
pub(super) fn clocks(thread: ThreadId, header: &Header) -> (u64, u64) {
    (
        Clock::cpu(thread).now_ns(),
        (Clock::ticks(thread).now_ns() + header.tick_ns / 2) / header.tick_ns,
    )
}

/// Brings a ledger's totals up to its tenant's clocks, and returns the tenant's ticks. The tenant
/// and an exiting thread may do this at once.
fn settle(ledger: &Ledger, header: &Header) -> Option<u64> {
    let tenancy = ledger.tenancy.get()?;
    let (cpu_ns, ticks) = clocks(tenancy.thread, header);
    if cpu_ns == 0 {
        return None;
    }
    ledger
        .record
        .cpu_ns
        .0
        .fetch_max(tenancy.cpu_offset_ns.wrapping_add(cpu_ns), Relaxed);
    ledger
        .record
        .due_ticks
        .0
        .fetch_max(tenancy.tick_offset.wrapping_add(ticks), Relaxed);
    Some(ticks)
}

/// Leaves the tenant's ticks until now to `MAIN`.
pub(super) fn pass_over(ledger: &Ledger, header: &Header) {
    settle(ledger, header).inspect(|&due| ledger.ticks_charged.set(due));
}

/// As a thread or the process ends, or a timer resumes. A tick or two may fall before the timer starts or after it
/// stops; more than that were kept from the handler.
pub(super) fn settle_and_check(ledger: &Ledger, header: &Header) {
    if settle(ledger, header).is_some_and(|due| due > ledger.ticks_charged.get() + 3) {
        header.raise(Flag::TicksWithheld);
    }
}
