//! The promises of docs/guarantees.md, each in every mode. One fixture has all the scenarios.
//!
//! `ONLY_MODE=heap` leaves the other modes out.

mod builds;
mod endings;
mod kills;
mod limits;
mod memcheck;
mod processes;
mod readers;
mod resources;
mod signals;
mod soak;
mod support;
mod threads;
mod versions;
