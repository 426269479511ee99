//! `cargo ccprof query`.

use std::process::ExitStatus;

use anyhow::{Result, bail};

/// Look up a stack or a function
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> Result<ExitStatus> {
    bail!("`query` is not built yet")
}
