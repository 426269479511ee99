//! Every call into the C library, and all that depends on the platform.
//!
//! `linux` and `macos` hold what differs, under the same names, and the other modules re-export it.
//!
//! Unless a function says otherwise it is safe in a signal handler, though it may change `errno`.

pub mod clock;
pub mod fence;
pub mod file;
mod futex;
#[cfg(ccprof_ldv)]
pub mod gate;
mod libc;
pub mod lock;
pub mod memory;
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(target_os = "macos", path = "macos/mod.rs")]
mod os;
pub mod process;
pub mod real;
pub mod stack;
pub mod thread;

#[cfg(target_os = "linux")]
pub use os::{faults, locking, signal_stack};
pub use os::{mask, timer};

/// What the protocols between threads are made of. The models in `tests/loom` put loom's in its place.
pub mod primitives {
    #[cfg(ccprof_ldv)]
    pub use core::sync::atomic::{AtomicBool, AtomicPtr};

    pub use super::futex::Futex;

    #[cfg(ccprof_ldv)]
    pub use super::fence::light_or_full_fence;
    pub use super::fence::{heavy_fence, light_fence};

    /// Asks again and again, with ever more patience.
    #[cfg(ccprof_ldv)]
    #[inline(never)]
    pub fn wait_until(is_ready: &dyn Fn() -> bool) {
        let mut tries = 0u64;
        while !is_ready() {
            let _errno = super::KeptErrno::keep();
            tries += 1;
            match tries {
                ..100 => core::hint::spin_loop(),
                100..110 => _ = super::libc::sched_yield(),
                // Yielding never lets a holder of lower priority run.
                _ => super::clock::sleep(50_000 * (tries - 109).min(20)),
            }
        }
    }
}

/// While it lasts, `pthread_cancel` waits. It would otherwise end the thread inside the recorder,
/// at a place where the program has no cancellation point.
struct Uncancellable(i32);

impl Uncancellable {
    fn begin() -> Self {
        let mut before = 0;
        // SAFETY: it writes one integer.
        unsafe { libc::pthread_setcancelstate(libc::PTHREAD_CANCEL_DISABLE, &mut before) };
        Self(before)
    }
}

impl Drop for Uncancellable {
    fn drop(&mut self) {
        // SAFETY: it writes one integer.
        unsafe { libc::pthread_setcancelstate(self.0, &mut 0) };
    }
}

pub fn with_signals_blocked<R>(work: impl FnOnce() -> R) -> R {
    let old = mask::block_all();
    let result = work();
    mask::restore(old);
    result
}

/// The soft and the hard limit on a resource.
fn limits(resource: i32) -> [u64; 2] {
    let mut limits = [u64::MAX; 2];
    // SAFETY: it writes two integers.
    unsafe { libc::getrlimit(resource, &mut limits) };
    limits
}

/// Restores `errno` when dropped, so that the program never sees the recorder's failures.
pub struct KeptErrno(i32);

impl KeptErrno {
    pub fn keep() -> Self {
        Self(errno())
    }
}

impl Drop for KeptErrno {
    fn drop(&mut self) {
        // SAFETY: the C library gives each thread a valid place for `errno`.
        unsafe { *libc::__errno_location() = self.0 };
    }
}

fn errno() -> i32 {
    // SAFETY: the C library gives each thread a valid place for `errno`.
    unsafe { *libc::__errno_location() }
}

/// Text of at most `N - 1` bytes, always followed by a NUL.
#[derive(Clone)]
pub struct Text<const N: usize> {
    bytes: [u8; N],
    len: usize,
}

impl<const N: usize> Text<N> {
    pub const fn new() -> Self {
        Self {
            bytes: [0; N],
            len: 0,
        }
    }

    /// Appends as much as fits, and says whether that was all.
    pub fn push(&mut self, text: &[u8]) -> bool {
        let taken = text.len().min(N - 1 - self.len);
        self.bytes[self.len..][..taken].copy_from_slice(&text[..taken]);
        self.truncate(self.len + taken);
        taken == text.len()
    }

    pub fn truncate(&mut self, len: usize) {
        self.len = len.min(N - 1);
        self.bytes[self.len] = 0;
    }

    pub fn as_c_str(&self) -> &core::ffi::CStr {
        core::ffi::CStr::from_bytes_until_nul(&self.bytes).unwrap_or_default()
    }

    /// Replaces the text with what `read` puts in the buffer; a negative length is a failure.
    fn fill(&mut self, read: impl FnOnce(*mut u8, usize) -> isize) {
        let len = read(self.bytes.as_mut_ptr(), N - 1);
        self.truncate(len.max(0) as usize);
    }
}

impl<const N: usize> core::ops::Deref for Text<N> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes[..self.len]
    }
}

impl<const N: usize> core::fmt::Write for Text<N> {
    fn write_str(&mut self, text: &str) -> core::fmt::Result {
        self.push(text.as_bytes())
            .then_some(())
            .ok_or(core::fmt::Error)
    }
}

/// Room for any path that Linux accepts.
pub type Path = Text<4096>;
