//! `cargo ccprof check`.

use std::process::ExitStatus;

use anyhow::{Result, bail};

/// Hold a profile against budgets
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> Result<ExitStatus> {
    bail!("`check` is not built yet")
}
