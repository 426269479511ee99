//! The process: its environment, its code and its children. Not for signal handlers.

use core::ffi::CStr;
use core::ops::{Range, RangeInclusive};
use core::ptr::{null, null_mut};
use core::str::FromStr;

pub use super::os::process::{
    arguments, find_ancestors_folder, for_each_segment, key, resident_bytes,
};
use super::{errno, libc, os};

pub use libc::{abort, pthread_atfork as at_fork};

pub trait OnExit {
    /// Runs inside `exit`, with its status if the C library tells that.
    fn exit(status: Option<u8>);
}

#[cfg(target_env = "gnu")]
pub fn handle_exit<T: OnExit>() {
    extern "C" fn hook<T: OnExit>(status: i32, _: usize) {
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

/// The number in a variable, if it is one of those that are `allowed`.
pub fn number<T: FromStr + PartialOrd>(name: &CStr, allowed: RangeInclusive<T>) -> Option<T> {
    let number = variable(name)?.to_str().ok()?.parse().ok()?;
    allowed.contains(&number).then_some(number)
}

/// A loaded part of an executable or library.
pub struct Segment<'a> {
    pub path: &'a [u8],
    pub bias: u64,
    pub addresses: Range<u64>,
    pub is_code: bool,
}

#[allow(dead_code, reason = "not every build needs it")]
pub fn for_each_code(visit: &mut dyn FnMut(Segment)) {
    for_each_segment(&mut |segment| {
        if segment.is_code {
            visit(segment);
        }
    });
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
            os::process::environment(),
        ) != 0
        {
            return false;
        }
        while libc::waitpid(child, null_mut(), 0) < 0 && errno() == libc::EINTR {}
    }
    true
}
