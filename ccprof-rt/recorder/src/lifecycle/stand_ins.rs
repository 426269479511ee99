//! Functions that take the place of the C library's in a profiled program.

use core::ffi::{c_int, c_void};
use core::ptr::NonNull;

use super::local::local;
#[cfg(target_os = "linux")]
pub use super::signals::{pthread_sigmask, sigaltstack, sigprocmask};
use super::{depth, header, thread};
use crate::format::Stack;
#[cfg(target_os = "linux")]
pub use crate::sys::locking::mlockall;
use crate::sys::memory::{stow, unstow};
use crate::sys::stack::Attributes;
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
    stack_size: usize,
}

/// `pthread_create`, such that the thread has ticks from its first instruction, starts under
/// the stack that started it, and has room for larger frames.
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
        let create = |attributes| {
            let Ok(start) = stow(Start {
                work: Work { routine, argument },
                starter,
                stack_size: Attributes::copy_of(attributes).stack_size(),
            }) else {
                return real_create()(handle, attributes, routine, argument);
            };
            let error = real_create()(handle, attributes, run, start.as_ptr().cast());
            if error != 0 {
                unstow::<Start>(start);
            }
            error
        };
        match Attributes::copy_of(attributes).with_larger_stack() {
            Some(larger) if create(larger.as_ptr()) == 0 => 0,
            _ => create(attributes),
        }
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
    let Start {
        work,
        starter,
        stack_size,
    } = unsafe { unstow(start) };
    depth::note_stack(Some(stack_size));
    local().starter.set(Some(starter));
    if let Some(header) = header() {
        thread::begin(header, true);
    }
    work
}
