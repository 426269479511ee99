//! Reads a JSON file, parses it into a tree and drops the tree: a program bound by its allocator.

use std::{fs, hint::black_box};

use serde_json::Value;

use crate::centre;

/// The centres that one call of [`process`] enters.
pub const ENTRIES: u64 = 3;

/// Every allocation that this makes is inside a centre.
pub fn process(path: &str) {
    discard(parse(&read(path)));
}

centre! {
    fn read(path: &str) -> Vec<u8> {
        fs::read(path).expect("the document is readable")
    }
}

centre! {
    fn parse(text: &[u8]) -> Value {
        serde_json::from_slice(text).expect("the document is JSON")
    }
}

centre! {
    fn discard(tree: Value) {
        drop(black_box(tree));
    }
}
