//! The machine's stacks. Centres make frames larger, so a profiled thread gets a larger stack.

use core::ffi::{c_int, c_void};

pub use super::os::main_stack::final_size as main_size;
use super::{libc, limits};

/// An unoptimised async function with a centre needs over four times the stack.
pub(super) const GROWTH: usize = 8;
/// Runaway recursion touches all of a stack, and a huge one would take the machine's memory.
const MOST_ADDED: usize = 1 << 30;

const RLIMIT_DATA: c_int = 2;
pub(super) const RLIMIT_STACK: c_int = 3;
/// macOS has half of Linux's value for no limit.
const UNLIMITED: u64 = u64::MAX >> 1;

/// `pthread_attr_t`
#[repr(C, align(8))]
pub struct Attributes([u8; ATTRIBUTES_SIZE]);

const ATTRIBUTES_SIZE: usize = if cfg!(any(
    target_os = "macos",
    all(target_arch = "aarch64", target_env = "gnu")
)) {
    64
} else {
    56
};

#[inline(always)]
pub fn pointer() -> usize {
    let pointer;
    // SAFETY: it copies a register.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        core::arch::asm!("mov {}, rsp", out(reg) pointer, options(nomem, nostack, preserves_flags));
        #[cfg(target_arch = "aarch64")]
        core::arch::asm!("mov {}, sp", out(reg) pointer, options(nomem, nostack, preserves_flags));
    }
    pointer
}

/// The size that the main thread's stack has in a plain build.
pub fn main_limit() -> usize {
    limits(RLIMIT_STACK)[0] as usize
}

/// Under a limit on addresses or on locked memory, a larger stack would take them from the program.
pub(super) fn may_grow() -> bool {
    #[cfg(target_os = "linux")]
    if super::locking::may_lock_new_mappings() {
        return false;
    }
    [libc::RLIMIT_AS, RLIMIT_DATA]
        .iter()
        .all(|&resource| limits(resource)[0] >= UNLIMITED)
}

impl Attributes {
    /// A copy that shares what the original owns, and so is never destroyed.
    ///
    /// # Safety
    /// `attributes` must be null, for the defaults, or initialised.
    pub unsafe fn copy_of(attributes: *const c_void) -> Self {
        // SAFETY: the caller's promise. The defaults own nothing.
        unsafe {
            if !attributes.is_null() {
                return attributes.cast::<Self>().read();
            }
            let mut defaults = Self([0; _]);
            libc::pthread_attr_init((&raw mut defaults).cast());
            defaults
        }
    }

    pub fn as_ptr(&self) -> *const c_void {
        core::ptr::from_ref(self).cast()
    }

    pub fn stack_size(&self) -> usize {
        let mut size = 0;
        // SAFETY: the attributes are initialised, and it writes one word.
        unsafe { libc::pthread_attr_getstacksize(self.as_ptr(), &mut size) };
        size
    }

    /// `None` if the stack must stay as it is.
    pub fn with_larger_stack(mut self) -> Option<Self> {
        let (mut start, mut size) = (0usize, 0);
        // SAFETY: the attributes are initialised, and it writes two words.
        let is_known =
            unsafe { libc::pthread_attr_getstack(self.as_ptr(), &mut start, &mut size) } == 0;
        // For a stack that it has yet to make, glibc says that it ends at zero.
        let is_the_programs = is_known && start != 0 && start.wrapping_add(size) != 0;
        if is_the_programs || !may_grow() {
            return None;
        }
        let size = self.stack_size();
        let larger = size.checked_add(size.saturating_mul(GROWTH - 1).min(MOST_ADDED))?;
        // SAFETY: the attributes are initialised.
        (unsafe { libc::pthread_attr_setstacksize((&raw mut self).cast(), larger) } == 0)
            .then_some(self)
    }
}
