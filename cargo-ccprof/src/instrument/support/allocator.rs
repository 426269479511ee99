//! The allocator of a program that chooses none.
//!
//! It is a crate of its own so that the optimiser treats the program's allocations as in a plain
//! build, and removes the same ones.

__ccprof::count_allocator! {
    static SYSTEM: std::alloc::System = std::alloc::System;
}
