//! The files that ccprof leaves, and finding them again.

mod own_files;
mod runs;

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;

use anyhow::{Context, Result, anyhow, ensure};

use crate::profile::{Ending, Profile, Quoting, Store};
use crate::view::{self, PAGE_FILE};
use crate::{recording, run};

pub use own_files::{
    Fill, buffered, check_files, check_folder, check_profile_file, is_profile, write,
    write_budgets, write_export, write_files, write_folder,
};
pub use runs::{
    RECORDINGS, RunFolder, forget_failed_build, is_being_written, note_failed_build, running_run,
};

pub const PROFILE_FILE: &str = "profile.ccprof";

/// Each file's name and content.
pub type Files = Vec<(String, Vec<u8>)>;

/// Reads a profile file, a recording, an output folder or a folder of recordings; by default, the
/// latest run.
pub fn load_profile(path: Option<&Path>, quoting: Quoting) -> Result<Profile> {
    match find(path)? {
        Found::Recordings(files) => from_recordings(&files, quoting),
        Found::Profile(file) => {
            let mut profile = Profile::load(&file)?;
            profile.run.infer_outcome();
            Ok(match quoting {
                Quoting::Lines => profile,
                _ => profile.without_source(),
            })
        }
    }
}

/// The same, but a profile file is read only as far as it is asked about.
pub fn open_store(path: Option<&Path>) -> Result<Store> {
    match find(path)? {
        Found::Recordings(files) => Store::of(&from_recordings(&files, Quoting::NoPlaces)?),
        Found::Profile(file) => Store::open(&file),
    }
}

/// The context of an error: there was a run, and nothing of it can be read.
#[derive(Debug)]
pub struct Unrecorded;

impl std::fmt::Display for Unrecorded {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "the run has no figures")
    }
}

fn from_recordings(files: &[PathBuf], quoting: Quoting) -> Result<Profile> {
    let is_running = files.iter().any(|file| is_being_written(file));
    let mut profile = Profile::from_recordings(files, quoting).context(Unrecorded)?;
    if is_running {
        let ending =
            "was still running: these are its costs so far, and \"at exit\" means that moment";
        // A process that is running has left no status yet.
        profile.run.endings.remove(&Ending::Unknown);
        profile.run.endings.insert(Ending::Running);
        profile.run.ending = Some(ending.to_owned());
        for origin in &mut profile.run.origins {
            origin.ending = Some(ending.to_owned());
            origin.end_at(Some(now_ns()));
        }
    }
    Ok(profile)
}

/// Since 1970.
pub fn now_ns() -> u64 {
    let now = SystemTime::UNIX_EPOCH.elapsed();
    now.unwrap_or_default().as_nanos() as u64
}

enum Found {
    Profile(PathBuf),
    Recordings(Vec<PathBuf>),
}

fn find(path: Option<&Path>) -> Result<Found> {
    let path = chosen_or_latest(path)?;
    if recording::is_recording(&path) {
        return Ok(Found::Recordings(vec![path]));
    }
    if !path.is_dir() {
        return Ok(Found::Profile(path));
    }
    let (saved, mut files) = (path.join(PROFILE_FILE), recording::files_in(&path)?);
    if saved.exists() {
        ensure!(
            files.is_empty(),
            "{} holds both a profile and recordings; name {} or move it away",
            path.display(),
            saved.display()
        );
        return Ok(Found::Profile(saved));
    }
    // A run that is still going, or whose driver was killed.
    if files.is_empty() && path.join(runs::RECORDINGS).is_dir() {
        files = recording::files_in(&path.join(runs::RECORDINGS))?;
        if files.is_empty() {
            return Err(
                anyhow!("{} holds no profile and no recording", path.display()).context(Unrecorded),
            );
        }
    }
    ensure!(
        !files.is_empty(),
        "{} holds no profile and no recording; make one with `cargo ccprof run`, or start a program from \
         `cargo ccprof build` with CCPROF_DIR set to a folder that it can write",
        path.display()
    );
    Ok(Found::Recordings(files))
}

pub fn chosen_or_latest(path: Option<&Path>) -> Result<PathBuf> {
    if let Some(path) = path {
        ensure!(
            path.try_exists().unwrap_or(true),
            "there is no file or folder {}; name a profile, or a folder from `cargo ccprof run -o DIR`. The latest run is in target/ccprof/latest",
            path.display()
        );
        return Ok(path.to_owned());
    }
    latest_of(&this_project()?)
}

fn this_project() -> Result<run::Project> {
    run::this_project()
        .ok()
        .context("no cargo project here to take the latest run from; name a profile")
}

fn latest_of(project: &run::Project) -> Result<PathBuf> {
    runs::latest(project)
        .context("this project has no run yet; start with `cargo ccprof run`, or name a profile")
}

/// For a gate, which must not take an older run for the one that was just asked for.
pub fn chosen_or_current(path: Option<&Path>) -> Result<PathBuf> {
    if path.is_some() {
        return chosen_or_latest(path);
    }
    let project = this_project()?;
    if runs::has_failed_build(&project) {
        let cause = anyhow!(
            "its build failed; mend that and run it again, or name target/ccprof/latest to judge the run before"
        );
        return Err(cause.context(Unrecorded));
    }
    latest_of(&project)
}

/// Opens a fresh page for a profile that may have none beside it.
pub fn open_report(profile: &Profile) -> Result<()> {
    let folder = private_folder()?;
    fs_err::write(folder.join(PAGE_FILE), view::page(profile)?)?;
    open_page(&folder.join(PAGE_FILE))
}

/// For a page, which holds source text. It stays, since the browser reads it later.
pub fn private_folder() -> Result<PathBuf> {
    let mut folder = tempfile::Builder::new();
    folder
        .prefix("ccprof-")
        .permissions(PermissionsExt::from_mode(0o700));
    Ok(folder.tempdir()?.keep())
}

/// Uses `BROWSER` if it is set, as `cargo doc --open` does.
pub fn open_page(page: &Path) -> Result<()> {
    let browser = std::env::var_os("BROWSER")
        .filter(|name| !name.is_empty())
        .unwrap_or_else(|| run::os::OPENER.into());
    let started = Command::new(&browser)
        .arg(std::path::absolute(page)?)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .spawn();
    started.map(drop).with_context(|| {
        format!(
            "could not start {} to show {}; set BROWSER",
            browser.display(),
            page.display()
        )
    })
}
