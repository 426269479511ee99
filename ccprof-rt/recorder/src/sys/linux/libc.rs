//! The C library as glibc and musl present it on x86-64 and AArch64.

use core::ffi::{c_char, c_int, c_long, c_uint, c_ulong, c_void};

use crate::sys::libc::Timespec;

pub const O_CREAT: c_int = 0o100;
pub const O_EXCL: c_int = 0o200;
pub const O_CLOEXEC: c_int = 0o2000000;
pub const MAP_PRIVATE: c_int = 2;
pub const MAP_PRIVATE_ANONYMOUS: c_int = 0x22;
pub const MREMAP_MAYMOVE_FIXED: c_int = 3;
pub const SC_PAGESIZE: c_int = 30;
pub const RLIMIT_AS: c_int = 9;
pub const SIGBUS: c_int = 7;
pub const SIGURG: c_int = 23;
pub const SIG_DFL: usize = 0;
pub const SIG_IGN: usize = 1;
pub const SIG_BLOCK: c_int = 0;
pub const SIG_UNBLOCK: c_int = 1;
pub const SIG_SETMASK: c_int = 2;
pub const SA_SIGINFO: c_int = 4;
pub const SA_ONSTACK: c_int = 0x0800_0000;
pub const SA_RESTART: c_int = 0x1000_0000;
pub const SA_NODEFER: c_int = 0x4000_0000;
pub const SA_RESETHAND: c_int = 1 << 31;
pub const PTHREAD_CANCEL_DISABLE: c_int = 1;
pub const SS_DISABLE: c_int = 2;
pub const SI_TIMER: c_int = -2;
pub const SIGEV_THREAD_ID: c_int = 4;
pub const PR_SET_NAME: c_int = 15;
pub const PR_GET_NAME: c_int = 16;
pub const AT_SECURE: c_ulong = 23;
pub const AT_MINSIGSTKSZ: c_ulong = 51;
pub const FS_IOC_GETFLAGS: c_long = 0x8008_6601;
pub const FS_IOC_SETFLAGS: c_long = 0x4008_6602;
pub const FS_NOCOW_FL: c_int = 0x80_0000;
pub const PT_LOAD: u32 = 1;
pub const PF_X: u32 = 1;
pub const CLOSE_RANGE_UNSHARE: c_long = 2;
pub const FUTEX_WAIT_PRIVATE: c_long = 128;
pub const FUTEX_WAKE_PRIVATE: c_long = 129;
pub const SYS_CLOSE_RANGE: c_long = 436;

#[cfg(ccprof_ldv)]
pub use for_ldv::*;

#[cfg(ccprof_ldv)]
mod for_ldv {
    use core::ffi::c_int;

    pub const MAP_NORESERVE: c_int = 0x4000;
    pub const MAP_FIXED_NOREPLACE: c_int = 0x10_0000;
    pub const MADV_NOHUGEPAGE: c_int = 15;
    pub const MADV_DONTDUMP: c_int = 16;
    pub const SEEK_END: c_int = 2;

    unsafe extern "C" {
        pub fn lseek(file: c_int, offset: i64, from: c_int) -> i64;
        pub fn madvise(start: *mut u8, len: usize, advice: c_int) -> c_int;
    }
}

#[cfg(target_arch = "x86_64")]
mod arch {
    pub const SYS_RT_SIGPROCMASK: i64 = 14;
    pub const SYS_IOCTL: i64 = 16;
    #[cfg(not(target_feature = "crt-static"))]
    pub const SYS_SIGALTSTACK: i64 = 131;
    pub const SYS_FUTEX: i64 = 202;
    pub const SYS_GETTID: i64 = 186;
    pub const SYS_TIMER_CREATE: i64 = 222;
    pub const SYS_TIMER_SETTIME: i64 = 223;
    pub const SYS_TIMER_DELETE: i64 = 226;
    /// Where `ucontext_t` keeps the program counter.
    pub const CONTEXT_PC_OFFSET: usize = 168;
}

