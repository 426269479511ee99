//! libSystem on x86-64 and AArch64, and the two functions of Linux's C library that it lacks.

use core::ffi::{c_char, c_int, c_void};
use core::ptr::null;

use crate::sys::errno;

pub const ENOTSUP: c_int = 45;
pub const O_CREAT: c_int = 0x200;
pub const O_EXCL: c_int = 0x800;
pub const O_CLOEXEC: c_int = 0x100_0000;
pub const F_PREALLOCATE: c_int = 42;
pub const F_ALLOCATEALL: u32 = 4;
pub const F_PEOFPOSMODE: c_int = 3;
pub const MAP_PRIVATE_ANONYMOUS: c_int = 0x1002;
pub const RLIMIT_AS: c_int = 5;
pub const SIG_SETMASK: c_int = 3;
pub const PTHREAD_CANCEL_DISABLE: c_int = 0;
pub const CLOCK_REALTIME: c_int = 0;
pub const CLOCK_UPTIME_RAW: c_int = 8;
pub const CLOCK_PROCESS_CPUTIME_ID: c_int = 12;
pub const THREAD_BASIC_INFO: c_int = 3;
pub const TH_STATE_RUNNING: c_int = 1;
pub const MACH_TASK_BASIC_INFO: c_int = 20;
pub const VM_FLAGS_OVERWRITE: c_int = 0x4000;
pub const VM_INHERIT_SHARE: u32 = 0;
pub const VM_PROT_EXECUTE: c_int = 4;
pub const LC_SEGMENT_64: u32 = 0x19;
pub const MH_DYLIB_IN_CACHE: u32 = 0x8000_0000;

#[cfg(target_arch = "x86_64")]
mod arch {
    pub const THREAD_STATE: i32 = 4;
    pub type Registers = [u64; 21];
    pub const PC_INDEX: usize = 16;
}

#[cfg(target_arch = "aarch64")]
mod arch {
    pub const THREAD_STATE: i32 = 6;
    pub type Registers = [u64; 34];
    pub const PC_INDEX: usize = 32;
}

pub use arch::*;

pub type Key = usize;
pub type Mode = u16;
pub type Port = u32;

/// `thread_basic_info`. Times are seconds and microseconds.
#[derive(Default)]
#[repr(C)]
pub struct ThreadInfo {
    pub user_time: [c_int; 2],
    pub system_time: [c_int; 2],
    pub cpu_usage_and_policy: [c_int; 2],
    pub run_state: c_int,
    pub rest: [c_int; 3],
}

/// `mach_task_basic_info`.
#[derive(Default)]
#[repr(C)]
pub struct TaskInfo {
    pub virtual_size: u64,
    pub resident_size: u64,
    pub rest: [u64; 4],
}

/// `mach_header_64`, which the load commands follow.
#[repr(C)]
pub struct ImageHeader {
    pub magic_and_types: [u32; 4],
    pub command_count: u32,
    pub commands_size: u32,
    pub flags: u32,
    pub reserved: u32,
}

#[repr(C)]
pub struct LoadCommand {
    pub kind: u32,
    pub size: u32,
}

/// The start of `segment_command_64`.
#[repr(C)]
pub struct Segment {
    pub command: LoadCommand,
    pub name: [u8; 16],
    pub address: u64,
    pub size: u64,
    pub place_in_file: [u64; 2],
    pub highest_protection: c_int,
    pub protection: c_int,
}

/// `fstore_t`.
#[repr(C)]
struct Preallocation {
    flags: u32,
    position_mode: c_int,
    offset: i64,
    len: i64,
    allocated: i64,
}

/// `thread_info`, `task_info` and `thread_get_state`. The count is of 32-bit words.
pub type Question = unsafe extern "C" fn(Port, c_int, *mut c_void, *mut u32) -> c_int;

unsafe extern "C" {
    pub safe static mach_task_self_: Port;

    #[link_name = "__error"]
    pub safe fn __errno_location() -> *mut c_int;
    pub safe fn _NSGetArgv() -> *const *const *const c_char;
    pub safe fn _NSGetArgc() -> *const c_int;
    pub safe fn _NSGetEnviron() -> *const *const *const c_char;
    pub safe fn _dyld_get_image_header(index: u32) -> *const ImageHeader;
    pub safe fn _dyld_get_image_name(index: u32) -> *const c_char;
    pub safe fn _dyld_get_image_vmaddr_slide(index: u32) -> isize;
    pub safe fn _dyld_image_count() -> u32;
    pub safe fn _tlv_atexit(hook: extern "C" fn(*mut c_void), argument: *mut c_void);
    safe fn issetugid() -> c_int;
    pub safe fn pthread_main_np() -> c_int;
    pub safe fn pthread_self() -> usize;

    fn fcntl(file: c_int, command: c_int, ...) -> c_int;
    fn ftruncate(file: c_int, len: i64) -> c_int;
    fn getenv(name: *const c_char) -> *const c_char;
    pub fn mach_vm_remap(
        task: Port,
        address: *mut u64,
        len: u64,
        mask: u64,
        flags: c_int,
        source_task: Port,
        source: u64,
        is_copy: c_int,
        protection: *mut c_int,
        highest_protection: *mut c_int,
        inheritance: u32,
    ) -> c_int;
    pub fn pthread_getname_np(thread: usize, name: *mut u8, len: usize) -> c_int;
    pub fn pthread_mach_thread_np(thread: usize) -> Port;
    pub fn pthread_setname_np(name: *const c_char) -> c_int;
    pub fn pthread_sigmask(how: c_int, mask: *const u32, old: *mut u32) -> c_int;
    pub fn task_info(task: Port, kind: c_int, answer: *mut c_void, count: *mut u32) -> c_int;
    pub fn thread_get_state(
        thread: Port,
        kind: c_int,
        answer: *mut c_void,
        count: *mut u32,
    ) -> c_int;
    pub fn thread_info(thread: Port, kind: c_int, answer: *mut c_void, count: *mut u32) -> c_int;
    pub fn thread_resume(thread: Port) -> c_int;
    pub fn thread_suspend(thread: Port) -> c_int;
}

/// The kernel's answer, if the port is alive.
///
/// # Safety
/// `T` must be made of integers alone.
pub unsafe fn ask<T>(question: Question, port: Port, kind: c_int, mut answer: T) -> Option<T> {
    let mut count = (size_of::<T>() / size_of::<u32>()) as u32;
    // SAFETY: the kernel writes at most `count` words, and by the caller's promise any will do.
    let status = unsafe { question(port, kind, (&raw mut answer).cast(), &mut count) };
    (status == 0).then_some(answer)
}

/// # Safety
/// As for `getenv`.
pub unsafe fn secure_getenv(name: *const c_char) -> *const c_char {
    if issetugid() != 0 {
        return null();
    }
    // SAFETY: the caller's promise.
    unsafe { getenv(name) }
}

/// Gives zero or an error's number.
///
/// # Safety
/// The file must be open, and `offset` its length.
pub unsafe fn posix_fallocate(file: c_int, offset: i64, len: i64) -> c_int {
    let mut request = Preallocation {
        flags: F_ALLOCATEALL,
        position_mode: F_PEOFPOSMODE,
        offset: 0,
        len,
        allocated: 0,
    };
    // SAFETY: the request has the layout that the command takes.
    let is_done = unsafe {
        let is_reserved = fcntl(file, F_PREALLOCATE, &raw mut request) != -1;
        (is_reserved || errno() == ENOTSUP) && ftruncate(file, offset + len) == 0
    };
    if is_done { 0 } else { errno() }
}
