//! `cargo ccprof`.

mod profile;

fn main() {}
