//! `SIGBUS`, which a mapped file raises if it has been truncated or its disk cannot take a write.

use core::ffi::{CStr, c_int, c_void};
use core::ptr::NonNull;

use super::actions::BUS_ERROR;
use crate::sys::file::File;
use crate::sys::{KeptErrno, libc, with_signals_blocked};

pub trait OnFault {
    /// Runs in a signal handler. Says whether the address is the recorder's, and can be tried again.
    fn mend(address: usize) -> bool;
}

pub fn handle_faults<T: OnFault>() {
    BUS_ERROR.take(handle::<T>);
}

unsafe extern "C" fn handle<T: OnFault>(
    _: c_int,
    info: *const libc::SigInfo,
    context: *const c_void,
) {
    // SAFETY: the kernel passes a whole `siginfo_t`, with a fault's address where a timer's has its id.
    let (code, address) = unsafe { ((*info).code, (*info).timer_and_overrun) };
    let is_mended = || {
        let _errno = KeptErrno::keep();
        with_signals_blocked(|| T::mend(address as usize))
    };
    if code <= 0 || !is_mended() {
        // SAFETY: they are this handler's arguments.
        unsafe { BUS_ERROR.pass_on(info, context) };
    }
}

/// Makes the mappings of a file private, each in one step and with its contents, so that they need the disk no
/// more. It then renames the file, or failing that empties it: it must not pass for a whole one.
///
/// # Safety
/// These must be whole mappings, of one part of the file after another.
pub unsafe fn detach(
    path: &CStr,
    new_path: &CStr,
    mappings: impl Iterator<Item = (NonNull<u8>, usize)>,
) -> Option<()> {
    let file = File::open(path, libc::O_RDWR);
    let (flags, mut offset) = (libc::MAP_PRIVATE | libc::MAP_FIXED, 0);
    // SAFETY: the caller's promise; both paths end in a NUL.
    unsafe {
        let is_renamed = libc::rename(path.as_ptr(), new_path.as_ptr()) == 0;
        let file = file?;
        if !is_renamed {
            libc::ftruncate(file.descriptor, 0);
            return None;
        }
        for (start, len) in mappings {
            let start = start.as_ptr();
            (libc::mmap(
                start,
                len,
                libc::PROT_READ_WRITE,
                flags,
                file.descriptor,
                offset,
            ) == start)
                .then_some(())?;
            offset += len as i64;
        }
    }
    Some(())
}

/// Asks btrfs to overwrite an empty file's blocks in place, so that those which are reserved suffice.
pub(in crate::sys) fn ask_for_no_copies(file: &File) {
    let (descriptor, mut flags) = (i64::from(file.descriptor), 0);
    // SAFETY: each call reads or writes one integer.
    unsafe {
        if libc::syscall(
            libc::SYS_IOCTL,
            descriptor,
            libc::FS_IOC_GETFLAGS,
            &raw mut flags,
        ) == 0
        {
            flags |= libc::FS_NOCOW_FL;
            libc::syscall(
                libc::SYS_IOCTL,
                descriptor,
                libc::FS_IOC_SETFLAGS,
                &raw const flags,
            );
        }
    }
}
