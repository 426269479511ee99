//! `cargo ccprof top`.

use std::process::ExitStatus;

use anyhow::{Result, bail};

/// Watch a running program
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> Result<ExitStatus> {
    bail!("`top` is not built yet")
}
