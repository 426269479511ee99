//! The main thread's stack, whose size is settled when the program starts.

/// The size that it can reach, given its limit.
pub fn final_size(limit: usize) -> usize {
    limit
}
