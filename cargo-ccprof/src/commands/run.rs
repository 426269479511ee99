//! `cargo ccprof run`.

use std::ffi::OsString;
use std::process::ExitStatus;

use anyhow::Result;

use super::profiling::Profiling;
use super::profiling::window::Window;
use crate::output::RunFolder;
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
    let launch = build.launch(&arguments)?;
    let folder = RunFolder::create(build.own_dir())?;
    // It lasts until the reports are written, so that a second Ctrl-C does not lose them.
    let mut relay = Relay::start()?;
    let command = || Ok(launch.recording(&folder.recordings()));
    let run = || program::run(command, profiling.repeat, &mut relay);
    let (runs, watched) = window.watch(&folder.recordings(), run);
    profiling.finish(&build, &launch.words, &folder, runs?, watched)
}
