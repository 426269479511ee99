//! The functions that the stand-ins hide: the C library's, or those of another library that stands in for it.

use core::ffi::{c_int, c_void};

#[cfg(target_os = "linux")]
use super::libc::{SigAction, SigSet, SigStack};
use super::thread::Routine;

/// Defines a function that gives each, and [`look_up`]. A static program reaches them through `--wrap`.
#[cfg(target_feature = "crt-static")]
macro_rules! real {
    ($($(#[$only:meta])* $name:ident($($parameter:ty),*) -> $result:ty;)*) => {
        $(pub fn $name() -> unsafe extern "C" fn($($parameter),*) -> $result {
            unsafe extern "C" {
                #[link_name = concat!("__real_", stringify!($name))]
                fn real($(_: $parameter),*) -> $result;
            }
            real
        })*

        pub fn look_up() {}
    };
}

#[cfg(not(target_feature = "crt-static"))]
macro_rules! real {
    ($($(#[$only:meta])* $name:ident($($parameter:ty),*) -> $result:ty;)*) => {
        $($(#[$only])* pub fn $name() -> unsafe extern "C" fn($($parameter),*) -> $result {
            use core::sync::atomic::{AtomicPtr, Ordering::Relaxed};

            type Function = unsafe extern "C" fn($($parameter),*) -> $result;
            static FOUND: AtomicPtr<c_void> = AtomicPtr::new(core::ptr::null_mut());
            if FOUND.load(Relaxed).is_null() {
                let found = next(concat!(stringify!($name), "\0"));
                FOUND.store(found.unwrap_or(in_static_host::$name as Function as _), Relaxed);
            }
            // SAFETY: it is the address of a function of this name, which has this type.
            unsafe { core::mem::transmute::<*mut c_void, Function>(FOUND.load(Relaxed)) }
        })*

        /// Not for signal handlers, but from then on the functions above are.
        pub fn look_up() {
            $($(#[$only])* $name();)*
        }
    };
}

real! {
    pthread_create(*mut usize, *const c_void, Routine, *mut c_void) -> c_int;
    #[cfg(target_os = "linux")]
    pthread_sigmask(c_int, *const SigSet, *mut SigSet) -> c_int;
    #[cfg(target_os = "linux")]
    sigaction(c_int, *const SigAction, *mut SigAction) -> c_int;
    #[cfg(target_os = "linux")]
    sigaltstack(*const SigStack, *mut SigStack) -> c_int;
    #[cfg(target_os = "linux")]
    signal(c_int, usize) -> usize;
    #[cfg(target_os = "linux")]
    sigprocmask(c_int, *const SigSet, *mut SigSet) -> c_int;
}

/// `name` ends in a NUL.
#[cfg(not(target_feature = "crt-static"))]
fn next(name: &str) -> Option<*mut c_void> {
    use super::libc::{RTLD_DEFAULT, RTLD_NEXT, dlsym};

    // A library that only another library needs comes after the C library, and so hides nothing.
    [RTLD_NEXT, RTLD_DEFAULT]
        .into_iter()
        // SAFETY: both are handles that `dlsym` knows, and the name ends in a NUL.
        .map(|scope| unsafe { dlsym(scope, name.as_ptr().cast()) })
        .find(|function| !function.is_null())
}

/// In a `staticlib` whose host was linked with `-static`, the stand-ins have kept the real ones out.
#[cfg(not(target_feature = "crt-static"))]
mod in_static_host {
    use super::{Routine, c_int, c_void};
    use crate::sys::{file, libc};

    pub extern "C" fn pthread_create(
        _: *mut usize,
        _: *const c_void,
        _: Routine,
        _: *mut c_void,
    ) -> c_int {
        file::write_to_stderr(
            "ccprof: a profiled library can start no thread in a program that is linked with -static; \
             link the C library dynamically\n",
        );
        libc::EPERM
    }

    #[cfg(target_os = "linux")]
    pub use linux::*;

    #[cfg(target_os = "linux")]
    mod linux {
        use core::ffi::c_int;

        use crate::sys::libc::{self, SigSet, SigStack};

        pub unsafe extern "C" fn sigprocmask(
            how: c_int,
            mask: *const SigSet,
            old: *mut SigSet,
        ) -> c_int {
            // SAFETY: the caller's promise, and the kernel's mask is the first 8 bytes.
            unsafe {
                libc::syscall(libc::SYS_RT_SIGPROCMASK, i64::from(how), mask, old, 8usize) as c_int
            }
        }

        pub unsafe extern "C" fn pthread_sigmask(
            how: c_int,
            mask: *const SigSet,
            old: *mut SigSet,
        ) -> c_int {
            // SAFETY: the caller's promise.
            match unsafe { sigprocmask(how, mask, old) } {
                0 => 0,
                _ => crate::sys::errno(),
            }
        }

        pub unsafe extern "C" fn sigaltstack(stack: *const SigStack, old: *mut SigStack) -> c_int {
            // SAFETY: the caller's promise.
            unsafe { libc::syscall(libc::SYS_SIGALTSTACK, stack, old) as c_int }
        }

        // Both C libraries have another name for `signal`, but musl exports none for `sigaction`.
        #[cfg(target_env = "gnu")]
        pub use libc::__sigaction as sigaction;
        pub use libc::bsd_signal as signal;

        #[cfg(not(target_env = "gnu"))]
        pub extern "C" fn sigaction(
            _: c_int,
            _: *const libc::SigAction,
            _: *mut libc::SigAction,
        ) -> c_int {
            drop(crate::sys::KeptErrno(libc::EPERM));
            -1
        }
    }
}
