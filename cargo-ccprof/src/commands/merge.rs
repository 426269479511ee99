//! `cargo ccprof merge`.

use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::mpsc;

use anyhow::{Context, Result, ensure};

use super::SourceOption;
use crate::console::progress;
use crate::output;
use crate::profile::{Merge, Run, Store};

/// Add profiles up into one; their order and grouping make no difference
#[derive(Debug, clap::Args)]
pub struct Args {
    /// Profile files, output folders, recordings, or folders of recordings; a repeat counts again
    #[arg(value_name = "PROFILE", required = true)]
    profiles: Vec<PathBuf>,

    /// The profile to write, which may be one of the inputs
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,

    #[command(flatten)]
    source: SourceOption,
}

pub fn run(args: Args) -> Result<ExitStatus> {
    output::check_profile_file(&args.output)?;
    let mut merge = Merge::default();
    std::thread::scope(|scope| {
        // One is read while the one before is added.
        let (sender, loaded) = mpsc::sync_channel(0);
        let (paths, quoting) = (&args.profiles, args.source.quoting());
        scope.spawn(move || {
            progress::counting("input", paths)
                .try_for_each(|path| sender.send(output::load_profile(Some(path), quoting)).ok())
        });
        loaded
            .into_iter()
            .try_for_each(|profile| profile.map(|profile| merge.add(profile)))
    })?;
    let profile = merge.finish().context("cannot merge these profiles")?;
    refuse_to_lose_a_run(&args.output, &profile.run)?;
    output::write(&args.output, &profile.to_bytes())?;
    Ok(ExitStatus::default())
}

/// An earlier merge may be replaced, but `merge -o *.ccprof` must not cost the first of the runs.
fn refuse_to_lose_a_run(file: &Path, merged: &Run) -> Result<()> {
    let earlier = file.is_file().then(|| Store::open(file)?.run());
    if let Some(Ok(Run { origins, .. })) = earlier
        && let [only] = &origins[..]
    {
        ensure!(
            merged
                .origins
                .iter()
                .any(|it| it.started_ns == only.started_ns),
            "{} is the profile of a run that is not among the inputs, and would be lost; remove it, or choose another place with -o",
            file.display()
        );
    }
    Ok(())
}
