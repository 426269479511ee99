//! Signal actions, such that ticks go on and the program sees only what it asked for.
//!
//! The kernel always calls the recorder for `SIGURG` and `SIGBUS`. What the program wants done with
//! those is kept here, and done for each one that is no tick and no fault of the recording.

use core::ffi::{c_int, c_void};
use core::ptr::{null, null_mut};
use core::sync::atomic::{AtomicI32, AtomicU64, AtomicUsize, Ordering::Relaxed};

use super::mask::{FAULTS, TICKS};
use crate::sys::libc::{self, SigAction, SigInfo};
use crate::sys::real;

pub(super) type Handler = unsafe extern "C" fn(c_int, *const SigInfo, *const c_void);

/// A signal that the recorder shares with the program.
pub(super) struct Shared {
    signal: c_int,
    /// Zero until the recorder takes the signal.
    own_handler: AtomicUsize,
    /// These three are the program's action.
    handler: AtomicUsize,
    flags: AtomicI32,
    mask: AtomicU64,
}

pub(super) static URGENT: Shared = Shared::new(libc::SIGURG);
pub(super) static BUS_ERROR: Shared = Shared::new(libc::SIGBUS);

/// The signals whose handlers block ticks though the program did not ask for that.
static SHIELDED: AtomicU64 = AtomicU64::new(0);

impl SigAction {
    fn has_handler(&self) -> bool {
        self.handler > libc::SIG_IGN
    }

    fn has(&self, flag: c_int) -> bool {
        self.flags & flag != 0
    }

    /// An alternate stack may have no room for a tick on top of a handler, so ticks wait while one runs
    /// there. Not so with `SA_NODEFER`: such a handler may jump out, and leave its mask in force.
    fn is_exposed(&self) -> bool {
        let takes_ticks = self.has(libc::SA_ONSTACK) && self.mask[0] & TICKS == 0;
        takes_ticks && self.has_handler() && !self.has(libc::SA_NODEFER)
    }
}

impl Shared {
    const fn new(signal: c_int) -> Self {
        Self {
            signal,
            own_handler: AtomicUsize::new(0),
            handler: AtomicUsize::new(libc::SIG_DFL),
            flags: AtomicI32::new(0),
            mask: AtomicU64::new(0),
        }
    }

    fn taken(signal: c_int) -> Option<&'static Self> {
        let is_taken = |it: &&Self| it.signal == signal && it.own_handler.load(Relaxed) != 0;
        [&URGENT, &BUS_ERROR].into_iter().find(is_taken)
    }

    /// From now on `handler` gets the signal, and must [`pass_on`](Self::pass_on) each that is not its own.
    pub fn take(&self, handler: Handler) {
        let mut earlier = SigAction::default();
        // SAFETY: it only fills in the action.
        unsafe { real::sigaction()(self.signal, null(), &mut earlier) };
        self.own_handler.store(handler as usize, Relaxed);
        self.set_programs(&earlier);
    }

    fn programs(&self) -> SigAction {
        let mut action = SigAction {
            handler: self.handler.load(Relaxed),
            flags: self.flags.load(Relaxed),
            ..SigAction::default()
        };
        action.mask[0] = self.mask.load(Relaxed);
        action
    }

    fn set_programs(&self, wanted: &SigAction) {
        self.handler.store(wanted.handler, Relaxed);
        self.flags.store(wanted.flags, Relaxed);
        self.mask.store(wanted.mask[0], Relaxed);
        // The program's handler runs inside the recorder's, and so with its stack, mask and restarts.
        let (mut mask, flags) = if wanted.has_handler() {
            (wanted.mask, wanted.flags & !libc::SA_RESETHAND)
        } else {
            ([u64::MAX; 16], libc::SA_RESTART | stack_for_ticks())
        };
        if self.signal == libc::SIGURG {
            mask[0] &= !FAULTS;
        } else if wanted.is_exposed() {
            mask[0] |= TICKS;
        }
        let action = SigAction {
            handler: self.own_handler.load(Relaxed),
            mask,
            flags: flags | libc::SA_SIGINFO,
            restorer: 0,
        };
        // SAFETY: the handler has the type that the flags say.
        unsafe { real::sigaction()(self.signal, &action, null_mut()) };
    }

    /// Does what the program wants with a signal that is not the recorder's.
    ///
    /// # Safety
    /// The arguments must be those of a signal handler.
    pub unsafe fn pass_on(&self, info: *const SigInfo, context: *const c_void) {
        let wanted = self.programs();
        if wanted.has_handler() {
            if wanted.has(libc::SA_RESETHAND) {
                self.set_programs(&SigAction::default());
            }
            // SAFETY: the program gave this handler. One that takes one argument ignores the other two.
            return unsafe {
                core::mem::transmute::<usize, Handler>(wanted.handler)(self.signal, info, context)
            };
        }
        // SAFETY: the caller's promise.
        let is_from_kernel = unsafe { (*info).code } > 0;
        // A fault cannot be ignored.
        if self.signal == libc::SIGBUS && (wanted.handler == libc::SIG_DFL || is_from_kernel) {
            // SAFETY: the default action has no handler.
            unsafe { real::sigaction()(self.signal, &SigAction::default(), null_mut()) };
            libc::raise(self.signal);
        }
    }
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
        if let Some(shared) = Shared::taken(signal) {
            if !old.is_null() {
                old.write(shared.programs());
            }
            action.inspect(|action| shared.set_programs(action));
            return 0;
        }
        let set = |action| set_shielded(signal, action, old);
        super::main_stack::set_action(signal, action, old, set)
    }
}

/// Sets an action, and makes ticks wait for it if it is exposed to them.
///
/// # Safety
/// As for `sigaction`.
unsafe fn set_shielded(signal: c_int, mut action: Option<SigAction>, old: *mut SigAction) -> c_int {
    let bit = 1u64.wrapping_shl(signal as u32);
    let was_shielded = SHIELDED.load(Relaxed) & bit != 0;
    let shielded = action.as_mut().filter(|action| action.is_exposed());
    let is_shielded = shielded.map(|action| action.mask[0] |= TICKS).is_some();
    // SAFETY: the caller's promise; after a success, `old` is null or filled in.
    unsafe {
        let new = action.as_ref().map_or(null(), core::ptr::from_ref);
        if real::sigaction()(signal, new, old) != 0 {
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
    let Some(shared) = Shared::taken(signal) else {
        // SAFETY: the caller's promise.
        return unsafe { real::signal()(signal, handler) };
    };
    let old = shared.programs().handler;
    shared.set_programs(&SigAction {
        handler,
        flags: libc::SA_RESTART,
        ..SigAction::default()
    });
    old
}
