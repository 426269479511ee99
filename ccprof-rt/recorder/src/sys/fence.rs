//! A pair of fences, of which one costs nothing and the other is a system call. Together they order a store
//! before a load in each of two threads, as two full fences would.
//!
//! Without Linux's `membarrier`, the processor may still swap the light side's two for some nanoseconds.

use core::sync::atomic::{Ordering::SeqCst, compiler_fence, fence};

const PRIVATE_EXPEDITED: i64 = 1 << 3;
const REGISTER_PRIVATE_EXPEDITED: i64 = 1 << 4;

/// Call it before [`heavy_fence`]. It is quick while the process has one thread.
pub fn prepare() {
    membarrier(REGISTER_PRIVATE_EXPEDITED);
}

#[inline(always)]
pub fn light_fence() {
    compiler_fence(SeqCst);
}

pub fn heavy_fence() {
    fence(SeqCst);
    membarrier(PRIVATE_EXPEDITED);
}

#[cfg(target_os = "linux")]
fn membarrier(command: i64) {
    const SYS_MEMBARRIER: i64 = if cfg!(target_arch = "x86_64") {
        324
    } else {
        283
    };
    let _errno = super::KeptErrno::keep();
    // SAFETY: it reads and writes no memory.
    unsafe { super::libc::syscall(SYS_MEMBARRIER, command, 0i64, 0i64) };
}

#[cfg(target_os = "macos")]
fn membarrier(_: i64) {}
