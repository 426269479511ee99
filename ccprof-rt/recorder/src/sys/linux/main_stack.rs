//! Lets the main thread's stack grow past its limit, once it has overflowed.
//!
//! A higher limit would be seen by the program and inherited by its children, and a stack that grew
//! early would count against `mlockall`. So the recorder stands in front of the handler with which
//! Rust reports an overflow. The first overflow extends the stack, and the second is reported.

use core::ffi::{c_int, c_void};
use core::ptr::without_provenance;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::actions::Handler;
use super::thread::ThreadId;
use crate::sys::libc::{self, SigAction, SigInfo};
use crate::sys::memory::is_readable;
use crate::sys::stack::{self, GROWTH, RLIMIT_STACK};
use crate::sys::{KeptErrno, limits};

const SIGSEGV: c_int = 11;
/// The kernel keeps at least 128 MiB below the stack's top free of other mappings.
const LARGEST: usize = 120 << 20;
/// How far below a stack's end the access that overflows it may be.
const REACH: usize = 64 << 10;

/// The program's handler, or zero if the recorder's is not in front of one.
static HANDLER: AtomicUsize = AtomicUsize::new(0);
/// An address near the top of the stack.
static TOP: AtomicUsize = AtomicUsize::new(0);
/// The address of the first overflow, and that at which the stack has ended since.
static OVERFLOW: AtomicUsize = AtomicUsize::new(0);
static END: AtomicUsize = AtomicUsize::new(0);

/// The size that the stack can reach, given its limit.
pub fn final_size(limit: usize) -> usize {
    let larger = limit.saturating_mul(GROWTH).min(LARGEST);
    let is_allowed = (larger + REACH) as u64 <= limits(RLIMIT_STACK)[1] && stack::may_grow();
    if is_allowed && HANDLER.load(Relaxed) != 0 {
        larger.max(limit)
    } else {
        limit
    }
}

/// Calls `set` with `action`, or with one that extends the stack first, and hides that from `old`.
///
/// # Safety
/// `set` must act as `sigaction` does for `signal` and `old`.
pub(super) unsafe fn set_action(
    signal: c_int,
    mut action: Option<SigAction>,
    old: *mut SigAction,
    set: impl FnOnce(Option<SigAction>) -> c_int,
) -> c_int {
    if signal != SIGSEGV {
        return set(action);
    }
    let (own, earlier) = (on_fault as Handler as usize, HANDLER.load(Relaxed));
    if let Some(action) = action.as_mut().filter(|action| action.handler != own) {
        const NEEDED: c_int = libc::SA_ONSTACK | libc::SA_SIGINFO;
        if TOP.load(Relaxed) == 0 && ThreadId::current().is_main() {
            TOP.store(stack::pointer(), Relaxed);
        }
        let can_see_overflow = action.flags & (NEEDED | libc::SA_RESETHAND) == NEEDED;
        if can_see_overflow && action.handler > libc::SIG_IGN {
            HANDLER.store(core::mem::replace(&mut action.handler, own), Relaxed);
        }
    }
    let result = set(action);
    // SAFETY: after a success, `old` is null or filled in.
    if let Some(old) = unsafe { old.as_mut() }.filter(|old| result == 0 && old.handler == own) {
        old.handler = earlier;
    }
    result
}

unsafe extern "C" fn on_fault(signal: c_int, info: *const SigInfo, context: *const c_void) {
    // SAFETY: the kernel passes a `siginfo_t` on the handler's own stack, with the address of a fault
    // where a timer's has its id. The program gave its handler with `SA_SIGINFO`.
    unsafe {
        let address = (&raw const (*info).timer_and_overrun).cast_mut();
        let is_fault = (*info).code > 0;
        if is_fault && extend_for(*address as usize) {
            return;
        }
        let end = END.load(Relaxed);
        // The handler knows an overflow by its address.
        if is_fault && (end.saturating_sub(REACH)..end).contains(&(*address as usize)) {
            *address = OVERFLOW.load(Relaxed) as u64;
        }
        core::mem::transmute::<usize, Handler>(HANDLER.load(Relaxed))(signal, info, context);
    }
}

/// Says whether `address` was the stack's first overflow, and is now part of it.
fn extend_for(address: usize) -> bool {
    let _errno = KeptErrno::keep();
    let [soft, hard] = limits(RLIMIT_STACK);
    let (limit, top) = (soft as usize, TOP.load(Relaxed));
    let is_overflow = (top.saturating_sub(limit.saturating_add(REACH))..top).contains(&address);
    let size = final_size(limit);
    if !is_overflow || size == limit || END.load(Relaxed) != 0 || !ThreadId::current().is_main() {
        return false;
    }
    let end = (address - (size - limit)) & !0xfff;
    // SAFETY: it reads two integers.
    let set_limit = |soft| unsafe { libc::setrlimit(RLIMIT_STACK, &[soft, hard]) };
    set_limit((size + REACH) as u64);
    // The kernel grows the stack for its own read too, and fails without a signal.
    let has_grown = is_readable(without_provenance(end));
    set_limit(soft);
    if has_grown {
        OVERFLOW.store(address, Relaxed);
        END.store(end, Relaxed);
    }
    has_grown
}
