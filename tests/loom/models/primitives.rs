//! Stands for the recorder's `sys::primitives`.
//!
//! Loom takes a sequentially consistent store for a releasing one, and would find faults that no
//! processor has. Here it is followed by a fence, as on x86-64. A weaker store in the recorder gets none.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::atomic::Ordering::{self, SeqCst};

pub use loom::sync::atomic::fence;
use loom::sync::{Condvar, Mutex, atomic};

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

/// As the kernel has it: the word is compared, and the sleep begun, under a lock that a waker takes too.
#[derive(Default)]
pub struct Futex {
    word: atomic::AtomicU32,
    queue: Mutex<()>,
    sleepers: Condvar,
}

impl Futex {
    pub fn sleep_while(&self, value: u32) {
        let queue = self.queue.lock().unwrap();
        // Unlike a load, this sees the latest value.
        if self.word.fetch_add(0, Ordering::Relaxed) == value {
            drop(self.sleepers.wait(queue));
        }
    }

    pub fn wake_one(&self) {
        let _queue = self.queue.lock().unwrap();
        self.sleepers.notify_one();
    }
}

impl std::ops::Deref for Futex {
    type Target = atomic::AtomicU32;

    fn deref(&self) -> &Self::Target {
        &self.word
    }
}

pub fn wait_until(is_ready: &dyn Fn() -> bool) {
    while !is_ready() {
        loom::thread::yield_now();
    }
}

/// With `membarrier` on the heavy side, the pair orders all that two full fences would.
pub fn light_fence() {
    fence(SeqCst);
}

pub use light_fence as light_or_full_fence;

pub fn heavy_fence() {
    fence(SeqCst);
}

/// The counters that one run of a model may use.
const COUNTERS: usize = 32;

thread_local! {
    /// Loom's threads all run on one of the system's. Each counter has the address of its user, or zero.
    static POOL: RefCell<Vec<(usize, Rc<atomic::AtomicU64>)>> = const { RefCell::new(Vec::new()) };
}

/// Call it first in each run: loom takes the making of an atomic for a write, which every use must follow.
pub fn forget_counters() {
    POOL.set(Vec::from_iter((0..COUNTERS).map(|_| (0, Rc::default()))));
}

/// Eight bytes that start as zeros in a mapping, as the real ones do. Their address finds one of loom's.
#[derive(Debug, Default)]
pub struct AtomicU64(u64);

impl AtomicU64 {
    pub const fn new(value: u64) -> Self {
        Self(value)
    }
}

impl std::ops::Deref for AtomicU64 {
    type Target = atomic::AtomicU64;

    fn deref(&self) -> &Self::Target {
        assert_eq!(self.0, 0);
        let address = std::ptr::from_ref(self).addr();
        let counter = POOL.with_borrow_mut(|pool| {
            let is_ours = |(user, _): &&mut (usize, _)| *user == address || *user == 0;
            let (user, counter) = pool.iter_mut().find(is_ours).expect("a free counter");
            *user = address;
            Rc::as_ptr(counter)
        });
        // SAFETY: the pool keeps it until the next run, which no reference outlives.
        unsafe { &*counter }
    }
}
