//! Moves mappings.

use core::ptr::NonNull;

use crate::sys::libc;

/// Puts the mapping at `new`, of a file, in the place of the one at `old`.
///
/// # Safety
/// Both must be whole mappings of `len` bytes, and users of `old` must accept the new contents.
pub unsafe fn replace(old: NonNull<u8>, new: NonNull<u8>, len: usize) -> Option<()> {
    let task = libc::mach_task_self_;
    // SAFETY: the caller's promise. Nothing uses `new` once its pages are at `old`.
    unsafe {
        let status = libc::mach_vm_remap(
            task,
            &mut (old.addr().get() as u64),
            len as u64,
            0,
            libc::VM_FLAGS_OVERWRITE,
            task,
            new.addr().get() as u64,
            0,
            &mut 0,
            &mut 0,
            libc::VM_INHERIT_SHARE,
        );
        (status == 0).then(|| _ = libc::munmap(new.as_ptr(), len))
    }
}
