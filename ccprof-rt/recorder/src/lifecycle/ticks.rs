//! CPU time. Ticks say where it went, and each thread's exact clock says how much there was.

use core::sync::atomic::Ordering::Relaxed;

use super::local::{current, local};
use super::{header, thread, try_with_process};
use crate::format::{Flag, Header, activity};
use crate::record::Ledger;
use crate::sys::clock::Clock;
use crate::sys::thread::ThreadId;
use crate::sys::timer::OnTick;

pub struct Ticks;

impl OnTick for Ticks {
    fn tick(address: u64) {
        charge(address);
    }
}

/// Ticks that cannot be charged now go with the next one.
fn charge(address: u64) -> Option<()> {
    let (local, header) = (local(), header()?);
    local.timer.get()?;
    let (ledger, node) = match local.ledger.get() {
        Some(ledger) => (ledger, current()),
        // The thread may have yet to set its name.
        None => {
            let ledger = try_with_process(thread::lease)??;
            (ledger, ledger.tenancy.get()?.start)
        }
    };
    // A long system call takes several ticks and gets one signal.
    let due = settle(ledger, header)?;
    let ticks = due.saturating_sub(ledger.ticks_charged.get());
    ledger.ticks_charged.set(due);
    if ticks == 0 {
        return None;
    }
    let activity = if local.busy.load(Relaxed) {
        activity::PROFILER
    } else if local.in_allocator.load(Relaxed) {
        activity::ALLOCATOR
    } else {
        activity::PROGRAM
    };
    if ledger.needs_sample_room() {
        try_with_process(|process| process.tables.make_sample_room(ledger));
    }
    node.ticks.add(ticks);
    ledger.add_sample(header, node.stack_id, activity, address, ticks);
    Some(())
}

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

/// As a thread or the process ends. A tick or two may fall before the timer starts or after it
/// stops; more than that were kept from the handler.
pub(super) fn settle_finally(ledger: &Ledger, header: &Header) {
    if settle(ledger, header).is_some_and(|due| due > ledger.ticks_charged.get() + 3) {
        header.raise(Flag::TicksWithheld);
    }
}
