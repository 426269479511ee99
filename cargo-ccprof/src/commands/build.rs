//! `cargo ccprof build`.

use anyhow::{Result, ensure};

use super::reading;
use crate::run::{Build, BuildSelection, CargoOptions, Goal, Modes, Request};

/// Build a program that records when CCPROF_DIR names a folder, and print its path
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    modes: Modes,

    #[command(flatten)]
    cargo: CargoOptions,

    #[command(flatten)]
    selection: BuildSelection,
}

pub fn run(args: Args) -> Result<()> {
    let request = Request {
        goal: Goal::Build,
        options: &args.cargo,
        selection: &args.selection,
        modes: &args.modes,
    };
    let build = Build::prepare(request)?;
    let outputs = build.lock().and_then(|_lock| build.outputs())?;
    ensure!(
        !outputs.is_empty(),
        "no program was built; choose one with --bin, --example or --package"
    );
    reading::print(|out| {
        outputs
            .iter()
            .try_for_each(|path| writeln!(out, "{}", path.display()))
    })
}
