//! Threads, as the kernel sees them.

use core::ffi::{CStr, c_void};
use core::fmt::Write;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::read_start;
use crate::sys::thread::Name;
use crate::sys::{Text, libc};

#[derive(Clone, Copy, PartialEq)]
pub struct ThreadId(pub(in crate::sys) i32);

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

/// The room that thread-locals take from a thread's stack. Only the first call takes the loader's lock.
pub fn locals_size() -> usize {
    const PT_TLS: u32 = 7;
    static SIZE: AtomicUsize = AtomicUsize::new(0);

    unsafe extern "C" fn add(object: *const libc::LoadedObject, _: usize, _: *mut c_void) -> i32 {
        // SAFETY: the loader describes a loaded object, whose headers last while it holds its lock.
        let headers = unsafe {
            core::slice::from_raw_parts((*object).headers, (*object).header_count.into())
        };
        for header in headers.iter().filter(|header| header.kind == PT_TLS) {
            SIZE.fetch_add((header.memory_size + 2 * header.align) as usize, Relaxed);
        }
        0
    }
    if SIZE.load(Relaxed) == 0 {
        // SAFETY: `add` takes no data.
        unsafe { libc::dl_iterate_phdr(add, core::ptr::null_mut()) };
    }
    SIZE.load(Relaxed)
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
