//! Runs the profiled program.

use std::fs::File;
use std::io::{Seek, SeekFrom, stdin};
use std::os::fd::AsFd;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};

use anyhow::{Context, Result};

use super::signals::Relay;

/// Runs it `repeat` times, or until it fails or is interrupted, and gives the last status.
pub fn run(
    command: impl Fn() -> Result<Command>,
    repeat: u32,
    relay: &mut Relay,
) -> Result<ExitStatus> {
    // Input from a file can be read again; from a pipe or a terminal it cannot.
    let mut input = stdin()
        .as_fd()
        .try_clone_to_owned()
        .map(File::from)
        .ok()
        .and_then(|mut file| Some((file.stream_position().ok()?, file)));
    let mut status = ExitStatus::default();
    for _ in 0..repeat {
        if let Some((start, file)) = &mut input {
            file.seek(SeekFrom::Start(*start))?;
        }
        let command = command()?;
        let program = command.get_program().to_owned();
        status = relay
            .supervise(command)
            .with_context(|| format!("could not run {}", program.display()))?;
        if !status.success() || relay.was_interrupted() {
            break;
        }
    }
    Ok(status)
}

/// How a program ended, for the report.
pub fn describe_ending(status: ExitStatus) -> String {
    match (status.code(), status.signal()) {
        (Some(code), _) => format!("exited with status {code}"),
        (None, signal) => {
            let signal = signal.unwrap_or_default();
            let name = signal_hook::low_level::signal_name(signal);
            format!(
                "was killed by {}",
                name.map_or_else(|| format!("signal {signal}"), str::to_owned)
            )
        }
    }
}