#[cfg(target_arch = "aarch64")]
mod arch {
    pub const SYS_RT_SIGPROCMASK: i64 = 135;
    pub const SYS_IOCTL: i64 = 29;
    #[cfg(not(target_feature = "crt-static"))]
    pub const SYS_SIGALTSTACK: i64 = 132;
    pub const SYS_FUTEX: i64 = 98;
    pub const SYS_GETTID: i64 = 178;
    pub const SYS_TIMER_CREATE: i64 = 107;
    pub const SYS_TIMER_SETTIME: i64 = 110;
    pub const SYS_TIMER_DELETE: i64 = 111;
    /// Where `ucontext_t` keeps the program counter.
    pub const CONTEXT_PC_OFFSET: usize = 440;
}

pub use arch::*;

/// The kernel reads only the first word.
pub type SigSet = [u64; 16];

/// `stack_t`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct SigStack {
    pub start: usize,
    pub flags: c_int,
    pub len: usize,
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct SigAction {
    pub handler: usize,
    pub mask: SigSet,
    pub flags: c_int,
    pub restorer: usize,
}

/// `siginfo_t` as a timer fills it.
#[repr(C)]
pub struct SigInfo {
    pub signal: c_int,
    pub errno: c_int,
    pub code: c_int,
    pub timer_and_overrun: u64,
    pub value: usize,
}

#[repr(C)]
pub struct SigEvent {
    pub value: usize,
    pub signal: c_int,
    pub notify: c_int,
    pub thread: c_int,
    pub padding: [c_int; 11],
}

#[repr(C)]
pub struct ProgramHeader {
    pub kind: u32,
    pub flags: u32,
    pub offset: u64,
    pub address: u64,
    pub physical_address: u64,
    pub file_size: u64,
    pub memory_size: u64,
    pub align: u64,
}

#[repr(C)]
pub struct LoadedObject {
    pub bias: u64,
    pub name: *const c_char,
    pub headers: *const ProgramHeader,
    pub header_count: u16,
}

pub type Key = c_uint;
pub type Mode = c_uint;

unsafe extern "C" {
    pub static mut environ: *const *const c_char;

    pub safe fn __errno_location() -> *mut c_int;
    pub safe fn __libc_current_sigrtmin() -> c_int;
    pub safe fn getauxval(name: c_ulong) -> c_ulong;
    #[cfg(target_env = "gnu")]
    pub safe fn on_exit(hook: extern "C" fn(c_int, usize), argument: usize) -> c_int;
    pub safe fn raise(signal: c_int) -> c_int;
    pub safe fn sysconf(name: c_int) -> c_long;

    /// The other names of `sigaction` and `signal`, which the recorder's hide.
    #[cfg(all(target_env = "gnu", not(target_feature = "crt-static")))]
    pub fn __sigaction(signal: c_int, action: *const SigAction, old: *mut SigAction) -> c_int;
    #[cfg(not(target_feature = "crt-static"))]
    pub fn bsd_signal(signal: c_int, handler: usize) -> usize;

    pub fn clock_getres(clock: c_int, time: *mut Timespec) -> c_int;
    pub fn dl_iterate_phdr(
        visit: unsafe extern "C" fn(*const LoadedObject, usize, *mut c_void) -> c_int,
        data: *mut c_void,
    ) -> c_int;
    pub fn ftruncate(file: c_int, len: i64) -> c_int;
    pub fn mremap(old: *mut u8, old_len: usize, new_len: usize, flags: c_int, ...) -> *mut u8;
    pub fn posix_fallocate(file: c_int, offset: i64, len: i64) -> c_int;
    pub fn prctl(option: c_int, ...) -> c_int;
    pub fn read(file: c_int, buffer: *mut u8, len: usize) -> isize;
    pub fn readlink(path: *const c_char, buffer: *mut u8, len: usize) -> isize;
    pub fn rename(old: *const c_char, new: *const c_char) -> c_int;
    pub fn secure_getenv(name: *const c_char) -> *const c_char;
    pub fn syscall(number: c_long, ...) -> c_long;
}

#[cfg(test)]
mod tests {
    use core::mem::offset_of;

    use crate::sys::libc as own;

