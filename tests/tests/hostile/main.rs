//! The promises of docs/guarantees.md, each in every mode. One fixture has all the scenarios.
//!
//! `ONLY_MODE=heap` leaves the other modes out.

mod builds;
mod configuration;
mod endings;
mod kills;
mod limits;
mod linking;
mod memcheck;
mod paths;
mod processes;
mod readers;
mod resources;
mod runs;
mod signals;
mod soak;
mod support;
mod threads;
mod versions;
