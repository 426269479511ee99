//! The system's clocks, and each thread's.

use super::thread::ThreadId;
use super::timer::PERIOD_NS;
use crate::sys::clock::ask;
use crate::sys::libc;

#[derive(Clone, Copy)]
pub enum Clock {
    System(i32),
    Cpu(ThreadId),
    Stopped,
}

impl Clock {
    pub const CALENDAR: Self = Self::System(libc::CLOCK_REALTIME);
    /// `CLOCK_MONOTONIC` has only microseconds, and goes on while the machine sleeps.
    pub const MONOTONIC: Self = Self::System(libc::CLOCK_UPTIME_RAW);
    pub const PROCESS: Self = Self::System(libc::CLOCK_PROCESS_CPUTIME_ID);

    /// A thread's CPU time.
    pub fn cpu(thread: ThreadId) -> Self {
        Self::Cpu(thread)
    }

    /// The kernel counts no ticks, so none is ever due but those that the sampler has charged.
    pub fn ticks(_: ThreadId) -> Self {
        Self::Stopped
    }

    /// Zero if the clock cannot be read.
    pub fn now_ns(self) -> u64 {
        let ns = |[seconds, microseconds]: [i32; 2]| {
            seconds as u64 * 1_000_000_000 + microseconds as u64 * 1000
        };
        match self {
            Self::System(id) => ask(libc::clock_gettime, id),
            Self::Cpu(thread) => thread
                .info()
                .map_or(0, |info| ns(info.user_time) + ns(info.system_time)),
            Self::Stopped => 0,
        }
    }

    /// Of the ticks.
    pub fn period_ns(self) -> u64 {
        PERIOD_NS
    }
}
