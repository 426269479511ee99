//! Hints to the optimiser that the oldest supported compiler lacks.

/// The tool chooses this from Rust 1.95.
#[cfg(ccprof_cold_path)]
pub use core::hint::cold_path;

#[cfg(not(ccprof_cold_path))]
#[cold]
#[inline]
pub fn cold_path() {}
