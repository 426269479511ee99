//! Functions that take the place of the C library's in a profiled program.

use core::ffi::{c_int, c_void};
use core::ptr::NonNull;

use super::local::local;
#[cfg(target_os = "linux")]
pub use super::signals::{pthread_sigmask, sigaltstack, sigprocmask};
use super::{header, thread};
use crate::format::Stack;
#[cfg(target_os = "linux")]
pub use crate::sys::locking::mlockall;
use crate::sys::memory::{stow, unstow};
use crate::sys::thread::{Routine, real_create};
#[cfg(target_os = "linux")]
pub use crate::sys::timer::stand_ins::*;

#[repr(C)]
struct Work {
    routine: Routine,
    argument: *mut c_void,
}

struct Start {
    work: Work,
    starter: &'static Stack,
}

/// `pthread_create`, such that the thread has ticks from its first instruction and starts under
/// the stack that started it.
///
/// # Safety
/// As for `pthread_create`.
pub unsafe extern "C" fn pthread_create(
    handle: *mut usize,
    attributes: *const c_void,
    routine: Routine,
    argument: *mut c_void,
) -> c_int {
    let starter = Stack::current();
    // SAFETY: the caller keeps the contract of `pthread_create`, and `run` takes back what was
    // stowed, unless no thread was made.
    unsafe {
        let Ok(start) = stow(Start {
            work: Work { routine, argument },
            starter,
        }) else {
            return real_create()(handle, attributes, routine, argument);
        };
        let error = real_create()(handle, attributes, run, start.as_ptr().cast());
        if error != 0 {
            unstow::<Start>(start);
        }
        error
    }
}

/// Has nothing to clean up, so `pthread_exit` and cancellation may unwind through it.
unsafe extern "C" fn run(start: *mut c_void) -> *mut c_void {
    // SAFETY: `pthread_create` passed a stowed `Start` that holds the program's routine and its argument.
    unsafe {
        let work = begin(NonNull::new_unchecked(start.cast()));
        (work.routine)(work.argument)
    }
}

/// # Safety
/// `start` must be a stowed `Start`, which is not to be used again.
#[inline(never)]
unsafe extern "C" fn begin(start: NonNull<u8>) -> Work {
    // SAFETY: the caller's promise.
    let Start { work, starter } = unsafe { unstow(start) };
    local().starter.set(Some(starter));
    if let Some(header) = header() {
        thread::begin(header, true);
    }
    work
}
