//! Threads, as the kernel and the C library see them.

use core::ffi::c_void;
use core::ptr::{dangling, null, null_mut};
use core::sync::atomic::{AtomicBool, AtomicI64, AtomicU64, AtomicUsize, Ordering::Relaxed};

use super::clock::Clock;
pub use super::os::thread::{ThreadId, name, stand_apart};
pub use super::real::pthread_create as real_create;
use super::{Text, libc, os, with_signals_blocked};

impl ThreadId {
    pub fn has_gone(self) -> bool {
        Clock::cpu(self).now_ns() == 0
    }
}

/// Linux keeps 15 bytes of a name.
pub type Name = Text<17>;

/// A function that runs as a thread ends, after the destructors of its Rust thread-locals.
#[derive(Clone, Copy)]
pub struct ExitHook(libc::Key, extern "C" fn(*mut c_void));

impl ExitHook {
    pub fn new(hook: extern "C" fn(*mut c_void)) -> Option<Self> {
        let mut key = 0;
        // SAFETY: it writes the key.
        (unsafe { libc::pthread_key_create(&mut key, hook) } == 0).then_some(Self(key, hook))
    }

    /// Asks for one more call in this thread. Not for signal handlers.
    pub fn arm(self) {
        if !os::thread::call_before_keys(self.1) {
            // SAFETY: the key exists, and the value only has to be other than null.
            unsafe { libc::pthread_setspecific(self.0, dangling()) };
        }
    }
}

pub type Routine = unsafe extern "C" fn(*mut c_void) -> *mut c_void;

/// One of the recorder's own threads, which takes none of the program's signals.
pub struct Unseen {
    /// Zero unless it is running.
    handle: AtomicUsize,
    is_dismissed: AtomicBool,
    routine: AtomicUsize,
    /// Zero until it has begun.
    id: AtomicI64,
    /// Its CPU time as it ended.
    final_ns: AtomicU64,
}

impl Unseen {
    pub const fn new() -> Self {
        Self {
            handle: AtomicUsize::new(0),
            is_dismissed: AtomicBool::new(false),
            routine: AtomicUsize::new(0),
            id: AtomicI64::new(0),
            final_ns: AtomicU64::new(0),
        }
    }

    /// `routine` must return once it finds that it is dismissed.
    pub fn spawn(&'static self, routine: extern "C" fn(*mut c_void) -> *mut c_void) -> bool {
        self.routine.store(routine as usize, Relaxed);
        let this = core::ptr::from_ref(self).cast_mut().cast();
        self.is_dismissed.store(false, Relaxed);
        // The usual 8 MiB would count against the program's limits on addresses and on locked memory.
        const STACK: usize = 128 << 10;
        let mut attributes = [0u64; 16];
        let small = attributes.as_mut_ptr().cast::<c_void>();
        let size = (STACK + os::thread::locals_size()).next_multiple_of(super::memory::GRANULE);
        // SAFETY: the attributes have room on every platform and own nothing, and may be null. The handle
        // is written before the call returns.
        let is_started = with_signals_blocked(|| unsafe {
            libc::pthread_attr_init(small);
            libc::pthread_attr_setstacksize(small, size);
            let create = |with| real_create()(self.handle.as_ptr(), with, Self::run, this) == 0;
            create(small) || create(null())
        });
        if !is_started {
            self.forget();
        }
        is_started
    }

    unsafe extern "C" fn run(this: *mut c_void) -> *mut c_void {
        let id = ThreadId::current();
        // SAFETY: `spawn` passed itself, after it had stored a routine.
        unsafe {
            let this = &*this.cast::<Self>();
            this.id.store(id.0.into(), Relaxed);
            core::mem::transmute::<usize, Routine>(this.routine.load(Relaxed))(null_mut());
            this.final_ns.store(Clock::cpu(id).now_ns(), Relaxed);
            this.id.store(0, Relaxed);
        }
        null_mut()
    }

    pub fn cpu_ns(&self) -> u64 {
        match self.id.load(Relaxed) {
            0 => self.final_ns.load(Relaxed),
            id => Clock::cpu(ThreadId(id as _)).now_ns(),
        }
    }

    /// In a forked child, where it does not exist.
    pub fn forget(&self) {
        self.id.store(0, Relaxed);
        self.final_ns.store(0, Relaxed);
        self.handle.store(0, Relaxed);
    }

    pub fn is_dismissed(&self) -> bool {
        self.is_dismissed.load(Relaxed)
    }

    /// Waits for it to end, and says whether it was running.
    pub fn dismiss(&self) -> bool {
        self.is_dismissed.store(true, Relaxed);
        let handle = self.handle.swap(0, Relaxed);
        // SAFETY: the thread is joinable, and only one caller gets its handle.
        handle != 0 && unsafe { libc::pthread_join(handle, null_mut()) == 0 }
    }
}
