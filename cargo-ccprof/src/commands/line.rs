//! The command line as a whole.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::{commands, console, run};

/// Exact calls and allocations, and sampled time, for every call path of a Rust program
#[derive(Parser)]
#[command(name = "cargo-ccprof", bin_name = "cargo ccprof", version)]
struct Line {
    #[command(subcommand)]
    command: Command,

    #[command(flatten)]
    console: console::Options,
}

#[derive(Subcommand)]
pub enum Command {
    Run(commands::run::Args),
    Test(commands::test::TestArgs),
    Bench(commands::test::BenchArgs),
    Build(commands::build::Args),
    Report(commands::report::Args),
    Export(commands::export::Args),
    Query(commands::query::Args),
    Merge(commands::merge::Args),
    Diff(commands::diff::Args),
    Check(commands::check::Args),
    Top(commands::top::Args),
    Completions(commands::completions::Args),
}

impl Command {
    /// The title of its progress line. The others leave the terminal to cargo, or draw on it.
    pub fn activity(&self) -> Option<&'static str> {
        match self {
            Self::Report(_) | Self::Query(_) => Some("Reading the profile"),
            Self::Export(_) => Some("Exporting"),
            Self::Merge(_) => Some("Merging"),
            Self::Diff(_) => Some("Comparing"),
            Self::Check(_) => Some("Checking"),
            _ => None,
        }
    }
}

/// How cargo, a profiled program or ccprof itself starts the tool. These share no option with the
/// others, since their words are a program's.
#[derive(Parser)]
pub enum Internal {
    #[command(name = run::launch::COMMAND, disable_help_flag = true)]
    Launch {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        words: Vec<OsString>,
    },
    #[command(name = run::harness::COMMAND, disable_help_flag = true)]
    Record {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        words: Vec<OsString>,
    },
    #[command(name = run::signals::WITNESS_COMMAND)]
    Witness,
    #[command(name = ccprof_recorder::format::TICK_TABLE_COMMAND.to_str().unwrap_or_default())]
    TickTable {
        recording: PathBuf,
        cutoff_bits: u64,
    },
}

pub fn definition() -> clap::Command {
    commands::examples::attach(Line::command())
}

/// Exits if the words are wrong, or ask for help.
pub fn parse(words: &[OsString]) -> Command {
    let matches = definition().try_get_matches_from(words);
    let line = matches.and_then(|matches| Line::from_arg_matches(&matches));
    let line = line.unwrap_or_else(|error| {
        console::choose_colour(colour_option(words));
        commands::tips::improved(error, words).exit()
    });
    line.console.apply();
    line.command
}

/// The value of `--color`, in words that clap has given up on.
fn colour_option(words: &[OsString]) -> Option<&str> {
    let words = words.iter().filter_map(|word| word.to_str());
    let mut words = words.take_while(|word| *word != "--");
    let option = words.find(|word| word.starts_with("--color"))?;
    option.strip_prefix("--color=").or_else(|| words.next())
}
