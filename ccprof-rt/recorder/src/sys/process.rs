//! The process: its environment, its code and its children. Not for signal handlers.

use core::ffi::{CStr, c_int, c_void};
use core::ops::Range;
use core::ptr::{null, null_mut};

use super::{Path, errno, libc};

pub use libc::{abort, pthread_atfork as at_fork};

pub trait OnExit {
    /// Runs inside `exit`, with its status if the C library tells that.
    fn exit(status: Option<u8>);
}

#[cfg(target_env = "gnu")]
pub fn handle_exit<T: OnExit>() {
    extern "C" fn hook<T: OnExit>(status: c_int, _: usize) {
        T::exit(Some(status as u8));
    }
    libc::on_exit(hook::<T>, 0);
}

#[cfg(not(target_env = "gnu"))]
pub fn handle_exit<T: OnExit>() {
    extern "C" fn hook<T: OnExit>() {
        T::exit(None);
    }
    libc::atexit(hook::<T>);
}

/// A variable that is set and not empty. A set-user-id program sees none.
pub fn variable(name: &CStr) -> Option<&'static CStr> {
    // SAFETY: the result is null or ends in a NUL. Callers are done with it before the program can
    // change the environment: they run at start-up, or in a forked child's only thread.
    let value = unsafe { CStr::from_ptr(libc::secure_getenv(name.as_ptr()).as_ref()?) };
    (!value.is_empty()).then_some(value)
}

/// Zero if it is not known.
pub fn resident_bytes() -> u64 {
    let figures = super::file::read_start::<64>(c"/proc/self/statm");
    let pages = figures.split(|&byte| byte == b' ').nth(1);
    let pages = pages.and_then(|pages| str::from_utf8(pages).ok()?.parse().ok());
    pages.unwrap_or(0) * libc::sysconf(libc::SC_PAGESIZE) as u64
}

/// The machine code of an executable or library.
pub struct Code<'a> {
    pub path: &'a [u8],
    pub bias: u64,
    pub addresses: Range<u64>,
}

/// Calls `visit` with the loader's lock held.
pub fn for_each_code(mut visit: &mut dyn FnMut(Code)) {
    unsafe extern "C" fn each(
        object: *const libc::LoadedObject,
        _: usize,
        visit: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader describes a loaded object, and `visit` is what was passed below.
        let (object, visit) = unsafe { (&*object, &mut *visit.cast::<&mut dyn FnMut(Code)>()) };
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
        for header in headers
            .iter()
            .filter(|h| h.kind == libc::PT_LOAD && h.flags & libc::PF_X != 0)
        {
            let start = object.bias.wrapping_add(header.address);
            let path = if executable.is_empty() {
                name.to_bytes()
            } else {
                &executable
            };
            visit(Code {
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

/// Runs a program to its end; false if it could not be started.
pub fn run(program: &CStr, arguments: [&CStr; 3]) -> bool {
    let [first, second, third] = arguments.map(CStr::as_ptr);
    let arguments = [program.as_ptr(), first, second, third, null()];
    let mut child = 0;
    // SAFETY: both lists end in a null pointer, and their strings in a NUL.
    unsafe {
        if libc::posix_spawnp(
            &mut child,
            program.as_ptr(),
            null(),
            null(),
            arguments.as_ptr(),
            libc::environ,
        ) != 0
        {
            return false;
        }
        while libc::waitpid(child, null_mut(), 0) < 0 && errno() == libc::EINTR {}
    }
    true
}
