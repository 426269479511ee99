//! `cargo ccprof run`.

use std::ffi::OsString;
use std::process::ExitStatus;

use anyhow::Result;

use super::profiling::window::Window;
use super::profiling::{Profiling, Recorded};
use crate::output;
use crate::run::signals::Relay;
use crate::run::{BuildSelection, Goal, program};

/// Build and run a program as `cargo run --release` does, and write its profile and flamegraphs
#[derive(clap::Args)]
pub struct Args {
    /// Arguments for the program
    #[arg(value_name = "ARGS", trailing_var_arg = true)]
    arguments: Vec<OsString>,

    #[command(flatten)]
    window: Window,

    #[command(flatten)]
    profiling: Profiling,
}

/// Gives the program's exit status.
pub fn run(
    Args {
        arguments,
        window,
        profiling,
    }: Args,
) -> Result<ExitStatus> {
    if std::env::args_os()
        .collect::<Vec<_>>()
        .windows(2)
        .any(|pair| pair == ["--auto", "all"])
    {
        crate::print_warning(
            "`all` goes to the program; for a centre on every function, write --auto=all",
        );
    }
    let selection = BuildSelection::default();
    let build = profiling.prepare(Goal::Run, &selection)?;
    let lock = build.lock()?;
    let launch = build.launch(&arguments);
    let mut launch = launch.inspect_err(|_| output::note_failed_build(&build.project()))?;
    let command_line = profiling.kept(&launch.words, 1);
    Recorded::with(&build, |recorded| {
        let (recordings, copy) = (recorded.folder.recordings(), &recorded.copy);
        copy.enter(&mut launch.words[0])?;
        drop(lock);
        // It lasts until the reports are written, so that a second Ctrl-C does not lose them.
        let mut relay = Relay::start()?;
        let command = || {
            let mut command = launch.recording(&recordings);
            copy.redirect(&mut command);
            Ok(command)
        };
        let run = || program::run(command, profiling.repeat, &mut relay);
        let (runs, watched) = window.watch(&recordings, run);
        profiling.finish(&build, &command_line, recorded, runs?, watched)
    })
}
