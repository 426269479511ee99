//! Lets one thread stop all the others at a safe place, at a cost to each of a store and a load.
//!
//! A thread says that it is inside and then looks at the gate; the closer shuts the gate and then
//! looks at the threads. Each has a fence between the two, so at least one sees the other.

use core::ptr::from_ref;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};

use super::primitives::{AtomicBool, AtomicPtr, heavy_fence, light_or_full_fence, wait_until};

#[derive(Default)]
pub struct Gate {
    is_shut: AtomicBool,
    newest: AtomicPtr<Pass>,
}

/// For one thread at a time.
#[derive(Default)]
pub struct Pass {
    is_inside: AtomicBool,
    older: AtomicPtr<Pass>,
}

impl Gate {
    /// Call it once for each pass, before its first use, and from one thread at a time.
    pub fn admit(&self, pass: &'static Pass) {
        pass.older.store(self.newest.load(Relaxed), Relaxed);
        self.newest.store(from_ref(pass).cast_mut(), SeqCst);
    }

    #[inline(always)]
    pub fn enter(&self, pass: &Pass) {
        loop {
            pass.is_inside.store(true, Relaxed);
            light_or_full_fence();
            if !self.is_shut.load(Acquire) {
                return;
            }
            pass.leave();
            wait_until(&|| !self.is_shut.load(Relaxed));
        }
    }

    /// Returns once no thread is inside. One thread at a time may shut the gate.
    pub fn shut(&self) {
        self.is_shut.store(true, Relaxed);
        heavy_fence();
        let mut next = self.newest.load(SeqCst);
        // SAFETY: each link is null, or was stored from a `'static` reference before `newest` was.
        while let Some(pass) = unsafe { next.as_ref() } {
            wait_until(&|| !pass.is_inside.load(SeqCst));
            next = pass.older.load(Relaxed);
        }
    }

    pub fn open(&self) {
        self.is_shut.store(false, SeqCst);
    }
}

impl Pass {
    #[inline(always)]
    pub fn leave(&self) {
        self.is_inside.store(false, Release);
    }
}
