//! Ticks on macOS, which has no timer for one thread's CPU time: a thread of the recorder's stops each
//! running thread for a moment, and charges it a tick. No signal is sent, so no call is interrupted.

use core::ffi::c_void;
use core::ptr::null_mut;

use super::settle;
use crate::format::{Flag, Header};
use crate::lifecycle::local::Position;
use crate::lifecycle::wall::Jitter;
use crate::lifecycle::{process_clock, with_process};
use crate::record::{Ledger, Tables};
use crate::sys::thread::{self, Unseen};
use crate::sys::timer;

/// The sampler finds threads by their ledgers.
pub const NEEDS_LEASE: bool = true;
pub const THREAD: Option<&Unseen> = Some(&SAMPLER);

static SAMPLER: Unseen = Unseen::new();

pub fn start(header: &Header) {
    if !SAMPLER.spawn(sample_for_ever) {
        header.raise(Flag::NoTimer);
    }
}

pub fn restart_in_child(header: &Header) {
    start(header);
}

extern "C" fn sample_for_ever(_: *mut c_void) -> *mut c_void {
    thread::stand_apart(c"ccprof-ticks");
    let mut jitter = Jitter::new();
    while !SAMPLER.is_dismissed() {
        jitter.sleep(timer::PERIOD_NS);
        process_clock::read();
        with_process(|process| {
            for ledger in process.tables.ledgers() {
                sample(&mut process.tables, ledger);
            }
        });
    }
    null_mut()
}

/// The caller holds the lock, without which the tenant cannot end.
fn sample(tables: &mut Tables, ledger: &Ledger) -> Option<()> {
    let tenancy = ledger.tenancy.get().filter(|it| it.thread.is_runnable())?;
    // SAFETY: the tenant cannot end.
    let look = || unsafe { Position::of(&tenancy) };
    let (address, position) = timer::while_stopped(tenancy.thread, look)?;
    let Position { node, activity } = position?;
    let header = tables.header();
    settle(ledger, header);
    if ledger.needs_sample_room() {
        tables.make_sample_room(ledger);
    }
    node.ticks.add(1);
    ledger.add_sample(header, node.stack_id, activity, address, 1);
    Some(())
}
