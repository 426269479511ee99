//! `cargo ccprof report`.

use anyhow::Result;

use super::reading::{self, Selection};
use crate::view;

/// Print a profile's tables
#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
}

pub fn run(args: Args) -> Result<()> {
    let profile = args.selection.load()?;
    reading::print(|out| out.write_all(view::summary(&profile).as_bytes()))
}
