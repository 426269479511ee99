//! Reads streams of values through a site, and counts the same streams in a `HashMap`.

use std::cell::RefCell;
use std::collections::HashMap;
use std::hint::black_box;

use ccprof_rt::value;
use workloads::centre;
use workloads::shape::Shape;
use workloads::streams::{BATCH, nine_in_ten, uniform, zipf};

thread_local! {
    static COUNTS: RefCell<HashMap<u64, u64>> = RefCell::default();
}

const fn shape(name: &'static str, batch: fn(u64) -> u64) -> Shape {
    Shape {
        operations: BATCH as u64,
        ..Shape::of_calls(name, batch, 1)
    }
}

pub const ZIPF: Shape = shape("zipf", |n| observe(zipf(n)));
pub const ZIPF_IN_MAP: Shape = shape("zipf-in-map", |n| count(zipf(n)));
pub const NINE_IN_TEN: Shape = shape("nine-in-ten", |n| observe(nine_in_ten(n)));
pub const NINE_IN_TEN_IN_MAP: Shape = shape("nine-in-ten-in-map", |n| count(nine_in_ten(n)));
pub const UNIFORM: Shape = shape("uniform", |n| observe(uniform(n)));
pub const UNIFORM_IN_MAP: Shape = shape("uniform-in-map", |n| count(uniform(n)));

centre! {
    fn observe(batch: &[u64]) -> u64 {
        for &item in batch {
            black_box(value!("item", item));
        }
        0
    }
}

fn count(batch: &[u64]) -> u64 {
    COUNTS.with_borrow_mut(|counts| {
        for &item in batch {
            *counts.entry(black_box(item)).or_default() += 1;
        }
        counts.len() as u64
    })
}
