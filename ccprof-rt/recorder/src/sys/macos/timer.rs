//! What the sampler needs to take the place of a timer in each thread.

use core::num::NonZeroU8;

use super::thread::ThreadId;
use crate::sys::libc::{self, Registers};

pub const PERIOD_NS: u64 = 2_000_000;

/// Says that a thread has ticks; zeros are `None`. The sampler needs nothing set up.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Timer(NonZeroU8);

impl Timer {
    pub fn new(_: ThreadId) -> Option<Self> {
        Some(Self(NonZeroU8::MIN))
    }

    pub fn resume_unless_blocked(self) -> bool {
        true
    }

    pub fn pause(self) {}

    pub fn stop(self) {}
}

/// Stops another thread, and gives its program counter and what `look` saw meanwhile. The thread
/// may hold any lock, so `look` must take none.
pub fn while_stopped<R>(thread: ThreadId, look: impl FnOnce() -> R) -> Option<(u64, R)> {
    // SAFETY: a dead port is only an error, `Registers` are integers, and the thread is resumed.
    unsafe {
        (libc::thread_suspend(thread.0) == 0).then_some(())?;
        let blank: Registers = [0; _];
        let registers = libc::ask(libc::thread_get_state, thread.0, libc::THREAD_STATE, blank);
        let seen = look();
        libc::thread_resume(thread.0);
        Some((registers?[libc::PC_INDEX], seen))
    }
}
