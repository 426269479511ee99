//! Files. None stays open: a program may close every descriptor and reuse the numbers.

use core::ffi::CStr;
use core::fmt::Write;
use core::ptr::NonNull;

use super::{Path, Text, errno, libc, memory};

struct File(i32);

impl File {
    fn open(path: &CStr, flags: i32) -> Option<Self> {
        // SAFETY: the path ends in a NUL, and the mode is there in case the flags create the file.
        let file = unsafe { libc::open(path.as_ptr(), flags | libc::O_CLOEXEC, 0o600) };
        (file >= 0).then(|| Self(file))
    }
}

impl Drop for File {
    fn drop(&mut self) {
        // SAFETY: this value opened the descriptor and is its only user.
        unsafe { libc::close(self.0) };
    }
}

/// Makes `folder` absolute, so that it outlasts a change of working directory, and creates it.
pub fn make_folder(folder: &CStr, absolute: &mut Path) {
    if !folder.to_bytes().starts_with(b"/") {
        // SAFETY: `getcwd` writes at most `len` bytes, ended by a NUL if it succeeds.
        absolute.fill(|buffer, len| unsafe {
            if libc::getcwd(buffer, len).is_null() {
                -1
            } else {
                CStr::from_ptr(buffer.cast()).count_bytes() as isize
            }
        });
    }
    for part in folder
        .to_bytes()
        .split(|&byte| byte == b'/')
        .filter(|part| !part.is_empty())
    {
        absolute.push(b"/");
        absolute.push(part);
        // SAFETY: the path ends in a NUL.
        unsafe { libc::mkdir(absolute.as_c_str().as_ptr(), 0o777) };
    }
}

/// Creates an empty file that is named after this process and readable by its owner alone, and
/// appends its name to `folder`.
pub fn create_in(folder: &mut Path, extension: &str) -> Option<()> {
    let len = folder.len();
    for attempt in 0u32.. {
        folder.truncate(len);
        write!(folder, "/{}-{attempt}.{extension}", libc::getpid()).ok()?;
        match File::open(
            folder.as_c_str(),
            libc::O_RDWR | libc::O_CREAT | libc::O_EXCL,
        ) {
            Some(_) => return Some(()),
            None if errno() == libc::EEXIST => {}
            None => break,
        }
    }
    None
}

pub fn remove(path: &CStr) {
    // SAFETY: the path ends in a NUL.
    unsafe { libc::unlink(path.as_ptr()) };
}

/// Extends a file and maps the new part.
pub fn map_extension(path: &CStr, offset: usize, len: usize) -> Option<NonNull<u8>> {
    let mut size_limit = [u64::MAX; 2];
    // SAFETY: it writes two integers.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut size_limit) };
    // Growing past `ulimit -f` would kill the program.
    if (offset + len) as u64 > size_limit[0] {
        return None;
    }
    let file = File::open(path, libc::O_RDWR)?;
    // The disk is reserved now, or a full one would be a SIGBUS later.
    loop {
        // SAFETY: the descriptor is open.
        match unsafe { libc::posix_fallocate(file.0, offset as i64, len as i64) } {
            0 => return memory::map(len, libc::MAP_SHARED, file.0, offset as u64),
            libc::EINTR => {}
            _ => return None,
        }
    }
}

/// The start of a file; empty if it cannot be read.
pub fn read_start<const N: usize>(path: &CStr) -> Text<N> {
    let mut text = Text::new();
    if let Some(file) = File::open(path, 0) {
        // SAFETY: `read` writes at most `len` bytes.
        text.fill(|buffer, len| unsafe { libc::read(file.0, buffer, len) });
    }
    text
}

/// A whole file, for good.
#[cfg(ccprof_ldv)]
pub fn map_whole(name: &[u8]) -> Option<&'static [u8]> {
    let mut path = Path::new();
    path.push(name);
    let file = File::open(path.as_c_str(), 0)?;
    // SAFETY: the descriptor is open, and the mapping is new, as long as the file and never unmapped.
    unsafe {
        let len = usize::try_from(libc::lseek(file.0, 0, libc::SEEK_END)).ok()?;
        let start = libc::mmap(
            core::ptr::null_mut(),
            len,
            libc::PROT_READ,
            libc::MAP_PRIVATE,
            file.0,
            0,
        );
        (start.addr() != usize::MAX).then(|| core::slice::from_raw_parts(start, len))
    }
}

pub fn write_to_stderr(text: &str) {
    // SAFETY: it reads the bytes of `text`.
    unsafe { libc::write(2, text.as_ptr(), text.len()) };
}
