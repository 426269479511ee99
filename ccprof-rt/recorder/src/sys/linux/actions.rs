//! Signal actions, such that ticks go on and the program sees only what it asked for.
//!
//! The kernel always calls the recorder for `SIGURG`. What the program wants done with that signal is
//! kept here, and done for each one that is no tick.

use core::ffi::{c_int, c_void};
use core::ptr::{null, null_mut};
use core::sync::atomic::{AtomicI32, AtomicU64, AtomicUsize, Ordering::Relaxed};

use super::mask::TICKS;
use crate::sys::libc::{self, SigAction, SigInfo};

pub(super) type Handler = unsafe extern "C" fn(c_int, *const SigInfo, *const c_void);

/// Zero in a process that takes no ticks.
static OWN_HANDLER: AtomicUsize = AtomicUsize::new(0);

/// The program's action for `SIGURG`.
static HANDLER: AtomicUsize = AtomicUsize::new(libc::SIG_DFL);
static FLAGS: AtomicI32 = AtomicI32::new(0);
static MASK: AtomicU64 = AtomicU64::new(0);

/// The signals whose handlers block ticks though the program did not ask for that.
static SHIELDED: AtomicU64 = AtomicU64::new(0);

impl SigAction {
    fn has_handler(&self) -> bool {
        self.handler > libc::SIG_IGN
    }

    fn has(&self, flag: c_int) -> bool {
        self.flags & flag != 0
    }
}

/// From now on `handler` gets every `SIGURG`, and must [`pass_on`] those that are not its own.
pub(super) fn take_ticks(handler: Handler) {
    let mut earlier = SigAction::default();
    // SAFETY: it only fills in the action.
    unsafe { libc::__sigaction(libc::SIGURG, null(), &mut earlier) };
    OWN_HANDLER.store(handler as usize, Relaxed);
    set_programs(&earlier);
}

fn programs() -> SigAction {
    let mut action = SigAction {
        handler: HANDLER.load(Relaxed),
        flags: FLAGS.load(Relaxed),
        ..SigAction::default()
    };
    action.mask[0] = MASK.load(Relaxed);
    action
}

fn set_programs(wanted: &SigAction) {
    HANDLER.store(wanted.handler, Relaxed);
    FLAGS.store(wanted.flags, Relaxed);
    MASK.store(wanted.mask[0], Relaxed);
    // The program's handler runs inside the recorder's, and so with its stack, mask and restarts.
    let (mask, flags) = if wanted.has_handler() {
        (wanted.mask, wanted.flags & !libc::SA_RESETHAND)
    } else {
        ([u64::MAX; 16], libc::SA_RESTART | stack_for_ticks())
    };
    let action = SigAction {
        handler: OWN_HANDLER.load(Relaxed),
        mask,
        flags: flags | libc::SA_SIGINFO,
        restorer: 0,
    };
    // SAFETY: the handler has the type that the flags say.
    unsafe { libc::__sigaction(libc::SIGURG, &action, null_mut()) };
}

/// On its alternate stack, a tick cannot overflow a thread's own. But valgrind goes on using an
/// alternate stack after it is disabled, and Rust unmaps each as its thread, or `main`, ends.
fn stack_for_ticks() -> c_int {
    if is_under_valgrind() {
        0
    } else {
        libc::SA_ONSTACK
    }
}

#[cfg(target_arch = "x86_64")]
fn is_under_valgrind() -> bool {
    const RUNNING_ON_VALGRIND: [u64; 6] = [0x1001, 0, 0, 0, 0, 0];
    let mut depth = 0u64;
    // SAFETY: the rotations make two whole turns, so a processor changes only its flags. Valgrind
    // takes them for a request, which it reads at `rax` and answers in `rdx`.
    unsafe {
        core::arch::asm!(
            "rol rdi, 3", "rol rdi, 13", "rol rdi, 61", "rol rdi, 51", "xchg rbx, rbx",
            in("rax") &RUNNING_ON_VALGRIND,
            inout("rdx") depth,
            options(nostack, readonly),
        );
    }
    depth != 0
}

#[cfg(not(target_arch = "x86_64"))]
fn is_under_valgrind() -> bool {
    false
}

/// Does what the program wants with a `SIGURG` that is no tick.
///
/// # Safety
/// The arguments must be those of a signal handler.
pub(super) unsafe fn pass_on(signal: c_int, info: *const SigInfo, context: *const c_void) {
    let wanted = programs();
    if !wanted.has_handler() {
        return;
    }
    if wanted.has(libc::SA_RESETHAND) {
        set_programs(&SigAction::default());
    }
    // SAFETY: the program gave this handler. One that takes one argument ignores the other two.
    unsafe { core::mem::transmute::<usize, Handler>(wanted.handler)(signal, info, context) };
}

fn is_taken(signal: c_int) -> bool {
    signal == libc::SIGURG && OWN_HANDLER.load(Relaxed) != 0
}

/// `sigaction`, sparing the ticks.
///
/// # Safety
/// As for `sigaction`.
pub unsafe extern "C" fn sigaction(
    signal: c_int,
    action: *const SigAction,
    old: *mut SigAction,
) -> c_int {
    // SAFETY: the caller's promise. The action is copied first, since both may be one.
    unsafe {
        let action = action.as_ref().copied();
        if is_taken(signal) {
            if !old.is_null() {
                old.write(programs());
            }
            action.inspect(set_programs);
            return 0;
        }
        set_shielded(signal, action, old)
    }
}

/// An alternate stack may have no room for a tick on top of a handler, so ticks wait while one runs
/// there. Not so with `SA_NODEFER`: such a handler may jump out, and leave its mask in force.
///
/// # Safety
/// As for `sigaction`.
unsafe fn set_shielded(signal: c_int, mut action: Option<SigAction>, old: *mut SigAction) -> c_int {
    let bit = 1u64.wrapping_shl(signal as u32);
    let was_shielded = SHIELDED.load(Relaxed) & bit != 0;
    let shielded = action.as_mut().filter(|action| {
        let is_exposed = action.has(libc::SA_ONSTACK) && action.mask[0] & TICKS == 0;
        is_exposed && action.has_handler() && !action.has(libc::SA_NODEFER)
    });
    let is_shielded = shielded.map(|action| action.mask[0] |= TICKS).is_some();
    // SAFETY: the caller's promise; after a success, `old` is null or filled in.
    unsafe {
        let new = action.as_ref().map_or(null(), core::ptr::from_ref);
        if libc::__sigaction(signal, new, old) != 0 {
            return -1;
        }
        if was_shielded && !old.is_null() {
            (*old).mask[0] &= !TICKS;
        }
    }
    if is_shielded {
        SHIELDED.fetch_or(bit, Relaxed);
    } else if action.is_some() {
        SHIELDED.fetch_and(!bit, Relaxed);
    }
    0
}

/// `signal`, sparing the ticks.
///
/// # Safety
/// As for `signal`.
pub unsafe extern "C" fn signal(signal: c_int, handler: usize) -> usize {
    if !is_taken(signal) {
        // SAFETY: the caller's promise.
        return unsafe { libc::bsd_signal(signal, handler) };
    }
    let old = programs().handler;
    set_programs(&SigAction {
        handler,
        flags: libc::SA_RESTART,
        ..SigAction::default()
    });
    old
}
