//! Stands for `rescue` on macOS, where the recorder cannot share a signal with the program.

use core::ptr::NonNull;

use super::Extent;
use crate::sys::Path;

pub fn has_failed() -> bool {
    false
}

pub fn watch(_: &Path, _: usize, _: Extent) -> Option<()> {
    Some(())
}

pub fn note_counters(_: NonNull<u8>, _: usize) {}

pub unsafe fn restart_in_child() {}

pub fn watch_instead(_: &Path) {}
