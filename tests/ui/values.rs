use ccprof_rt::{cost_centre, stride, value};

#[cost_centre(values(length))]
fn unknown(_len: usize) {}

#[cost_centre(values(_bytes))]
fn no_value(_bytes: &[u8]) {}

#[cost_centre(values(_text.len()))]
fn expression(_text: &str) {}

#[cost_centre(values())]
fn empty() {}

#[cost_centre(values(_a, _a))]
fn twice(_a: u8) {}

#[cost_centre(values(a))]
mod container {}

struct Counter;

impl Counter {
    #[cost_centre(values(self))]
    fn get(&self) {}
}

fn main() {
    value!("pair", (1, 2));
    stride!("number", 1u8);
}
