//! Stand-ins for the calls that set a thread's signal mask and alternate stack.

use core::ffi::c_int;
use core::ptr::{from_ref, null};

use super::local::local;
use super::{header, ticks};
use crate::sys::mask::{self, SigSet};
use crate::sys::signal_stack::SigStack;
use crate::sys::thread::ThreadId;
use crate::sys::{KeptErrno, real};

/// `sigaltstack`, such that the stack has room for a tick.
///
/// # Safety
/// As for `sigaltstack`.
pub unsafe extern "C" fn sigaltstack(stack: *const SigStack, old: *mut SigStack) -> c_int {
    let local = local();
    // A thread that is not known has no ticks, and no exit hook to free a larger stack.
    let is_known = local.id.get() != ThreadId::NONE && !local.ended.get();
    // SAFETY: the caller's promise.
    unsafe {
        match is_known || header().is_none() && ThreadId::current().is_main() {
            true => local.signal_stack.set(stack, old),
            false => real::sigaltstack()(stack, old),
        }
    }
}

/// `sigprocmask`, sparing the ticks.
///
/// # Safety
/// As for `sigprocmask`.
pub unsafe extern "C" fn sigprocmask(how: c_int, mask: *const SigSet, old: *mut SigSet) -> c_int {
    // SAFETY: the caller's promise.
    unsafe {
        change_mask(how, mask.as_ref().copied(), |mask| {
            real::sigprocmask()(how, mask, old)
        })
    }
}

/// `pthread_sigmask`, sparing the ticks.
///
/// # Safety
/// As for `pthread_sigmask`.
pub unsafe extern "C" fn pthread_sigmask(
    how: c_int,
    mask: *const SigSet,
    old: *mut SigSet,
) -> c_int {
    // SAFETY: the caller's promise.
    unsafe {
        change_mask(how, mask.as_ref().copied(), |mask| {
            real::pthread_sigmask()(how, mask, old)
        })
    }
}

/// A thread that blocks `SIGURG` by name has no ticks meanwhile. One that was pending would be taken for the
/// program's by `sigwait`, and the kernel would drop a real one behind it.
fn change_mask(
    how: c_int,
    wanted: Option<SigSet>,
    change: impl FnOnce(*const SigSet) -> c_int,
) -> c_int {
    let (local, wanted) = (local(), wanted.map(|wanted| mask::spare(how, wanted)));
    if let Some(timer) = local.timer.get()
        && wanted.is_some_and(|wanted| mask::would_block_ticks(how, &wanted))
    {
        timer.pause();
        local.is_timer_paused.set(true);
    }
    let result = change(wanted.as_ref().map_or(null(), from_ref));
    let _errno = KeptErrno::keep();
    if local.is_timer_paused.get() && !mask::blocks_ticks() {
        if let Some((ledger, header)) = local.leased.get().zip(header()) {
            ticks::settle_and_check(ledger, header);
            ticks::pass_over(ledger, header);
        }
        let is_running = local.timer.get().is_none_or(|timer| timer.resume());
        local.is_timer_paused.set(!is_running);
    }
    result
}
