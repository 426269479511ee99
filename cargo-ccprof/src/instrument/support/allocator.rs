//! The allocator of a program that chooses none.
//!
//! It is a crate of its own so that the optimiser treats the program's allocations as in a plain
//! build, and removes the same ones.

use std::alloc::System;

#[cfg(not(heap))]
#[global_allocator]
static ALLOCATOR: __ccprof::CountedSystem<System> = __ccprof::CountedSystem(System);

#[cfg(heap)]
#[global_allocator]
// SAFETY: it is the usual global allocator.
static ALLOCATOR: __ccprof::Counted<System, __ccprof::SystemStamps> =
    unsafe { __ccprof::Counted::new(&System) };

__ccprof::note_counted_allocator!();
