//! Threads, as the kernel sees them.

use core::ffi::{CStr, c_void};
use core::ptr::null_mut;

use crate::sys::libc::{self, ThreadInfo};
use crate::sys::thread::Name;

#[derive(Clone, Copy, PartialEq)]
pub struct ThreadId(pub(in crate::sys) libc::Port);

impl ThreadId {
    /// All zeros.
    pub const NONE: Self = Self(0);

    pub fn current() -> Self {
        // SAFETY: the calling thread is alive.
        Self(unsafe { libc::pthread_mach_thread_np(libc::pthread_self()) })
    }

    /// Only for the calling thread, whose stored id may have gone with its thread-locals.
    pub fn is_main(self) -> bool {
        libc::pthread_main_np() == 1
    }

    /// Whether the thread is running, or waiting only for a processor.
    pub fn is_runnable(self) -> bool {
        self.info()
            .is_some_and(|info| info.run_state == libc::TH_STATE_RUNNING)
    }

    pub(super) fn info(self) -> Option<ThreadInfo> {
        let kind = libc::THREAD_BASIC_INFO;
        // SAFETY: `ThreadInfo` is made of integers.
        unsafe { libc::ask(libc::thread_info, self.0, kind, ThreadInfo::default()) }
    }
}

/// The start of the calling thread's name; empty if it was given none.
pub fn name() -> Name {
    let mut name = Name::new();
    // SAFETY: it writes at most `len` bytes, ended by a NUL, into a zeroed buffer.
    name.fill(|buffer, len| unsafe {
        libc::pthread_getname_np(libc::pthread_self(), buffer, len);
        CStr::from_ptr(buffer.cast()).count_bytes() as isize
    });
    name
}

/// Asks for a call as the thread ends, while its thread-locals are still there: a key's destructor
/// frees them. It declines for the main thread, for which `exit` would make the call.
pub fn call_before_keys(hook: extern "C" fn(*mut c_void)) -> bool {
    let is_main = ThreadId::current().is_main();
    if !is_main {
        libc::_tlv_atexit(hook, null_mut());
    }
    !is_main
}

/// Names the calling thread.
pub fn stand_apart(name: &CStr) {
    // SAFETY: the name ends in a NUL.
    unsafe { libc::pthread_setname_np(name.as_ptr()) };
}

/// Thread-locals take nothing from a thread's stack here.
pub fn locals_size() -> usize {
    0
}
