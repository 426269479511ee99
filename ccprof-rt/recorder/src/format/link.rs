//! Pointers between records.

use core::ptr::{from_ref, null_mut};
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::{self, Relaxed};

/// Null, or a `'static` reference. In a copy of a recording it means nothing, so only this crate can follow one.
#[repr(transparent)]
pub(crate) struct Link<T>(AtomicPtr<T>);

impl<T> Default for Link<T> {
    fn default() -> Self {
        Self::null()
    }
}

impl<T> Link<T> {
    pub const fn null() -> Self {
        Self(AtomicPtr::new(null_mut()))
    }

    #[cfg(not(ccprof_static_tls))]
    pub const fn to(target: &'static T) -> Self {
        Self(AtomicPtr::new(from_ref(target).cast_mut()))
    }

    #[inline(always)]
    pub fn load(&self, order: Ordering) -> Option<&'static T> {
        // SAFETY: the field is private, and only null and `'static` references are stored in it.
        unsafe { self.0.load(order).as_ref() }
    }

    #[inline(always)]
    pub fn store(&self, target: &'static T, order: Ordering) {
        self.0.store(from_ref(target).cast_mut(), order);
    }

    /// For a target that was filled in by this thread, before this thread started, or under a lock
    /// that this thread has taken since.
    #[inline(always)]
    pub fn follow(&self) -> Option<&'static T> {
        self.load(Relaxed)
    }

    #[inline(always)]
    pub fn point_at(&self, target: &'static T) {
        self.store(target, Relaxed);
    }

    pub fn clear(&self) {
        self.0.store(null_mut(), Relaxed);
    }
}
