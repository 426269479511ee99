//! A lock that a signal handler may try and a forked child may release.

use core::cell::UnsafeCell;
use core::ops::{Deref, DerefMut};
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::{Acquire, Release};

use super::{clock, libc};

/// Asks again and again, with ever more patience.
#[inline(never)]
pub fn wait_until(is_ready: &dyn Fn() -> bool) {
    let mut tries = 0u64;
    while !is_ready() {
        let _errno = super::KeptErrno::keep();
        tries += 1;
        match tries {
            ..100 => core::hint::spin_loop(),
            100..110 => _ = libc::sched_yield(),
            // Yielding never lets a holder of lower priority run.
            _ => clock::sleep(50_000),
        }
    }
}

pub struct Lock<T> {
    held: AtomicBool,
    value: UnsafeCell<T>,
}

// SAFETY: only the holder reaches the value.
unsafe impl<T: Send> Sync for Lock<T> {}

pub struct Held<'a, T>(&'a Lock<T>);

impl<T> Lock<T> {
    pub const fn new(value: T) -> Self {
        Self {
            held: AtomicBool::new(false),
            value: UnsafeCell::new(value),
        }
    }

    pub fn try_lock(&self) -> Option<Held<'_, T>> {
        (!self.held.swap(true, Acquire)).then(|| Held(self))
    }

    pub fn lock(&self) -> Held<'_, T> {
        wait_until(&|| !self.held.swap(true, Acquire));
        Held(self)
    }

    /// Takes up a hold that was forgotten.
    ///
    /// # Safety
    /// This thread must hold the lock, and no [`Held`] may exist.
    pub unsafe fn assume_held(&self) -> Held<'_, T> {
        Held(self)
    }
}

impl<T> Deref for Held<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: there is one `Held` at a time.
        unsafe { &*self.0.value.get() }
    }
}

impl<T> DerefMut for Held<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: there is one `Held` at a time.
        unsafe { &mut *self.0.value.get() }
    }
}

impl<T> Drop for Held<'_, T> {
    fn drop(&mut self) {
        self.0.held.store(false, Release);
    }
}
