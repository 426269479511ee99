//! Clocks by the kernel's ids.

use super::thread::ThreadId;
use crate::sys::clock::ask;
use crate::sys::libc;

/// One of the kernel's clocks.
#[derive(Clone, Copy)]
pub struct Clock(pub(super) i32);

impl Clock {
    pub const CALENDAR: Self = Self(0);
    pub const MONOTONIC: Self = Self(1);
    /// The CPU time of all the threads that the process has had.
    pub const PROCESS: Self = Self(2);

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
        ask(libc::clock_gettime, self.0)
    }

    pub fn period_ns(self) -> u64 {
        ask(libc::clock_getres, self.0)
    }
}
