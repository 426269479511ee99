//! Threads, as the kernel sees them.

use core::ffi::{CStr, c_void};
use core::fmt::Write;

use super::read_start;
use crate::sys::thread::Name;
use crate::sys::{Text, libc};

#[derive(Clone, Copy, PartialEq)]
pub struct ThreadId(pub(super) i32);

impl ThreadId {
    /// All zeros.
    pub const NONE: Self = Self(0);

    pub fn current() -> Self {
        // SAFETY: the call takes no arguments.
        Self(unsafe { libc::syscall(libc::SYS_GETTID) } as i32)
    }

    pub fn is_main(self) -> bool {
        self.0 == libc::getpid()
    }

    /// Whether the thread is running, or waiting only for a processor.
    pub fn is_runnable(self) -> bool {
        let mut path = Text::<40>::new();
        _ = write!(path, "/proc/self/task/{}/stat", self.0);
        let status = read_start::<64>(path.as_c_str());
        // The state follows the name, which is in brackets and may hold brackets itself.
        status
            .rsplit(|&byte| byte == b')')
            .next()
            .is_some_and(|rest| rest.starts_with(b" R"))
    }
}

/// The calling thread's name. A thread that was given none has its starter's.
pub fn name() -> Name {
    let mut name = Name::new();
    // SAFETY: the kernel writes at most 16 bytes, ended by a NUL, into a zeroed buffer.
    name.fill(|buffer, _| unsafe {
        libc::prctl(libc::PR_GET_NAME, buffer);
        CStr::from_ptr(buffer.cast()).count_bytes() as isize
    });
    name
}

/// Declines, since thread-locals outlast the destructors of keys here.
pub fn call_before_keys(_: extern "C" fn(*mut c_void)) -> bool {
    false
}

/// Names the calling thread, and gives it descriptors of its own so that the files that it opens
/// take no number from the program.
pub fn stand_apart(name: &CStr) {
    // SAFETY: the name ends in a NUL, and descriptors are closed only in this thread's copy.
    unsafe {
        libc::prctl(libc::PR_SET_NAME, name.as_ptr());
        libc::syscall(
            libc::SYS_CLOSE_RANGE,
            0i64,
            i64::from(u32::MAX),
            libc::CLOSE_RANGE_UNSHARE,
        );
    }
}
