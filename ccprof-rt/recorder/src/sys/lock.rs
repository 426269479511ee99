//! A lock that a signal handler may try and a forked child may release. Its waiters sleep, so that
//! however many they are, they take no time from a holder that was preempted.

use core::cell::UnsafeCell;
use core::marker::PhantomData;
use core::ops::{Deref, DerefMut};
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::primitives::Futex;

const FREE: u32 = 0;
const HELD: u32 = 1;
/// Held, and a thread may be asleep on it.
const AWAITED: u32 = 2;

/// A holder that is running is done sooner than a thread can fall asleep.
const SPINS: u32 = if cfg!(loom) { 1 } else { 100 };

#[derive(Default)]
pub struct Lock<T> {
    state: Futex,
    value: UnsafeCell<T>,
}

// SAFETY: only the holder reaches the value.
unsafe impl<T: Send> Sync for Lock<T> {}

pub struct Held<'a, T>(&'a Lock<T>, PhantomData<&'a mut T>);

impl<T> Lock<T> {
    #[cfg(not(loom))]
    pub const fn new(value: T) -> Self {
        Self {
            state: Futex::new(FREE),
            value: UnsafeCell::new(value),
        }
    }

    pub fn try_lock(&self) -> Option<Held<'_, T>> {
        let taken = self.state.compare_exchange(FREE, HELD, Acquire, Relaxed);
        taken.is_ok().then(|| Held(self, PhantomData))
    }

    pub fn lock(&self) -> Held<'_, T> {
        self.try_lock().unwrap_or_else(|| self.wait())
    }

    #[cold]
    fn wait(&self) -> Held<'_, T> {
        for _ in 0..SPINS {
            core::hint::spin_loop();
            if self.state.load(Relaxed) == FREE
                && let Some(held) = self.try_lock()
            {
                return held;
            }
        }
        while self.state.swap(AWAITED, Acquire) != FREE {
            self.state.sleep_while(AWAITED);
        }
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
        if self.0.state.swap(FREE, Release) == AWAITED {
            self.0.state.wake_one();
        }
    }
}
