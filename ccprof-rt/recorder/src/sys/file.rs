//! Files. None stays open: a program may close every descriptor and reuse the numbers.

use core::ffi::CStr;
use core::fmt::Write;
use core::ptr::NonNull;

use super::clock::Clock;
use super::{Path, Uncancellable, errno, libc, limits, memory};

/// More than the name of a file from [`create_in`].
const ROOM_FOR_NAME: usize = 64;

pub(super) struct File {
    pub(super) descriptor: i32,
    _whole: Uncancellable,
}

impl File {
    pub(super) fn open(path: &CStr, flags: i32) -> Option<Self> {
        let _whole = Uncancellable::begin();
        // SAFETY: the path ends in a NUL, and the mode is there in case the flags create the file.
        let descriptor = unsafe { libc::open(path.as_ptr(), flags | libc::O_CLOEXEC, 0o600) };
        (descriptor >= 0).then(|| Self { descriptor, _whole })
    }
}

impl Drop for File {
    fn drop(&mut self) {
        // SAFETY: this value opened the descriptor and is its only user.
        unsafe { libc::close(self.descriptor) };
    }
}

/// Makes `folder` absolute, so that it outlasts a change of working directory, and creates it.
pub fn make_folder(folder: &CStr, absolute: &mut Path) -> Option<()> {
    let folder = folder.to_bytes();
    if !folder.starts_with(b"/") {
        // SAFETY: `getcwd` writes at most `len` bytes, ended by a NUL if it succeeds.
        absolute.fill(|buffer, len| unsafe {
            if libc::getcwd(buffer, len).is_null() {
                -1
            } else {
                CStr::from_ptr(buffer.cast()).count_bytes() as isize
            }
        });
        // The working directory may have been removed.
        absolute.starts_with(b"/").then_some(())?;
    }
    if absolute.len() + folder.len() + ROOM_FOR_NAME > size_of_val(&absolute.bytes) {
        return None;
    }
    for part in folder
        .split(|&byte| byte == b'/')
        .filter(|part| !part.is_empty())
    {
        absolute.push(b"/");
        absolute.push(part);
        // SAFETY: the path ends in a NUL.
        unsafe { libc::mkdir(absolute.as_c_str().as_ptr(), 0o777) };
    }
    Some(())
}

/// Creates an empty file that its owner alone can read, and appends its name to `folder`.
///
/// The name has the time as well as the process's id. The file is opened again by name, and so that
/// must never pass to another process with the same id, even after the folder is cleared.
pub fn create_in(folder: &mut Path, extension: &str) -> Option<()> {
    let len = folder.len();
    for stamp in Clock::CALENDAR.now_ns().. {
        folder.truncate(len);
        write!(folder, "/{}-{stamp:x}.{extension}", libc::getpid()).ok()?;
        match File::open(
            folder.as_c_str(),
            libc::O_RDWR | libc::O_CREAT | libc::O_EXCL,
        ) {
            Some(_file) => {
                #[cfg(target_os = "linux")]
                super::faults::ask_for_no_copies(&_file);
                return Some(());
            }
            None if errno() == libc::EEXIST => {}
            None => break,
        }
    }
    None
}

/// Unlike a store to a mapping, it can fail.
///
/// # Safety
/// The bytes must be mapped. They may change meanwhile.
pub unsafe fn write_at(path: &CStr, bytes: NonNull<u8>, len: usize, offset: usize) -> Option<()> {
    let (file, mut done) = (File::open(path, libc::O_RDWR)?, 0);
    while done < len {
        // SAFETY: the caller's promise.
        done += match unsafe {
            libc::pwrite(
                file.descriptor,
                bytes.add(done).as_ptr(),
                len - done,
                (offset + done) as i64,
            )
        } {
            ..=0 => return None,
            written => written as usize,
        };
    }
    Some(())
}

pub fn remove(path: &CStr) {
    // SAFETY: the path ends in a NUL.
    unsafe { libc::unlink(path.as_ptr()) };
}

/// Extends a file and maps the new part.
pub fn map_extension(path: &CStr, offset: usize, len: usize) -> Option<NonNull<u8>> {
    // Growing past `ulimit -f` would kill the program.
    if (offset + len) as u64 > limits(libc::RLIMIT_FSIZE)[0] {
        return None;
    }
    let file = File::open(path, libc::O_RDWR)?;
    // The disk is reserved now, or a full one would be a SIGBUS later.
    loop {
        // SAFETY: the descriptor is open.
        match unsafe { libc::posix_fallocate(file.descriptor, offset as i64, len as i64) } {
            0 => return memory::map(len, libc::MAP_SHARED, file.descriptor, offset as u64),
            libc::EINTR => {}
            _ => return None,
        }
    }
}

/// A whole file, for good, if it ends in these bytes.
#[cfg(ccprof_ldv)]
pub fn map_if_ends_with(name: &[u8], end: [u8; 8]) -> Option<&'static [u8]> {
    let (mut path, mut found) = (Path::new(), [0; 8]);
    path.push(name);
    let file = File::open(path.as_c_str(), 0)?;
    // SAFETY: the descriptor is open, and the mapping is new, as long as the file and never unmapped.
    unsafe {
        let before = libc::lseek(file.descriptor, -(end.len() as i64), libc::SEEK_END);
        libc::read(file.descriptor, found.as_mut_ptr(), found.len());
        let len = usize::try_from(before).ok().filter(|_| found == end)? + end.len();
        let start = memory::map(
            len,
            libc::MAP_PRIVATE | libc::MAP_NORESERVE,
            file.descriptor,
            0,
        )?;
        Some(core::slice::from_raw_parts(start.as_ptr(), len))
    }
}

pub fn write_to_stderr(text: &str) {
    // SAFETY: it reads the bytes of `text`.
    unsafe { libc::write(2, text.as_ptr(), text.len()) };
}
