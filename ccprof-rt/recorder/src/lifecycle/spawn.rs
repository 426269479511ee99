//! Stands in for `pthread_create`, so that every thread has ticks from its first instruction and
//! starts under the stack that started it.

use core::ffi::{c_int, c_void};
use core::ptr::NonNull;

use super::local::{current, local};
use super::{attach, header, thread};
use crate::format::Stack;
use crate::sys::memory::{stow, unstow};
use crate::sys::thread::{Routine, real_create};

#[cfg(target_feature = "crt-static")]
macro_rules! symbol {
    () => {
        "__wrap_pthread_create"
    };
}
#[cfg(not(target_feature = "crt-static"))]
macro_rules! symbol {
    () => {
        "pthread_create"
    };
}

// In assembly, because link-time optimisation would make a Rust function private to the program,
// and a `cdylib` would export it.
core::arch::global_asm!(
    ".pushsection .text.__ccprof_create, \"ax\"",
    concat!(".weak ", symbol!()),
    concat!(".type ", symbol!(), ", %function"),
    ".balign 4",
    concat!(symbol!(), ":"),
    #[cfg(target_arch = "x86_64")]
    "jmp {create}",
    #[cfg(target_arch = "aarch64")]
    "b {create}",
    ".popsection",
    create = sym create,
);

#[repr(C)]
struct Work {
    routine: Routine,
    argument: *mut c_void,
}

struct Start {
    work: Work,
    starter: Option<&'static Stack>,
}

unsafe extern "C" fn create(
    handle: *mut usize,
    attributes: *const c_void,
    routine: Routine,
    argument: *mut c_void,
) -> c_int {
    attach();
    let starter = current().stack().inspect(|stack| stack.note_captured());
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
    // SAFETY: `create` passed a stowed `Start` that holds the program's routine and its argument.
    unsafe {
        let work = begin(NonNull::new_unchecked(start.cast()));
        (work.routine)(work.argument)
    }
}

#[inline(never)]
unsafe extern "C" fn begin(start: NonNull<u8>) -> Work {
    // SAFETY: the caller passes a stowed `Start`.
    let Start { work, starter } = unsafe { unstow(start) };
    local().starter.set(starter);
    if let Some(header) = header() {
        thread::begin(header, true);
    }
    work
}
