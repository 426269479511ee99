//! Signal masks.

use crate::sys::libc;

/// Blocks every signal that a program can block, and gives the mask for [`restore`].
pub fn block_all() -> u64 {
    replace(u32::MAX).into()
}

pub fn restore(mask: u64) {
    replace(mask as u32);
}

fn replace(mask: u32) -> u32 {
    let mut old = 0;
    // SAFETY: a `sigset_t` has 32 bits, and both are locals.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &mask, &mut old) };
    old
}
