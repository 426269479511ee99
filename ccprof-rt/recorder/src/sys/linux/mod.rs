//! What is particular to Linux.

mod actions;
mod ancestors;
pub mod clock;
pub mod faults;
pub mod libc;
pub mod locking;
pub mod main_stack;
pub mod mask;
pub mod memory;
pub mod process;
pub mod signal_stack;
pub mod thread;
pub mod timer;

use core::ffi::CStr;

use super::Text;
use super::file::File;

/// The start of a file; empty if it cannot be read.
fn read_start<const N: usize>(path: &CStr) -> Text<N> {
    let mut text = Text::new();
    if let Some(file) = File::open(path, 0) {
        // SAFETY: `read` writes at most `len` bytes.
        text.fill(|buffer, len| unsafe { libc::read(file.descriptor, buffer, len) });
    }
    text
}
