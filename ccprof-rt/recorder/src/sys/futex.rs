//! A word on which threads can sleep.

use core::sync::atomic::AtomicU32;

use super::KeptErrno;
#[cfg(target_os = "linux")]
use super::libc;

#[derive(Default)]
pub struct Futex(AtomicU32);

impl Futex {
    pub const fn new(value: u32) -> Self {
        Self(AtomicU32::new(value))
    }
}

impl core::ops::Deref for Futex {
    type Target = AtomicU32;

    fn deref(&self) -> &AtomicU32 {
        &self.0
    }
}

#[cfg(target_os = "linux")]
impl Futex {
    /// Sleeps if the word has this value. It may wake for no reason.
    pub fn sleep_while(&self, value: u32) {
        self.call(libc::FUTEX_WAIT_PRIVATE, value);
    }

    pub fn wake_one(&self) {
        self.call(libc::FUTEX_WAKE_PRIVATE, 1);
    }

    fn call(&self, operation: i64, value: u32) {
        let _errno = KeptErrno::keep();
        // SAFETY: the kernel only reads the word, and a null time is no limit.
        unsafe {
            libc::syscall(
                libc::SYS_FUTEX,
                self.0.as_ptr(),
                operation,
                i64::from(value),
                0usize,
            )
        };
    }
}

/// macOS has had a public futex only since 14.4.
#[cfg(target_os = "macos")]
impl Futex {
    pub fn sleep_while(&self, _: u32) {
        let _errno = KeptErrno::keep();
        super::clock::sleep(500_000);
    }

    pub fn wake_one(&self) {}
}
