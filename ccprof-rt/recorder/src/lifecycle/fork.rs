//! A forked child shares its parent's file, and must leave it before it counts anything.

use core::sync::atomic::Ordering::Relaxed;

use super::local::local;
use super::{PROCESS, attach, header, thread, wall, with_process};
use crate::format::Flag;
use crate::sys::{KeptErrno, mask};

/// Holds the lock across the fork, so that the child finds the tables whole. Signals wait too, or
/// the child's handlers would count in the parent's file.
pub(super) extern "C" fn prepare() {
    attach();
    let local = local();
    local.mask_before_fork.set(mask::block_all());
    local.forking.set(!local.busy.swap(true, Relaxed));
    if local.forking.get() {
        core::mem::forget(PROCESS.lock());
    }
    header().inspect(|header| _ = header.forks_under_way.fetch_add(1, Relaxed));
}

pub(super) extern "C" fn in_parent() {
    unlock();
    mask::restore(local().mask_before_fork.get());
}

pub(super) extern "C" fn in_child() {
    let _errno = KeptErrno::keep();
    unlock();
    let was_paused = local().is_timer_paused.get();
    restart();
    // The new timer has seen only the mask from `prepare`.
    if let Some(timer) = local().timer.get().filter(|_| was_paused) {
        timer.pause();
        local().is_timer_paused.set(true);
    }
    mask::restore(local().mask_before_fork.get());
}

fn unlock() {
    let local = local();
    if local.forking.take() {
        // SAFETY: `prepare` took the lock in this thread and forgot the hold.
        drop(unsafe { PROCESS.assume_held() });
        local.busy.store(false, Relaxed);
    }
}

fn restart() {
    let local = local();
    let own = local
        .ledger
        .get()
        .and_then(|ledger| Some((ledger, ledger.tenancy.take()?.start)));
    let in_file = with_process(|process| {
        // SAFETY: a fork leaves one thread, and `prepare` blocked its signals.
        unsafe { process.tables.restart_in_child() };
        // The other threads were left behind.
        process.tables.ledgers().for_each(|ledger| ledger.vacate());
        process.tables.log.file().is_some()
    });
    // Timers are not inherited, and the child's clocks start at zero.
    local.timer.set(None);
    local.share.set(None);
    local.leased.set(None);
    super::own_threads().for_each(|thread| thread.forget());
    let Some(header) = header() else { return };
    super::process_clock::restart_in_child();
    thread::begin(header, true);
    if let Some((ledger, start)) = own {
        with_process(|process| thread::occupy(process, ledger, start));
        // The copy of the recording was made with no timer, and is no work of the current stack.
        super::ticks::pass_over(ledger, header);
    }
    if in_file == Some(true) {
        super::ticks::restart_in_child(header);
    }
    if header.has(Flag::Wall) && in_file == Some(true) {
        wall::start(header);
    }
    crate::heap::restart(header, in_file == Some(true));
}
