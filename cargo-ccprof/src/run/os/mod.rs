//! What the tool asks the system about processes, in a file for each platform.

#![allow(unsafe_code)]

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
mod platform;

pub use platform::*;

/// An id may be used again, but not with the same start.
#[derive(Clone, Copy, PartialEq)]
pub struct Process {
    pub id: u32,
    pub started: u64,
}
