//! Runs the profiled program.

use std::fs::File;
use std::io::{Seek, SeekFrom, stdin};
use std::os::fd::AsFd;
use std::process::{Command, ExitStatus};

use anyhow::{Context, Result};

use super::signals::Relay;

/// What came of running a program one or more times.
#[derive(Clone, Copy, Default)]
pub struct Runs {
    pub count: u32,
    /// That of the last.
    pub status: ExitStatus,
}

/// Runs it `repeat` times, or until it fails or is interrupted.
pub fn run(command: impl Fn() -> Result<Command>, repeat: u32, relay: &mut Relay) -> Result<Runs> {
    // Input from a file can be read again; from a pipe or a terminal it cannot.
    let mut input = stdin()
        .as_fd()
        .try_clone_to_owned()
        .map(File::from)
        .ok()
        .and_then(|mut file| Some((file.stream_position().ok()?, file)));
    let mut runs = Runs::default();
    while runs.count < repeat {
        if let Some((start, file)) = &mut input {
            file.seek(SeekFrom::Start(*start))?;
        }
        let command = command()?;
        let program = command.get_program().to_owned();
        runs.count += 1;
        runs.status = relay
            .supervise(command)
            .with_context(|| format!("could not run {}", program.display()))?;
        if !runs.status.success() || relay.was_interrupted() {
            break;
        }
    }
    Ok(runs)
}
