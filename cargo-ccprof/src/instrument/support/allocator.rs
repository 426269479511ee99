//! The allocator of a program that chooses none.
//!
//! It is a crate of its own so that the optimiser treats the program's allocations as in a plain
//! build, and removes the same ones.

use std::alloc::System;

#[global_allocator]
static ALLOCATOR: __ccprof::CountedSystem<System> = __ccprof::CountedSystem(System);

__ccprof::note_counted_allocator!();
