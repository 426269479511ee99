//! `many_stacks STACKS SEED [THREADS]` enters that many stacks, and allocates in each. With
//! THREADS, each does so again and again, and a line of input is answered with the count of rounds.
//!
//! They form a tree in which a centre calls three of the next level's. The seed changes every
//! stack's costs, and which centres the last tenth of them end in.

use std::hint::black_box;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use seq_macro::seq;
use workloads::{centre, profiled_main, sys};

const FAN_OUT: u64 = 3;
const CENTRES_IN_A_LEVEL: u64 = 48;

struct Tree {
    stacks: u64,
    seed: u64,
}

profiled_main!(run);

fn run() {
    let mut numbers = std::env::args()
        .skip(1)
        .map(|word| word.parse().expect("a number"));
    let (stacks, seed) = (numbers.next().expect("STACKS"), numbers.next().unwrap_or(0));
    let round = || CENTRES[0](&Tree { stacks, seed }, 0, 0);
    match numbers.next() {
        Some(threads) => repeat_until_input_ends(threads as usize, round),
        None => round(),
    }
}

fn repeat_until_input_ends(threads: usize, round: impl Fn() + Sync) {
    static ROUNDS: AtomicU64 = AtomicU64::new(0);

    std::thread::spawn(|| {
        for _ in std::io::stdin().lines() {
            println!("{}", ROUNDS.load(Relaxed));
        }
        std::process::exit(0);
    });
    sys::on_pinned_threads(threads, || {
        loop {
            round();
            ROUNDS.fetch_add(1, Relaxed);
        }
    });
}

// Sixteen levels.
seq!(N in 0..768 {
    #(centre! {
        fn step~N(tree: &Tree, node: u64, level: u64) {
            visit(tree, node, level);
        }
    })*

    static CENTRES: &[fn(&Tree, u64, u64)] = &[#(step~N,)*];
});

#[inline(never)]
fn visit(tree: &Tree, node: u64, level: u64) {
    let noise = scramble(node ^ scramble(tree.seed));
    // A few stacks cost far more than the rest, as in real programs.
    let size = (1 + noise % 64) << (noise >> 8).trailing_zeros().min(20);
    for _ in 0..=noise >> 62 {
        black_box(Vec::<u8>::with_capacity(size as usize));
    }
    let children = node * FAN_OUT + 1..(node * FAN_OUT + 1 + FAN_OUT).min(tree.stacks);
    let varies = children.start > tree.stacks / 10 * 9;
    let first = if varies { noise } else { scramble(node) } >> 1;
    for child in children {
        let centre = (level + 1) * CENTRES_IN_A_LEVEL + (first + child) % CENTRES_IN_A_LEVEL;
        CENTRES[centre as usize](tree, child, level + 1);
    }
}

fn scramble(x: u64) -> u64 {
    let x = (x + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let x = (x ^ x >> 32).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    x ^ x >> 29
}

/// What `cargo ccprof test` is timed on.
#[cfg(test)]
mod tests {
    use super::*;

    fn every_stack_allocates(stacks: u64) {
        let ((), costs) = ccprof_rt::measure(|| CENTRES[0](&Tree { stacks, seed: 0 }, 0, 0));
        assert!(costs.is_none_or(|costs| costs.allocs >= stacks));
    }

    #[test]
    fn with_10000_stacks() {
        every_stack_allocates(10_000);
    }

    #[test]
    fn with_100000_stacks() {
        every_stack_allocates(100_000);
    }
}
