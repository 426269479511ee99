//! Moves mappings.

use core::ptr::NonNull;

use crate::sys::libc;

/// Puts the mapping at `new` in the place of the one at `old`.
///
/// # Safety
/// Both must be whole mappings of `len` bytes, and users of `old` must accept the new contents.
pub unsafe fn replace(old: NonNull<u8>, new: NonNull<u8>, len: usize) -> Option<()> {
    super::locking::forget(new.as_ptr());
    let flags = libc::MREMAP_MAYMOVE_FIXED;
    // SAFETY: the caller's promise.
    let moved = unsafe { libc::mremap(new.as_ptr(), len, len, flags, old.as_ptr()) };
    (moved == old.as_ptr()).then_some(())
}
