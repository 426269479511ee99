//! A file for each subcommand.

pub mod export;
mod reading;
pub mod report;
