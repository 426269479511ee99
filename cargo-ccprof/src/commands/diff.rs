//! `cargo ccprof diff`.

use std::process::ExitStatus;

use anyhow::{Result, bail};

/// Compare two profiles
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> Result<ExitStatus> {
    bail!("`diff` is not built yet")
}
