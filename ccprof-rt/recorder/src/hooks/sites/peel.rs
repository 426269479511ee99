//! Follows references and smart pointers, and leaves any other value as it is.

use core::ops::Deref;

/// Its `peel` follows a pointer. For any other type the call falls through to `Bare::peel`.
pub struct Peel<'a, T: ?Sized>(Bare<'a, T>);

pub struct Bare<'a, T: ?Sized>(&'a T);

impl<'a, T: ?Sized> Peel<'a, T> {
    /// Wraps a reference to any value.
    #[inline(always)]
    pub fn new(value: &'a T) -> Self {
        Self(Bare(value))
    }

    /// What has been reached.
    #[inline(always)]
    pub fn get(&self) -> &'a T {
        self.0.0
    }
}

impl<'a, T: Deref + ?Sized> Peel<'a, T> {
    /// What it points to.
    #[inline(always)]
    pub fn peel(&self) -> Peel<'a, T::Target> {
        Peel::new(&**self.get())
    }
}

impl<'a, T: ?Sized> Bare<'a, T> {
    /// The value itself.
    #[inline(always)]
    pub fn peel(&self) -> Peel<'a, T> {
        Peel::new(self.0)
    }
}

impl<'a, T: ?Sized> Deref for Peel<'a, T> {
    type Target = Bare<'a, T>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

/// Given a reference to a value, gives one to what is behind its pointers, up to four of them.
#[macro_export]
macro_rules! peeled {
    ($reference:expr) => {
        $crate::Peel::new($reference)
            .peel()
            .peel()
            .peel()
            .peel()
            .get()
    };
}
