//! Signal masks.
//!
//! A program that blocks every signal would lose its ticks, and if it then waits for any signal,
//! it would be woken by one. So a mask that is all but full lets the ticks through. It lets `SIGBUS`
//! through too, since a fault of the recording would otherwise kill the program.

use core::ffi::c_int;
use core::ptr::{from_ref, null, null_mut};

use crate::sys::libc::{self, SigSet};
use crate::sys::real;

pub(super) const TICKS: u64 = 1 << (libc::SIGURG - 1);
pub(super) const FAULTS: u64 = 1 << (libc::SIGBUS - 1);
/// No program lists this many of the 31 ordinary signals because it wants each.
const NEARLY_ALL: u32 = 20;

/// The system call, on the 64 signals that there are. Gives -1 and sets `errno` if it fails.
///
/// # Safety
/// `old` must be null or valid for writes.
unsafe fn change(how: c_int, mask: Option<&u64>, old: *mut u64) -> c_int {
    // SAFETY: the caller's promise, and the kernel's mask has 8 bytes.
    unsafe { libc::syscall(libc::SYS_RT_SIGPROCMASK, i64::from(how), mask, old, 8usize) as c_int }
}

fn is_blanket(mask: u64) -> bool {
    (mask as u32).count_ones() >= NEARLY_ALL
}

/// For a thread that may have been started with every signal blocked.
pub(super) fn spare_ticks() {
    let mut mask = 0;
    // SAFETY: the pointers are to a local, and null.
    unsafe {
        change(libc::SIG_BLOCK, None, &mut mask);
        if mask & (TICKS | FAULTS) != 0 && is_blanket(mask) {
            change(libc::SIG_UNBLOCK, Some(&(TICKS | FAULTS)), null_mut());
        }
    }
}

/// Blocks every signal that a program can block but `SIGBUS`, and gives the mask for [`restore`].
pub fn block_all() -> u64 {
    let mut old = 0;
    // SAFETY: `old` is a local.
    unsafe { change(libc::SIG_SETMASK, Some(&!(reserved() | FAULTS)), &mut old) };
    old
}

pub fn restore(mask: u64) {
    // SAFETY: `old` may be null.
    unsafe { change(libc::SIG_SETMASK, Some(&mask), null_mut()) };
}

/// The signals that the C library keeps for itself, and never lets a program block.
fn reserved() -> u64 {
    (32..libc::__libc_current_sigrtmin())
        .map(|signal| 1 << (signal - 1))
        .sum()
}

/// # Safety
/// `mask` must be null or valid.
unsafe fn sparing_ticks(
    how: c_int,
    mask: *const SigSet,
    set: impl FnOnce(*const SigSet) -> c_int,
) -> c_int {
    // SAFETY: the caller's promise.
    let mut mask = unsafe { mask.as_ref() }.copied();
    if let Some([first, ..]) = &mut mask
        && how != libc::SIG_UNBLOCK
        && is_blanket(*first)
    {
        *first &= !(TICKS | FAULTS);
    }
    set(mask.as_ref().map_or(null(), from_ref))
}

/// `sigprocmask`, sparing the ticks.
///
/// # Safety
/// As for `sigprocmask`.
pub unsafe extern "C" fn sigprocmask(how: c_int, mask: *const SigSet, old: *mut SigSet) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { sparing_ticks(how, mask, |mask| real::sigprocmask()(how, mask, old)) }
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
    unsafe { sparing_ticks(how, mask, |mask| real::pthread_sigmask()(how, mask, old)) }
}
