//! Gives a thread a larger alternate signal stack, if the program's has no room for a tick.
//!
//! A program that takes no signal may make do with any size. Rust's own has room for the kernel's frame and
//! no more on a processor with large registers.

use core::cell::Cell;
use core::ffi::c_int;
use core::ptr::{NonNull, from_ref, null, null_mut};

use crate::sys::libc;
pub use crate::sys::libc::SigStack;
use crate::sys::memory;
use crate::sys::{KeptErrno, real};

/// What a tick's handler needs below the kernel's frame.
const HANDLER_ROOM: usize = 4096;
/// A kernel that does not tell the size of its frame has none larger.
const USUAL_FRAME: usize = 3584;

/// A thread's larger stack. Zeros are none.
pub struct SignalStack {
    mapping: Cell<Option<NonNull<u8>>>,
    /// The stack that it stands for.
    programs: Cell<SigStack>,
}

fn least_len() -> usize {
    HANDLER_ROOM
        + match libc::getauxval(libc::AT_MINSIGSTKSZ) {
            0 => USUAL_FRAME,
            frame => frame as usize,
        }
}

/// There is room for a fault of the recording on top of a tick.
fn mapping_len() -> usize {
    2 * least_len()
}

impl SignalStack {
    /// `sigaltstack`, for the calling thread.
    ///
    /// # Safety
    /// As for `sigaltstack`.
    pub unsafe fn set(&self, wanted: *const SigStack, old: *mut SigStack) -> c_int {
        // SAFETY: the caller's promise. The stack is copied first, since both may be one.
        let wanted = unsafe { wanted.as_ref().copied() };
        // The kernel judges the program's own request.
        // SAFETY: the caller's promise.
        let set = |stack: Option<&SigStack>, old| unsafe {
            real::sigaltstack()(stack.map_or(null(), from_ref), old)
        };
        let is_tight = |it: &SigStack| it.flags & libc::SS_DISABLE == 0 && it.len < least_len();
        let tight = wanted.filter(is_tight);
        let mask = tight.map(|_| super::mask::block_all());
        let result = set(wanted.as_ref(), old);
        let _errno = KeptErrno::keep();
        if result == 0 {
            // SAFETY: after a success, `old` is null or filled in.
            if let Some(old) = unsafe { old.as_mut() }.filter(|old| self.is_own(old)) {
                (old.start, old.len) = (self.programs.get().start, self.programs.get().len);
            }
            if let Some(tight) = tight
                && let Some(start) = self.mapping.get().or_else(|| {
                    memory::map_unlisted(mapping_len(), libc::MAP_PRIVATE_ANONYMOUS, -1, 0)
                })
            {
                self.mapping.set(Some(start));
                self.programs.set(tight);
                let (start, len) = (start.as_ptr().expose_provenance(), mapping_len());
                set(
                    Some(&SigStack {
                        start,
                        len,
                        ..tight
                    }),
                    null_mut(),
                );
            }
        }
        mask.inspect(|&mask| super::mask::restore(mask));
        result
    }

    fn is_own(&self, stack: &SigStack) -> bool {
        self.mapping
            .get()
            .is_some_and(|start| start.addr().get() == stack.start)
    }

    /// As its thread ends, after its last tick.
    pub fn release(&self) {
        let Some(start) = self.mapping.get() else {
            return;
        };
        let (_errno, mut present) = (KeptErrno::keep(), SigStack::default());
        // SAFETY: the program's stack is as valid as in a plain build. The kernel refuses to put it back
        // while the thread is on this one, which then stays.
        unsafe {
            real::sigaltstack()(null(), &mut present);
            if !self.is_own(&present) || real::sigaltstack()(&self.programs.get(), null_mut()) == 0
            {
                self.mapping.set(None);
                libc::munmap(start.as_ptr(), mapping_len());
            }
        }
    }
}
