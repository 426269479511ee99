//! Clocks, in nanoseconds.

use super::libc::{self, Timespec};
pub use super::os::clock::Clock;

/// Zero if the call fails.
pub(super) fn ask(call: unsafe extern "C" fn(i32, *mut Timespec) -> i32, clock: i32) -> u64 {
    let mut time = Timespec::default();
    // SAFETY: the callers' functions only write a `timespec` through the pointer.
    unsafe { call(clock, &mut time) };
    time.seconds as u64 * 1_000_000_000 + time.nanoseconds as u64
}

pub(super) fn timespec(ns: u64) -> Timespec {
    Timespec {
        seconds: (ns / 1_000_000_000) as i64,
        nanoseconds: (ns % 1_000_000_000) as i64,
    }
}

pub fn sleep(ns: u64) {
    let _whole = super::Uncancellable::begin();
    // SAFETY: the time is valid, and the remainder may be null.
    unsafe { libc::nanosleep(&timespec(ns), core::ptr::null_mut()) };
}

/// The cheapest steady clock, in units of its own.
#[inline(always)]
pub fn fast_now() -> u64 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction.
    return unsafe { core::arch::x86_64::_rdtsc() };
    #[cfg(not(target_arch = "x86_64"))]
    Clock::MONOTONIC.now_ns()
}
