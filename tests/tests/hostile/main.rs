//! The promises of docs/guarantees.md, each in every mode. One fixture has all the scenarios.
//!
//! `ONLY_MODE=heap` leaves the other modes out.

mod endings;
mod kills;
mod limits;
mod memcheck;
mod processes;
mod resources;
mod signals;
mod soak;
mod support;
mod threads;
mod versions;
