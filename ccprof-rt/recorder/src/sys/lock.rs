//! A lock that a signal handler may try and a forked child may release.

use core::cell::UnsafeCell;
use core::marker::PhantomData;
use core::ops::{Deref, DerefMut};
use core::sync::atomic::Ordering::{Acquire, Release};

use super::primitives::{AtomicBool, wait_until};

#[derive(Default)]
pub struct Lock<T> {
    held: AtomicBool,
    value: UnsafeCell<T>,
}

// SAFETY: only the holder reaches the value.
unsafe impl<T: Send> Sync for Lock<T> {}

pub struct Held<'a, T>(&'a Lock<T>, PhantomData<&'a mut T>);

impl<T> Lock<T> {
    #[cfg(not(loom))]
    pub const fn new(value: T) -> Self {
        Self {
            held: AtomicBool::new(false),
            value: UnsafeCell::new(value),
        }
    }

    pub fn try_lock(&self) -> Option<Held<'_, T>> {
        (!self.held.swap(true, Acquire)).then(|| Held(self, PhantomData))
    }

    pub fn lock(&self) -> Held<'_, T> {
        wait_until(&|| !self.held.swap(true, Acquire));
        Held(self, PhantomData)
    }

    /// Takes up a hold that was forgotten.
    ///
    /// # Safety
    /// This thread must hold the lock, and no [`Held`] may exist.
    pub unsafe fn assume_held(&self) -> Held<'_, T> {
        Held(self, PhantomData)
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
