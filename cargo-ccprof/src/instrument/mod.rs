//! The rustc wrapper, the one switch between a plain and a profiled build.
//!
//! It compiles each crate from a shadow of its sources in which the root has one more line. That
//! line loads the recorder and puts a counting `#[global_allocator]` in the place of the built-in
//! one; in a program it also starts the recording. Under `--auto` the shadow also has
//! rewritten files. The user's own are never written.

mod additions;
mod attempt;
pub mod auto;
mod automatic;
pub mod barrier;
mod cache;
mod compilation;
pub mod debug_info;
pub mod hooks;
mod inclusions;
mod invocation;
mod notes;
pub mod own_code;
pub mod probes;
pub mod recipe;
mod root_line;
pub mod self_test;
mod settings;
mod shadow;
pub mod support;
mod tools;
pub mod wrapper;

pub use notes::Notes;
pub use settings::{HeapMode, Settings};

use std::hash::{DefaultHasher, Hash, Hasher};

/// A short name for a value, the same in every run of one build of the tool.
pub fn fingerprint(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}
