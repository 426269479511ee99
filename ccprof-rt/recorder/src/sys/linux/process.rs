//! The process, as `/proc` and the dynamic loader describe it.

use core::ffi::{CStr, c_char, c_int, c_void};

pub use super::ancestors::find_ancestors_folder;
use super::read_start;
use crate::sys::process::Segment;
use crate::sys::{Path, Text, libc};

/// The start of the command line, with a NUL after each word.
pub fn arguments() -> Text<4096> {
    read_start(c"/proc/self/cmdline")
}

pub fn environment() -> *const *const c_char {
    // SAFETY: it only copies the pointer. Whoever changes the environment must see to it that no
    // other thread reads it meanwhile, as for `getenv`.
    unsafe { libc::environ }
}

/// Zero if it is not known.
pub fn resident_bytes() -> u64 {
    let figures = read_start::<64>(c"/proc/self/statm");
    let pages = figures.split(|&byte| byte == b' ').nth(1);
    let pages = pages.and_then(|pages| str::from_utf8(pages).ok()?.parse().ok());
    pages.unwrap_or(0) * libc::sysconf(libc::SC_PAGESIZE) as u64
}

/// Tells this process from others, and lasts through `exec`. Its id alone repeats among containers.
pub fn key() -> u64 {
    let status = read_start::<512>(c"/proc/self/stat");
    let after_name = status
        .rsplit(|&byte| byte == b')')
        .next()
        .unwrap_or_default();
    let started = after_name.split(|&byte| byte == b' ').nth(20);
    let started: Option<u64> = started.and_then(|it| str::from_utf8(it).ok()?.parse().ok());
    started.unwrap_or(0) << 22 | libc::getpid() as u64
}

/// Calls `visit` with the loader's lock held.
pub fn for_each_segment(mut visit: &mut dyn FnMut(Segment)) {
    unsafe extern "C" fn each(
        object: *const libc::LoadedObject,
        _: usize,
        visit: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader describes a loaded object, and `visit` is what was passed below.
        let (object, visit) = unsafe { (&*object, &mut *visit.cast::<&mut dyn FnMut(Segment)>()) };
        // SAFETY: the object's name and headers last while the loader's lock is held.
        let (name, headers) = unsafe {
            (
                CStr::from_ptr(object.name),
                core::slice::from_raw_parts(object.headers, object.header_count.into()),
            )
        };
        let mut executable = Path::new();
        if name.is_empty() || name == c"/proc/self/exe" {
            // SAFETY: `readlink` writes at most `len` bytes.
            executable.fill(|buffer, len| unsafe {
                libc::readlink(c"/proc/self/exe".as_ptr(), buffer, len)
            });
        }
        for header in headers.iter().filter(|h| h.kind == libc::PT_LOAD) {
            let start = object.bias.wrapping_add(header.address);
            let path = if executable.is_empty() {
                name.to_bytes()
            } else {
                &executable
            };
            visit(Segment {
                is_code: header.flags & libc::PF_X != 0,
                path,
                bias: object.bias,
                addresses: start..start + header.memory_size,
            });
        }
        0
    }
    // SAFETY: `each` expects this very pointer.
    unsafe { libc::dl_iterate_phdr(each, (&raw mut visit).cast()) };
}
