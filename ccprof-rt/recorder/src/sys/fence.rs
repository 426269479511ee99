//! A pair of fences, of which one costs nothing and the other is a system call. Together they order a store
//! before a load in each of two threads, as two full fences would.

use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicBool, compiler_fence, fence};

const PRIVATE_EXPEDITED: i64 = 1 << 3;
const REGISTER_PRIVATE_EXPEDITED: i64 = 1 << 4;

static HAS_MEMBARRIER: AtomicBool = AtomicBool::new(false);

/// Call it before the others. It is quick while the process has one thread.
pub fn prepare() {
    HAS_MEMBARRIER.store(membarrier(REGISTER_PRIVATE_EXPEDITED), Relaxed);
}

/// Without Linux's `membarrier`, the processor may still swap the store and the load for some nanoseconds.
#[inline(always)]
pub fn light_fence() {
    compiler_fence(SeqCst);
}

/// The same, but without `membarrier` it is a full fence.
#[cfg(ccprof_ldv)]
#[inline(always)]
pub fn light_or_full_fence() {
    light_fence();
    if !HAS_MEMBARRIER.load(Relaxed) {
        crate::hint::cold_path();
        fence(SeqCst);
    }
}

pub fn heavy_fence() {
    fence(SeqCst);
    if HAS_MEMBARRIER.load(Relaxed) && !membarrier(PRIVATE_EXPEDITED) {
        // The program has forbidden it since. The wait lets the light fences that are under way end.
        HAS_MEMBARRIER.store(false, SeqCst);
        super::clock::sleep(1_000_000);
    }
}

#[cfg(target_os = "linux")]
fn membarrier(command: i64) -> bool {
    const SYS_MEMBARRIER: i64 = if cfg!(target_arch = "x86_64") {
        324
    } else {
        283
    };
    let _errno = super::KeptErrno::keep();
    // SAFETY: it reads and writes no memory.
    unsafe { super::libc::syscall(SYS_MEMBARRIER, command, 0i64, 0i64) == 0 }
}

#[cfg(target_os = "macos")]
fn membarrier(_: i64) -> bool {
    false
}
