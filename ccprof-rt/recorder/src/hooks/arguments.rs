//! Passes the arguments of an async function to the block that holds its body.
//!
//! A block that captured them would store them a second time, and a chain of annotated functions
//! would grow by all its arguments. The block is first polled straight after it is made, so they
//! can wait in the thread instead.

use core::marker::PhantomData;
use core::ptr::NonNull;

use crate::lifecycle::local::local;
use crate::sys::memory::{stow, unstow};

/// A claim to the values that were just handed over.
pub struct Arguments<T>(PhantomData<fn() -> T>);

impl<T> Arguments<T> {
    const FIT: bool = size_of::<T>() <= size_of::<[u64; 16]>();

    /// Sets the values aside.
    ///
    /// # Safety
    /// [`Arguments::take`] must follow in this thread, before any other hand-over.
    #[inline(always)]
    pub unsafe fn hand_over(values: T) -> Self {
        let place = local().arguments.get();
        if Self::FIT {
            // SAFETY: they fit, and the caller promises that the place is free.
            unsafe { place.cast::<T>().write_unaligned(values) };
        } else {
            let Ok(block) = stow(values) else {
                crate::sys::process::abort()
            };
            // SAFETY: as above, for a pointer.
            unsafe { place.cast::<NonNull<u8>>().write(block) };
        }
        Self(PhantomData)
    }

    /// Takes the values back.
    ///
    /// # Safety
    /// See [`Arguments::hand_over`].
    #[inline(always)]
    pub unsafe fn take(self) -> T {
        let place = local().arguments.get();
        // SAFETY: the place holds what `hand_over` put there, and the claim is used up.
        unsafe {
            if Self::FIT {
                place.cast::<T>().read_unaligned()
            } else {
                unstow(place.cast::<NonNull<u8>>().read())
            }
        }
    }
}
