//! What the workloads in `bin/` share. Each is written once, and built once for each profiler.
//!
//! | module | job |
//! |---|---|
//! | `profilers` | `centre!` and `profiled_main!`: the only code that names a profiler |
//! | `shape` | what a timed loop is |
//! | `slices` | times a shape on pinned threads |
//! | `json` | the JSON workload |
//! | `streams` | the values that sites are given |
//! | `sys` | the thread's CPU clock, and pinning |

pub mod json;
mod profilers;
pub mod shape;
pub mod slices;
pub mod streams;
pub mod sys;
