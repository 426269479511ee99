//! Has one indirect call, one division of 32 bits and one load of 16. Each must get one probe.

use std::hint::black_box;

use __ccprof as _;

#[inline(never)]
fn operations(function: fn(u32), number: &u16, divisor: std::num::NonZeroU32) {
    function(u32::from(*number) / divisor);
}

fn main() {
    black_box(operations as fn(_, _, _));
}
