//! Clocks, in nanoseconds.

use super::libc::{self, Timespec};
use super::thread::ThreadId;

/// One of the kernel's clocks.
#[derive(Clone, Copy)]
pub struct Clock(pub(super) i32);

impl Clock {
    pub const CALENDAR: Self = Self(0);
    pub const MONOTONIC: Self = Self(1);

    /// A thread's exact CPU time.
    pub fn cpu(thread: ThreadId) -> Self {
        Self(!thread.0 << 3 | 6)
    }

    /// A thread's CPU time as the kernel's tick samples it: one period for each tick that found
    /// the thread running. Time since the last tick would favour the end of each burst of work.
    pub fn ticks(thread: ThreadId) -> Self {
        Self(!thread.0 << 3 | 4)
    }

    /// Zero if the clock cannot be read.
    pub fn now_ns(self) -> u64 {
        self.ask(libc::clock_gettime)
    }

    pub fn period_ns(self) -> u64 {
        self.ask(libc::clock_getres)
    }

    fn ask(self, call: unsafe extern "C" fn(i32, *mut Timespec) -> i32) -> u64 {
        let mut time = Timespec::default();
        // SAFETY: both calls only write a `timespec` through the pointer.
        unsafe { call(self.0, &mut time) };
        time.seconds as u64 * 1_000_000_000 + time.nanoseconds as u64
    }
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
