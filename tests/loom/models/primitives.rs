//! Stands for the recorder's `sys::primitives`.
//!
//! Loom takes a sequentially consistent store for a releasing one, and would find faults that no
//! processor has. Here it is followed by a fence, as on x86-64. A weaker store in the recorder gets none.

use std::sync::atomic::Ordering::{self, SeqCst};

use loom::sync::atomic;

macro_rules! fenced {
    ($name:ident $(<$item:ident>)?, $value:ty, $zero:expr) => {
        pub struct $name$(<$item>)?(atomic::$name$(<$item>)?);

        impl$(<$item>)? Default for $name$(<$item>)? {
            fn default() -> Self {
                Self(atomic::$name::new($zero))
            }
        }

        impl$(<$item>)? $name$(<$item>)? {
            pub fn load(&self, order: Ordering) -> $value {
                self.0.load(order)
            }

            pub fn store(&self, value: $value, order: Ordering) {
                self.0.store(value, order);
                if order == SeqCst {
                    atomic::fence(SeqCst);
                }
            }
        }
    };
}

fenced!(AtomicBool, bool, false);
fenced!(AtomicPtr<T>, *mut T, std::ptr::null_mut());

impl AtomicBool {
    /// An exchange that would change nothing only reads. Loom would let it go on seeing its own
    /// write after a later store, and a lock would never be found free.
    pub fn swap(&self, value: bool, order: Ordering) -> bool {
        let exchanged = (self.0).compare_exchange(!value, value, order, Ordering::Relaxed);
        exchanged.unwrap_or_else(|same| same)
    }
}

pub fn wait_until(is_ready: &dyn Fn() -> bool) {
    while !is_ready() {
        loom::thread::yield_now();
    }
}
