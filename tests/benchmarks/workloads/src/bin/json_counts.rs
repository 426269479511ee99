//! `json_counts FILE`: prints what one thread of `json` makes, counted without any profiler.

use std::alloc::{GlobalAlloc, Layout, System};
use std::env;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use workloads::json;

static ALLOCATIONS: AtomicU64 = AtomicU64::new(0);

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The provided `alloc_zeroed` and `realloc` call `alloc` once each, so they count too.
struct Counting;

// SAFETY: `System` serves every request, unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.fetch_add(1, Relaxed);
        // SAFETY: our caller upholds the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: our caller got `block` from `alloc`, and so from `System`.
        unsafe { System.dealloc(block, layout) }
    }
}

fn main() {
    let path = env::args().nth(1).expect("expected FILE");
    let before = ALLOCATIONS.load(Relaxed);
    json::process(&path);
    let allocations = ALLOCATIONS.load(Relaxed) - before;
    println!("made {} {allocations}", json::ENTRIES);
}
