//! A file for each subcommand: its arguments, its wiring and what it prints.

pub mod build;
pub mod check;
pub mod completions;
pub mod diff;
mod examples;
pub mod export;
mod gate;
pub mod line;
pub mod merge;
mod profiling;
pub mod query;
mod reading;
pub mod report;
pub mod run;
pub mod test;
pub mod tick_table;
mod tips;
pub mod top;

use crate::profile::Quoting;

/// For every command that may make a profile from recordings.
#[derive(Debug, clap::Args)]
pub struct SourceOption {
    /// Leave the text of source lines out of all that is written
    #[arg(long)]
    no_source: bool,
}

impl SourceOption {
    fn quoting(&self) -> Quoting {
        if self.no_source {
            Quoting::None
        } else {
            Quoting::Lines
        }
    }
}
