//! `cargo ccprof merge`.

use std::process::ExitStatus;

use anyhow::{Result, bail};

/// Add profiles up
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> Result<ExitStatus> {
    bail!("`merge` is not built yet")
}
