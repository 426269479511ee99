//! Makes a profile from recordings.
//!
//! Each recording is first read whole into a [`Process`], with its own ids, so a damaged one adds
//! nothing. It then gets its symbols, and is merged with the others.

mod binary;
mod category;
mod counts;
mod cpu;
mod demangled;
mod follower;
mod heap;
mod malloc;
mod namesakes;
mod outcome;
mod process;
mod process_clock;
mod quotes;
mod sites;
mod sum;
mod symbols;
mod tables;

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, bail, ensure};

pub use self::follower::Follower;
use self::process::Process;
use self::sum::Sum;
use super::{Costs, Loss, Profile};
use crate::console::progress;
use crate::recording::Recording;

/// In nanoseconds, over two years. Such a figure is doubted only once a sum has failed.
const BEYOND_BELIEF: u64 = 1 << 56;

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
    pub fn from_recordings(files: &[PathBuf], quoting: Quoting) -> Result<Profile> {
        Self::with_full_names(files, quoting, &|path, _| Ok(path.to_owned()))
            .map(Self::with_short_names)
    }

    /// The same before [`Profile::with_short_names`], so that a function has one name at all moments of
    /// a run.
    ///
    /// `code_of` says where the file is now that a process loaded at a time. If it fails, the process
    /// is left out.
    pub fn with_full_names(
        files: &[PathBuf],
        quoting: Quoting,
        code_of: &dyn Fn(&Path, SystemTime) -> Result<PathBuf>,
    ) -> Result<Profile> {
        let located = |mut process: Option<Process>| {
            for module in process.iter_mut().flat_map(|it| &mut it.modules) {
                module.path = code_of(&module.path, module.loaded)?;
            }
            Ok(process)
        };
        let files = Vec::from_iter(files.iter().map(PathBuf::as_path));
        // Some damage shows only in the sum. Each file is then tried alone, to find whose it is.
        sum(&files, quoting, |file| located(read(file)?))
            .or_else(|_| sum(&files, quoting, |file| located(read_sound(file)?)))
    }

    /// The ticks that a running program has counted with its flat profiler, and nothing else.
    pub fn from_flat_ticks(file: &Path) -> Result<Profile> {
        let read_flat = |file: &Path| Ok(read(file)?.map(Process::into_flat_ticks));
        sum(&[file], Quoting::Lines, read_flat).map(Self::with_short_names)
    }
}

fn sum(
    files: &[&Path],
    quoting: Quoting,
    read: impl Fn(&Path) -> Result<Option<Process>>,
) -> Result<Profile> {
    let (mut sum, mut added, mut failures) = (Sum::new(quoting), 0, Vec::new());
    for file in progress::counting("recording", files) {
        match read(file).with_context(|| format!("cannot read the recording {}", file.display())) {
            Ok(Some(process)) => {
                sum.add(process);
                added += 1;
            }
            Ok(None) => {}
            Err(error) => failures.push(error),
        }
    }
    if added == 0 {
        let cause = "no recording has begun: the program is just starting";
        bail!(failures.pop().context(cause)?);
    }
    let mut profile = sum.finish()?;
    if let Some(first) = failures.first() {
        let (failed, all) = (failures.len(), failures.len() + added);
        profile.run.losses.insert(Loss::Process);
        profile.run.notes.push(format!(
            "The costs of {failed} of {all} processes are missing: {first:#}."
        ));
    }
    Ok(profile)
}

fn read(file: &Path) -> Result<Option<Process>> {
    let recording = Recording::read(file)?;
    recording.as_ref().map(Process::read).transpose()
}

fn read_sound(file: &Path) -> Result<Option<Process>> {
    if let Some(process) = read(file)? {
        let mut alone = Sum::new(Quoting::NoPlaces);
        alone.add(process);
        let total: Costs = alone.finish()?.individual_costs().into_iter().sum();
        let held = [total.held.peak, total.held.live];
        let mut figures =
            (total.to_array().into_iter().chain(held)).chain(total.held.states.to_array());
        ensure!(
            figures.all(|figure| figure < BEYOND_BELIEF),
            "its figures are too large to add"
        );
    }
    read(file)
}
