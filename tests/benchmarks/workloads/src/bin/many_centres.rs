//! One parent calls 5,000 centres in random order, which defeats the caches and the predictors.
//!
//! It is a program of its own because it is slow to compile. It needs no copies: so many
//! functions already fall at every alignment.

use seq_macro::seq;
use workloads::shape::{Shape, salt, work};
use workloads::{centre, profiled_main, slices};

const SALT: u64 = salt(module_path!());
const CALLS: u64 = 1024;

profiled_main!(run);

fn run() {
    slices::run(&[Shape {
        warm_up_batches: 64,
        ..Shape::of_calls("many-centres", parent, 1 + CALLS)
    }]);
}

seq!(N in 1..=5000 {
    #(centre! {
        fn leaf~N(x: u64) -> u64 {
            work(x, SALT + N)
        }
    })*

    static LEAVES: &[fn(u64) -> u64] = &[#(leaf~N,)*];
});

centre! {
    fn parent(batch: u64) -> u64 {
        (batch * CALLS..(batch + 1) * CALLS).fold(0, |sum, call| {
            sum ^ LEAVES[scramble(call) % LEAVES.len()](call)
        })
    }
}

fn scramble(x: u64) -> usize {
    let x = x.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((x ^ x >> 32).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 32) as usize
}
