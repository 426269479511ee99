//! The timed loops: calls, allocations, polls and values.
//!
//! Where a function falls in a cache line changes its time by as much as ccprof adds to it. So
//! every shape is compiled eight times over, and the driver averages the copies.

#![allow(clippy::duplicate_mod)]

mod executor;

#[path = "shapes/mod.rs"]
mod copy0;
#[path = "shapes/mod.rs"]
mod copy1;
#[path = "shapes/mod.rs"]
mod copy2;
#[path = "shapes/mod.rs"]
mod copy3;
#[path = "shapes/mod.rs"]
mod copy4;
#[path = "shapes/mod.rs"]
mod copy5;
#[path = "shapes/mod.rs"]
mod copy6;
#[path = "shapes/mod.rs"]
mod copy7;

use workloads::{profiled_main, slices};

profiled_main!(run);

fn run() {
    let copies = seq_macro::seq!(N in 0..8 { [#(copy~N::SHAPES,)*] });
    slices::run(&copies.concat());
}
