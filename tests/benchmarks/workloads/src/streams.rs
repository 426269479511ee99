//! Streams of 1,000 distinct values, too long for a branch predictor to learn.

use std::sync::LazyLock;

/// The values in one batch.
pub const BATCH: usize = 4096;
const BATCHES: usize = 16;
const DISTINCT: usize = 1000;

/// The value of each rank is as frequent as the first, divided by the rank.
pub fn zipf(batch: u64) -> &'static [u64] {
    static STREAM: LazyLock<Vec<u64>> = LazyLock::new(|| stream(|rank| 1.0 / rank as f64));
    batch_of(&STREAM, batch)
}

/// One value has nine tenths of the stream, and the others share the rest.
pub fn nine_in_ten(batch: u64) -> &'static [u64] {
    const FIRST: f64 = 9.0 * (DISTINCT - 1) as f64;
    static STREAM: LazyLock<Vec<u64>> =
        LazyLock::new(|| stream(|rank| if rank == 1 { FIRST } else { 1.0 }));
    batch_of(&STREAM, batch)
}

pub fn uniform(batch: u64) -> &'static [u64] {
    static STREAM: LazyLock<Vec<u64>> = LazyLock::new(|| stream(|_| 1.0));
    batch_of(&STREAM, batch)
}

fn batch_of(stream: &[u64], batch: u64) -> &[u64] {
    &stream[batch as usize % BATCHES * BATCH..][..BATCH]
}

/// Values drawn at random, given the weight of each rank from 1.
fn stream(weight: fn(usize) -> f64) -> Vec<u64> {
    let mut total = 0.0;
    let sums = Vec::from_iter((1..=DISTINCT).map(|rank| {
        total += weight(rank);
        total
    }));
    let draw = |index| {
        let point = total * mix(index as u64) as f64 / u64::MAX as f64;
        // Small consecutive numbers would spread better than chance over a table.
        mix(sums.partition_point(|&sum| sum < point) as u64)
    };
    (0..BATCH * BATCHES).map(draw).collect()
}

/// SplitMix64's output for a position.
fn mix(position: u64) -> u64 {
    let mut bits = (position + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}
