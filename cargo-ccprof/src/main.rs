//! `cargo ccprof`: builds, runs, analyses and renders. The same binary is the rustc wrapper.
//!
//! Data flows one way, down this table:
//!
//! | module | job |
//! |---|---|
//! | `instrument` | the rustc wrapper, and the runtime that it links in |
//! | `run` | drives cargo, and starts the program |
//! | `recording` | reads the file that a process counts into |
//! | `profile` | the model: made from recordings, checked, saved and loaded |
//! | `analysis` | pure functions of a profile |
//! | `view`, `export` | output for people, and for tools |
//! | `output` | the files and folders that a run leaves |
//! | `commands` | a file for each subcommand |

mod analysis;
mod commands;
mod export;
#[cfg(test)]
mod fuzz;
mod instrument;
mod output;
mod profile;
mod recording;
mod run;
mod view;

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitStatus;

use anyhow::Result;
use clap::Parser;

use crate::instrument::Settings;

const EXAMPLES: &str = "\
Examples:
  cargo ccprof run -- input.txt     profile the project's program
  cargo ccprof test parser          profile the tests whose names hold \"parser\"
  cargo ccprof report --tree        print the latest run's call tree
  cargo ccprof export --format svg --metric bytes -o bytes.svg";

/// Exact calls and allocations, and sampled time, for every call path of a Rust program
#[derive(Parser)]
#[command(name = "cargo-ccprof", bin_name = "cargo ccprof", version, after_help = EXAMPLES)]
enum Command {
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

    #[command(name = run::launch::COMMAND, hide = true, disable_help_flag = true)]
    Launch {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        words: Vec<OsString>,
    },
    #[command(name = run::harness::COMMAND, hide = true, disable_help_flag = true)]
    Record {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        words: Vec<OsString>,
    },
    #[command(name = run::signals::WITNESS_COMMAND, hide = true)]
    Witness,
    #[command(name = ccprof_recorder::format::TICK_TABLE_COMMAND.to_str().unwrap_or_default(), hide = true)]
    TickTable {
        recording: PathBuf,
        cutoff_bits: u64,
    },
}

fn main() {
    match dispatch(std::env::args_os().collect()) {
        Ok(status) => run::signals::exit_like(status),
        Err(error) => {
            if let Some(run::Failed(status)) = error.downcast_ref() {
                run::signals::exit_like(*status);
            }
            print_error(&error);
            std::process::exit(1);
        }
    }
}

fn dispatch(mut words: Vec<OsString>) -> Result<ExitStatus> {
    let first = words
        .get(1)
        .and_then(|word| word.to_str())
        .unwrap_or_default();
    // Cargo passes the subcommand's name first, and to a wrapper it passes the compiler.
    if first == "ccprof" {
        words.remove(1);
    } else if !<Command as clap::Subcommand>::has_subcommand(first)
        && let Some(settings) = Settings::from_environment()?
    {
        return instrument::wrapper::run(&settings, &words[1..]);
    }
    match Command::parse_from(words) {
        Command::Run(args) => return commands::run::run(args),
        Command::Test(args) => return commands::test::test(args),
        Command::Bench(args) => return commands::test::bench(args),
        Command::Query(args) => return commands::query::run(args),
        Command::Merge(args) => return commands::merge::run(args),
        Command::Diff(args) => return commands::diff::run(args),
        Command::Check(args) => return commands::check::run(args),
        Command::Top(args) => return commands::top::run(args),
        Command::Record { words } => run::harness::become_program(words)?,
        Command::Build(args) => commands::build::run(args)?,
        Command::Report(args) => commands::report::run(args)?,
        Command::Export(args) => commands::export::run(args)?,
        Command::Launch { words } => run::launch::describe(words)?,
        Command::Witness => run::signals::be_witness()?,
        Command::TickTable {
            recording,
            cutoff_bits,
        } => commands::tick_table::run(&recording, cutoff_bits)?,
    }
    Ok(ExitStatus::default())
}

fn print_error(error: &anyhow::Error) {
    let style = anstyle::AnsiColor::Red.on_default().bold();
    _ = writeln!(anstream::stderr(), "{style}error:{style:#} {error:#}");
}

fn print_warning(text: &str) {
    let style = anstyle::AnsiColor::Yellow.on_default().bold();
    _ = writeln!(anstream::stderr(), "{style}warning:{style:#} {text}");
}
