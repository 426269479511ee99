//! Cost-centre annotations for [`cargo ccprof`](https://crates.io/crates/cargo-ccprof).
//!
//! ```
//! use ccprof_rt::{cost_centre, scc};
//!
//! #[cost_centre]
//! fn longest(text: &str) -> Option<&str> {
//!     let mut words: Vec<_> = text.split(' ').collect();
//!     scc!("sort", words.sort_by_key(|word| word.len()));
//!     words.pop()
//! }
//! # assert_eq!(longest("a bcd ef"), Some("bcd"));
//! ```
//!
//! `cargo ccprof run` then reports, for each path of centres, how often it ran, what it allocated
//! and where the time went. Under plain `cargo build` everything here compiles to nothing.
//!
//! The code that counts is not in this crate. The tool builds it, and compiles this crate with
//! `cfg(ccprof)` so that it forwards there.

#![no_std]

pub mod flat;
mod heap;
mod in_stack;
mod measure;
mod sites;

pub use ccprof_macros::{closure, cost_center, cost_centre, scc, thunk};
pub use heap::{mark, used};
pub use in_stack::{InCurrentStack, InStack};
pub use measure::{Costs, measure};
pub use sites::Value;

/// For the macros.
#[doc(hidden)]
pub mod __private {
    pub use core::primitive::str as Str;

    pub use crate::sites::*;
}
