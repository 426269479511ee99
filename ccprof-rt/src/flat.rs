//! Profiles one stretch of a program, and prints its tick table from inside.
//!
//! The table starts empty and disengaged, covers all threads, and leaves the profile's `cpu` alone.
//! In a plain build these functions do nothing.
//!
//! ```
//! use ccprof_rt::flat;
//!
//! flat::engage();
//! // The stretch of interest.
//! flat::disengage();
//! flat::print(1.0);
//! ```

/// Starts counting ticks, on top of those that the table has.
#[inline(always)]
pub fn engage() {
    #[cfg(ccprof)]
    __ccprof::flat::engage();
}

/// Stops counting ticks, and keeps the table.
#[inline(always)]
pub fn disengage() {
    #[cfg(ccprof)]
    __ccprof::flat::disengage();
}

/// Empties the table, and leaves it engaged if it was.
#[inline(always)]
pub fn reset() {
    #[cfg(ccprof)]
    __ccprof::flat::reset();
}

/// Whether ticks are being counted. Always false in a plain build.
#[inline(always)]
#[must_use]
pub fn is_active() -> bool {
    #[cfg(ccprof)]
    return __ccprof::flat::is_active();
    #[cfg(not(ccprof))]
    false
}

/// Prints the table to stderr, with the rows below `cutoff_percent` of the ticks summed into one.
///
/// It runs `cargo-ccprof` as a child process, to read the program's debug information.
#[inline(always)]
pub fn print(cutoff_percent: f64) {
    #[cfg(ccprof)]
    __ccprof::flat::print(cutoff_percent);
    #[cfg(not(ccprof))]
    let _ = cutoff_percent;
}
