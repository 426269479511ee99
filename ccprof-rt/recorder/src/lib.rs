//! The part of the ccprof runtime that counts. `cargo ccprof` carries this source, builds it with
//! the project's compiler and hands it to every crate as `__ccprof`. Programs use `ccprof-rt`.
//!
//! | module | job | imports |
//! |---|---|---|
//! | [`format`] | the layout of a recording | `core` |
//! | `sys` | every call into the C library | |
//! | `record` | writes centres, stacks, counters and value tables into the recording | `format`, `sys` |
//! | `lifecycle` | start-up, thread-local state, threads, ticks, fork and exit | `record` |
//! | `heap` | follows blocks, under `--heap` and `--ldv`; `lifecycle` starts it | `lifecycle` |
//! | `hooks` | what generated code calls | `lifecycle`, `heap` |
//!
//! Nothing here calls the global allocator or panics, and linking the crate starts nothing: the
//! rustc wrapper adds the call of [`start`].

#![no_std]
#![cfg(all(
    any(target_os = "linux", target_os = "macos"),
    any(target_arch = "x86_64", target_arch = "aarch64")
))]
#![allow(unsafe_code)]

#[cfg(any(test, not(ccprof_static_tls)))]
extern crate std;

pub mod format;
mod heap;
mod hint;
mod hooks;
mod lifecycle;
mod record;
#[cfg(feature = "sources")]
pub mod sources;
mod sys;

pub use format::Stack;
#[cfg(ccprof_ldv)]
pub use heap::barrier::sees as barrier_sees;
pub use heap::census::mark;
pub use heap::{Following, SystemStamps, used};
pub use hooks::*;
pub use lifecycle::{Settings, note_counted_allocator, stand_ins, start};
pub use record::{Centre, Site};
