//! Memory that does not come from the program's allocator. Mappings are zeroed and never unmapped.

use core::ptr::{NonNull, null_mut};

use super::libc;

/// A multiple of every page size.
pub const GRANULE: usize = 64 * 1024;

pub fn map_private(len: usize) -> Option<NonNull<u8>> {
    map(len, libc::MAP_PRIVATE_ANONYMOUS, -1, 0)
}

pub(super) fn map(len: usize, flags: i32, file: i32, offset: u64) -> Option<NonNull<u8>> {
    // SAFETY: the kernel chooses the address, so no memory in use is replaced.
    let at = unsafe {
        libc::mmap(
            null_mut(),
            len,
            libc::PROT_READ_WRITE,
            flags,
            file,
            offset as i64,
        )
    };
    NonNull::new(at).filter(|at| at.addr().get() != usize::MAX)
}

/// Puts the mapping at `new` in the place of the one at `old`.
///
/// # Safety
/// Both must be whole mappings of `len` bytes, and users of `old` must accept the new contents.
pub unsafe fn replace(old: NonNull<u8>, new: NonNull<u8>, len: usize) {
    // SAFETY: the caller's promise.
    unsafe {
        libc::mremap(
            new.as_ptr(),
            len,
            len,
            libc::MREMAP_MAYMOVE_FIXED,
            old.as_ptr(),
        )
    };
}

/// Moves a value to the C heap, which the profile does not count. Not for signal handlers.
pub fn stow<T>(value: T) -> Result<NonNull<u8>, T> {
    let Some(block) = NonNull::new(libc::malloc(size_of::<T>())) else {
        return Err(value);
    };
    // SAFETY: the block is new and large enough.
    unsafe { block.cast::<T>().write_unaligned(value) };
    Ok(block.cast())
}

/// Takes back a value from [`stow`].
///
/// # Safety
/// `block` must come from `stow::<T>`, and is not to be used again.
pub unsafe fn unstow<T>(block: NonNull<u8>) -> T {
    // SAFETY: the caller's promise.
    unsafe {
        let value = block.cast::<T>().read_unaligned();
        libc::free(block.as_ptr().cast());
        value
    }
}
