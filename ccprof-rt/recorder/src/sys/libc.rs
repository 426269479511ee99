//! The C library: what the platforms agree on, and this one's own. The `libc` crate would have to be
//! built offline, with its build script, for every project.

use core::ffi::{c_char, c_int, c_void};

pub use super::os::libc::*;

#[cfg(not(target_feature = "crt-static"))]
pub const EPERM: c_int = 1;
pub const EINTR: c_int = 4;
pub const EFAULT: c_int = 14;
pub const EEXIST: c_int = 17;
pub const O_RDWR: c_int = 2;
pub const PROT_READ_WRITE: c_int = 3;
pub const MAP_SHARED: c_int = 1;
pub const MAP_FIXED: c_int = 0x10;
pub const RLIMIT_FSIZE: c_int = 1;
#[cfg(not(target_feature = "crt-static"))]
pub const RTLD_NEXT: *mut c_void = -1isize as _;
#[cfg(not(target_feature = "crt-static"))]
pub const RTLD_DEFAULT: *mut c_void = if cfg!(target_os = "macos") {
    -2isize
} else {
    0
} as _;

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Timespec {
    pub seconds: i64,
    pub nanoseconds: i64,
}

pub type Hook = extern "C" fn();

unsafe extern "C" {
    pub safe fn abort() -> !;
    #[cfg(not(target_env = "gnu"))]
    pub safe fn atexit(hook: Hook) -> c_int;
    pub safe fn getpid() -> c_int;
    pub safe fn malloc(size: usize) -> *mut c_void;
    pub safe fn pthread_atfork(prepare: Hook, parent: Hook, child: Hook) -> c_int;
    #[cfg(ccprof_ldv)]
    pub safe fn sched_yield() -> c_int;

    pub fn clock_gettime(clock: c_int, time: *mut Timespec) -> c_int;
    pub fn close(file: c_int) -> c_int;
    #[cfg(not(target_feature = "crt-static"))]
    pub fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void;
    pub fn free(block: *mut c_void);
    pub fn getcwd(buffer: *mut u8, size: usize) -> *mut u8;
    pub fn getrlimit(resource: c_int, limits: *mut [u64; 2]) -> c_int;
    pub fn mkdir(path: *const c_char, mode: Mode) -> c_int;
    pub fn mmap(
        at: *mut u8,
        len: usize,
        protection: c_int,
        flags: c_int,
        file: c_int,
        offset: i64,
    ) -> *mut u8;
    pub fn munmap(start: *mut u8, len: usize) -> c_int;
    pub fn nanosleep(time: *const Timespec, left: *mut Timespec) -> c_int;
    pub fn open(path: *const c_char, flags: c_int, ...) -> c_int;
    pub fn posix_spawnp(
        child: *mut c_int,
        program: *const c_char,
        actions: *const c_void,
        attributes: *const c_void,
        arguments: *const *const c_char,
        environment: *const *const c_char,
    ) -> c_int;
    pub fn pthread_attr_getstack(
        attributes: *const c_void,
        start: *mut usize,
        size: *mut usize,
    ) -> c_int;
    pub fn pthread_attr_getstacksize(attributes: *const c_void, size: *mut usize) -> c_int;
    pub fn pthread_attr_init(attributes: *mut c_void) -> c_int;
    pub fn pthread_attr_setstacksize(attributes: *mut c_void, size: usize) -> c_int;
    pub fn pthread_join(thread: usize, result: *mut *mut c_void) -> c_int;
    pub fn pthread_key_create(key: *mut Key, destructor: extern "C" fn(*mut c_void)) -> c_int;
    pub fn pthread_setcancelstate(state: c_int, old: *mut c_int) -> c_int;
    pub fn pthread_setspecific(key: Key, value: *const c_void) -> c_int;
    pub fn pwrite(file: c_int, buffer: *const u8, len: usize, offset: i64) -> isize;
    pub fn setrlimit(resource: c_int, limits: *const [u64; 2]) -> c_int;
    pub fn unlink(path: *const c_char) -> c_int;
    pub fn waitpid(child: c_int, status: *mut c_int, options: c_int) -> c_int;
    pub fn write(file: c_int, buffer: *const u8, len: usize) -> isize;
}
