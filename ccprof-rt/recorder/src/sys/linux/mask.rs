//! Signal masks.
//!
//! A program that blocks every signal would lose its ticks, and if it then waits for any signal,
//! it would be woken by one. So a mask that is all but full lets the ticks through. It lets `SIGBUS`
//! through too, since a fault of the recording would otherwise kill the program.

use core::ffi::c_int;
use core::ptr::null_mut;

use crate::sys::libc;
pub use crate::sys::libc::SigSet;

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

fn present() -> u64 {
    let mut mask = 0;
    // SAFETY: `old` is a local.
    unsafe { change(libc::SIG_BLOCK, None, &mut mask) };
    mask
}

pub fn blocks_ticks() -> bool {
    present() & TICKS != 0
}

/// For a thread that may have been started with every signal blocked. Says whether ticks get through.
pub(super) fn spare_ticks() -> bool {
    let mask = present();
    if is_blanket(mask) {
        // SAFETY: `old` may be null.
        unsafe { change(libc::SIG_UNBLOCK, Some(&(TICKS | FAULTS)), null_mut()) };
    }
    is_blanket(mask) || mask & TICKS == 0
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

/// The mask to use in place of one that the program gives to `sigprocmask`.
pub fn spare(how: c_int, mut mask: SigSet) -> SigSet {
    if how != libc::SIG_UNBLOCK && is_blanket(mask[0]) {
        mask[0] &= !(TICKS | FAULTS);
    }
    mask
}

/// Not if they are blocked already, as in a handler, whose return would unblock them unseen.
pub fn would_block_ticks(how: c_int, mask: &SigSet) -> bool {
    how != libc::SIG_UNBLOCK && mask[0] & TICKS != 0 && !blocks_ticks()
}
