//! Allocates a 64-byte box and frees it.

use std::hint::black_box;

use workloads::centre;
use workloads::shape::{Shape, salt};

const SALT: u64 = salt(module_path!());

/// So many that entering the centre is lost among them, for the peers too.
const PAIRS: u64 = 4096;

pub const SHAPE: Shape = Shape {
    name: "allocation",
    batch: allocate,
    operations: PAIRS,
    entries: 1,
    allocations: PAIRS,
    warm_up_batches: 1,
};

centre! {
    fn allocate(x: u64) -> u64 {
        for pair in 0..PAIRS {
            drop(black_box(Box::new([pair ^ SALT; 8])));
        }
        x
    }
}
