//! A signal to a thread at each kernel tick that finds it running.
//!
//! The signal is `SIGURG`: it is ignored by default, so a program that resets its handlers is not
//! killed by a late tick, and `SIGPROF` stays free for the program's own use.

use core::ffi::{c_int, c_void};
use core::num::NonZeroI32;
use core::ptr::null_mut;
use core::sync::atomic::AtomicU8;

use super::{actions, mask};
use crate::sys::clock::{Clock, timespec};
use crate::sys::thread::ThreadId;
use crate::sys::{KeptErrno, libc, with_signals_blocked};

/// These keep the program from taking the signal away.
pub mod stand_ins {
    pub use super::actions::{sigaction, signal};
}

pub trait OnTick {
    /// Runs in a signal handler, with the program counter that was interrupted.
    fn tick(address: u64);
}

pub fn handle_ticks<T: OnTick>() {
    actions::URGENT.take(handle::<T>);
}

unsafe extern "C" fn handle<T: OnTick>(
    _: c_int,
    info: *const libc::SigInfo,
    context: *const c_void,
) {
    // SAFETY: the kernel passes a whole `siginfo_t` and `ucontext_t`.
    let address = unsafe {
        if (*info).code != libc::SI_TIMER || (*info).value != marker() {
            return actions::URGENT.pass_on(info, context);
        }
        let place = context.byte_add(libc::CONTEXT_PC_OFFSET);
        place.cast::<u64>().read()
    };
    let _errno = KeptErrno::keep();
    // One of the program's handlers must not find the recorder half-way through a tick.
    with_signals_blocked(|| T::tick(address));
}

/// Marks this recorder's signals: a library loaded later may hold another recorder.
fn marker() -> usize {
    static MARKER: AtomicU8 = AtomicU8::new(0);
    (&raw const MARKER).addr()
}

/// The kernel's id plus one, so that zeros are `None`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Timer(NonZeroI32);

impl Timer {
    /// A paused timer for the calling thread, whose id is `thread`.
    pub fn new(thread: ThreadId) -> Option<Self> {
        let event = libc::SigEvent {
            value: marker(),
            signal: libc::SIGURG,
            notify: libc::SIGEV_THREAD_ID,
            thread: thread.0,
            padding: [0; 11],
        };
        let (clock, mut timer) = (i64::from(Clock::ticks(thread).0), 0i32);
        // SAFETY: both pointers are to live locals of the kernel's layout.
        let result = unsafe { libc::syscall(libc::SYS_TIMER_CREATE, clock, &event, &mut timer) };
        NonZeroI32::new(timer.wrapping_add(1))
            .filter(|_| result == 0)
            .map(Self)
    }

    /// For a thread that has inherited its mask. Says whether the timer runs.
    pub fn resume_unless_blocked(self) -> bool {
        mask::spare_ticks() && self.resume()
    }

    pub fn resume(self) -> bool {
        // CPU timers are checked at the kernel's tick, so any shorter period means every tick.
        self.set_period(100_000)
    }

    pub fn pause(self) {
        self.set_period(0);
    }

    fn set_period(self, ns: u64) -> bool {
        let (_errno, id, times) = (
            KeptErrno::keep(),
            i64::from(self.0.get() - 1),
            [timespec(ns); 2],
        );
        // SAFETY: the times have the kernel's layout, and the old ones may be null.
        unsafe {
            libc::syscall(
                libc::SYS_TIMER_SETTIME,
                id,
                0i64,
                &times,
                null_mut::<c_void>(),
            ) == 0
        }
    }

    pub fn stop(self) {
        // SAFETY: the call takes an integer.
        unsafe { libc::syscall(libc::SYS_TIMER_DELETE, i64::from(self.0.get() - 1)) };
    }
}
