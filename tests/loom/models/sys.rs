//! Stands for the rest of the recorder. A recording is one stretch of memory, which a reader sees
//! as another process would see the file.

pub(crate) use crate::primitives;

pub struct Path(usize);

impl Path {
    pub fn new() -> Self {
        Self(0)
    }

    pub fn is_empty(&self) -> bool {
        self.0 == 0
    }

    pub fn truncate(&mut self, len: usize) {
        self.0 = len;
    }

    pub fn as_c_str(&self) -> &std::ffi::CStr {
        c"recording"
    }
}

pub mod file {
    use std::ffi::CStr;
    use std::ptr::NonNull;

    use super::{Path, memory::GRANULE};

    const LEN: usize = 4 * GRANULE;

    #[repr(align(64))]
    struct File(#[allow(dead_code)] [u8; LEN]);

    thread_local! {
        static FILE: std::cell::UnsafeCell<File> = const { std::cell::UnsafeCell::new(File([0; LEN])) };
    }

    pub fn start() -> NonNull<u8> {
        FILE.with(|file| NonNull::new(file.get().cast()).unwrap())
    }

    pub fn make_folder(_: &CStr, path: &mut Path) -> Option<()> {
        *path = Path(1);
        Some(())
    }

    pub fn create_in(_: &mut Path, _: &str) -> Option<()> {
        // SAFETY: the last run of the model has ended, and with it every reference into the file.
        unsafe { start().write_bytes(0, LEN) };
        Some(())
    }

    pub fn map_extension(_: &CStr, offset: usize, len: usize) -> Option<NonNull<u8>> {
        // SAFETY: the offset is within the file.
        (offset + len <= LEN).then(|| unsafe { start().add(offset) })
    }
}

pub mod memory {
    pub const GRANULE: usize = 32 << 10;

    pub fn map_private(_: usize) -> Option<std::ptr::NonNull<u8>> {
        None
    }
}

pub mod thread {
    pub struct ThreadId;

    impl ThreadId {
        pub fn current() -> Self {
            Self
        }
    }
}

pub mod clock {
    pub struct Clock;

    impl Clock {
        pub const CALENDAR: Self = Self;

        pub fn ticks(_: super::thread::ThreadId) -> Self {
            Self
        }

        pub fn now_ns(&self) -> u64 {
            0
        }

        pub fn period_ns(&self) -> u64 {
            0
        }
    }
}
