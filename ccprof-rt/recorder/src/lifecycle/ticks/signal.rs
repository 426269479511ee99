//! Ticks on Linux: each thread charges its own, in the handler of its timer's signal.

use super::settle;
use crate::format::{Flag, Header};
use crate::lifecycle::local::{activity, current, local};
use crate::lifecycle::{header, process_clock, thread, try_with_process};
use crate::record;
use crate::sys::thread::Unseen;
use crate::sys::timer::{self, OnTick};

/// The handler takes a ledger when it needs one.
pub const NEEDS_LEASE: bool = false;
pub const THREAD: Option<&Unseen> = None;

pub fn start(_: &Header) {
    timer::handle_ticks::<Ticks>();
}

/// The handler is inherited.
pub fn restart_in_child(_: &Header) {}

struct Ticks;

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
    if node.owner != record::address(ledger) && node.stack().is_some() {
        header.raise(Flag::Migrated);
    }
    // A long system call takes several ticks and gets one signal.
    let due = settle(ledger, header)?;
    let ticks = due.saturating_sub(ledger.ticks_charged.get());
    ledger.ticks_charged.set(due);
    if ticks == 0 {
        return None;
    }
    // For a program that is killed. After `exit`, the process's clock would run ahead of the threads'.
    if ledger.record.due_ticks.get() % 8 < ticks && !header.has(Flag::Exited) {
        process_clock::read();
    }
    let activity = activity();
    if ledger.needs_sample_room() {
        try_with_process(|process| process.tables.make_sample_room(ledger));
    }
    node.ticks.add(ticks);
    ledger.add_sample(header, node.stack_id, activity, address, ticks);
    Some(())
}
