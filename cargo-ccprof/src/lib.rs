//! `cargo ccprof`: builds, runs, analyses and renders. The same binary is the rustc wrapper.
//!
//! Data flows one way, down this table:
//!
//! | module | job |
//! |---|---|
//! | `console` | warnings, errors and progress on stderr; `--quiet` and `--color` |
//! | `paths`, `origin` | where a source file is, and whose code it holds |
//! | `instrument` | the rustc wrapper, and the runtime that it links in |
//! | `run` | drives cargo, and starts the program |
//! | `recording` | reads the file that a process counts into |
//! | `profile` | the model: made from recordings, checked, saved and loaded |
//! | `analysis` | pure functions of a profile |
//! | `view`, `export` | output for people, and for tools |
//! | `output` | the files and folders that a run leaves |
//! | `commands` | a file for each subcommand |

#![cfg(all(
    any(target_os = "linux", target_os = "macos"),
    any(target_arch = "x86_64", target_arch = "aarch64")
))]

mod analysis;
mod commands;
mod console;
mod export;
#[cfg(test)]
mod fuzz;
mod instrument;
mod origin;
mod output;
mod paths;
mod profile;
mod recording;
mod run;
mod view;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitStatus;

use anyhow::Result;
use clap::{Parser, Subcommand};

use crate::commands::line::{self, Command, Internal};
use crate::console::{print_error, print_warning, progress};
use crate::instrument::Settings;

/// The whole command. This is a library only so that `main.rs` can refuse on other platforms.
#[doc(hidden)]
pub fn main() -> ! {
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
    if Internal::has_subcommand(first) {
        return run_internal(Internal::parse_from(words)).map(|()| ExitStatus::default());
    }
    // Cargo passes the subcommand's name first, and to a wrapper it passes the compiler.
    if first == "ccprof" {
        words.remove(1);
    } else if !Command::has_subcommand(first)
        && let Some(settings) = Settings::from_environment()?
    {
        return instrument::wrapper::run(&settings, &words[1..]);
    } else if Path::new(first).file_name() == Some("rustc".as_ref()) {
        // A build script has kept the wrapper for a cargo of its own, but cleared the wrapper's settings.
        return Ok(std::process::Command::new(first)
            .args(&words[2..])
            .status()?);
    }
    let command = line::parse(&words);
    match command.activity() {
        Some(title) => progress::during(title, || run_public(command)),
        None => run_public(command),
    }
}

fn run_public(command: Command) -> Result<ExitStatus> {
    match command {
        Command::Run(args) => return commands::run::run(args),
        Command::Test(args) => return commands::test::test(args),
        Command::Bench(args) => return commands::test::bench(args),
        Command::Query(args) => return commands::query::run(args),
        Command::Merge(args) => return commands::merge::run(args),
        Command::Diff(args) => return commands::diff::run(args),
        Command::Check(args) => return commands::check::run(args),
        Command::Top(args) => return commands::top::run(args),
        Command::Build(args) => commands::build::run(args)?,
        Command::Report(args) => commands::report::run(args)?,
        Command::Export(args) => commands::export::run(args)?,
        Command::Completions(args) => commands::completions::run(args)?,
    }
    Ok(ExitStatus::default())
}

fn run_internal(command: Internal) -> Result<()> {
    match command {
        Internal::Record { words } => run::harness::become_program(words),
        Internal::Launch { words } => run::launch::describe(words),
        Internal::Witness => Ok(run::signals::be_witness()?),
        Internal::TickTable {
            recording,
            cutoff_bits,
        } => commands::tick_table::run(&recording, cutoff_bits),
    }
}
