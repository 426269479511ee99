//! Makes a profile from recordings.
//!
//! Each recording is first read whole into a [`Process`], with its own ids, so a damaged one adds
//! nothing. It then gets its symbols, and is merged with the others.

mod binary;
mod category;
mod cpu;
mod heap;
mod malloc;
mod process;
mod quotes;
mod sites;
mod sum;
mod symbols;
mod tables;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use self::process::Process;
use self::sum::Sum;
use super::Profile;
use crate::recording::Recording;

/// How much to say of places in the code.
#[derive(Clone, Copy, PartialEq)]
pub enum Quoting {
    /// The text of centres and of sampled lines too.
    Lines,
    None,
    /// Not even symbols, which is much quicker. Ticks then have no places.
    NoPlaces,
}

impl Profile {
    /// Fails only if none of the files can be read; a note tells of the others.
    pub fn from_recordings<'a>(
        files: impl IntoIterator<Item = &'a PathBuf>,
        quoting: Quoting,
    ) -> Result<Profile> {
        let (mut sum, mut failures) = (Sum::new(quoting), Vec::new());
        let mut all = 0;
        for file in files {
            all += 1;
            match read(file) {
                Ok(process) => sum.add(process),
                Err(error) => failures.push(error),
            }
        }
        if failures.len() == all {
            bail!(failures.pop().context("there are no recordings")?);
        }
        let mut profile = sum.finish()?;
        if let Some(first) = failures.first() {
            let failed = failures.len();
            profile.run.notes.push(format!(
                "The costs of {failed} of {all} processes are missing: {first:#}."
            ));
        }
        Ok(profile)
    }

    /// The ticks that a running program has counted with its flat profiler, and nothing else.
    pub fn from_flat_ticks(file: &Path) -> Result<Profile> {
        let mut sum = Sum::new(Quoting::Lines);
        sum.add(read(file)?.into_flat_ticks());
        sum.finish()
    }
}

fn read(file: &Path) -> Result<Process> {
    Recording::read(file)
        .and_then(|recording| Process::read(&recording))
        .with_context(|| format!("cannot read the recording {}", file.display()))
}