    #[test]
    fn constants_are_those_of_the_libc_crate() {
        macro_rules! same {
            ($($name:ident $(= $theirs:expr)?),* $(,)?) => {$(same!(@ $name $(, $theirs)?);)*};
            (@ $name:ident) => { same!(@ $name, libc::$name) };
            (@ $name:ident, $theirs:expr) => { assert_eq!(own::$name as i64, $theirs as i64, stringify!($name)) };
        }
        same! {
            AT_MINSIGSTKSZ, AT_SECURE, CLOSE_RANGE_UNSHARE, EEXIST, EFAULT, EINTR, FS_IOC_GETFLAGS, FS_IOC_SETFLAGS,
            MAP_FIXED, MAP_PRIVATE, MAP_SHARED, O_CLOEXEC, O_CREAT, O_EXCL, O_RDWR, PF_X, PR_GET_NAME, PR_SET_NAME,
            PT_LOAD, RLIMIT_AS, RLIMIT_FSIZE, SA_NODEFER, SA_ONSTACK, SA_RESETHAND, SA_RESTART, SA_SIGINFO, SI_TIMER,
            SIG_BLOCK, SIG_DFL, SIG_IGN, SIG_SETMASK, SIG_UNBLOCK, SIGBUS, SIGEV_THREAD_ID, SIGURG, SS_DISABLE,
            FUTEX_WAIT_PRIVATE = libc::FUTEX_WAIT | libc::FUTEX_PRIVATE_FLAG,
            FUTEX_WAKE_PRIVATE = libc::FUTEX_WAKE | libc::FUTEX_PRIVATE_FLAG,
            MAP_PRIVATE_ANONYMOUS = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS,
            MREMAP_MAYMOVE_FIXED = libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED,
            PROT_READ_WRITE = libc::PROT_READ | libc::PROT_WRITE,
            SC_PAGESIZE = libc::_SC_PAGESIZE,
            SYS_CLOSE_RANGE = libc::SYS_close_range,
            SYS_FUTEX = libc::SYS_futex,
            SYS_GETTID = libc::SYS_gettid,
            SYS_IOCTL = libc::SYS_ioctl,
            SYS_RT_SIGPROCMASK = libc::SYS_rt_sigprocmask,
            SYS_TIMER_CREATE = libc::SYS_timer_create,
            SYS_TIMER_DELETE = libc::SYS_timer_delete,
            SYS_TIMER_SETTIME = libc::SYS_timer_settime,
        }
        #[cfg(target_arch = "x86_64")]
        same!(
            CONTEXT_PC_OFFSET =
                offset_of!(libc::ucontext_t, uc_mcontext.gregs) + 8 * libc::REG_RIP as usize
        );
        #[cfg(target_arch = "aarch64")]
        same!(CONTEXT_PC_OFFSET = offset_of!(libc::ucontext_t, uc_mcontext.pc));
    }

    #[test]
    fn layouts_are_those_of_the_libc_crate() {
        macro_rules! same {
            ($($own:ident $relation:tt $theirs:ident { $($field:ident: $their_field:ident),* })*) => {$(
                assert!(size_of::<own::$own>() $relation size_of::<libc::$theirs>(), stringify!($own));
                $(assert_eq!(offset_of!(own::$own, $field), offset_of!(libc::$theirs, $their_field));)*
            )*};
        }
        same! {
            Key == pthread_key_t {}
            LoadedObject <= dl_phdr_info { bias: dlpi_addr, name: dlpi_name, headers: dlpi_phdr, header_count: dlpi_phnum }
            ProgramHeader == Elf64_Phdr { kind: p_type, flags: p_flags, address: p_vaddr, memory_size: p_memsz }
            SigAction == sigaction { handler: sa_sigaction, mask: sa_mask, flags: sa_flags }
            SigEvent == sigevent { value: sigev_value, signal: sigev_signo, notify: sigev_notify, thread: sigev_notify_thread_id }
            SigInfo <= siginfo_t { signal: si_signo, code: si_code }
            SigSet == sigset_t {}
            SigStack == stack_t { start: ss_sp, flags: ss_flags, len: ss_size }
            Timespec == timespec { seconds: tv_sec, nanoseconds: tv_nsec }
        }
    }
}
