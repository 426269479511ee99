//! `target/ccprof/runs`: a folder for each run, and `latest`, a link to the newest.
//! Several workspaces may share these, and each sees and clears away only its own runs.

use std::fs::{self, File};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Result, ensure};

use super::{PROFILE_FILE, own_files};
use crate::recording;
use crate::run::Project;

pub const RECORDINGS: &str = "recordings";
/// Names the workspace of a run, unless the target directory is inside that and so moves with it.
const WORKSPACE_FILE: &str = ".workspace";
const KEPT_RUNS: usize = 20;
/// A fork whose child has no recording after this long has failed, or the child was killed.
const LONGEST_FORK: Duration = Duration::from_secs(2);

fn latest_link(project: &Project) -> PathBuf {
    project.own_dir.join("latest")
}

/// The run of this project that started or ended last.
pub fn latest(project: &Project) -> Option<PathBuf> {
    let link =
        Some(latest_link(project)).filter(|link| link.exists() && owner(link) == mark(project));
    link.or_else(|| {
        own_runs(project)
            .into_iter()
            .filter(|run| written(run).is_some())
            .max_by_key(|run| written(run))
    })
}

/// Exists from a run whose build fails until the next that runs its program.
fn failure_file(project: &Project) -> PathBuf {
    let name = format!("failed-{}", crate::instrument::fingerprint(mark(project)));
    project.own_dir.join(name)
}

/// The latest run stays, but is now of older code.
pub fn note_failed_build(project: &Project) {
    _ = fs::write(failure_file(project), "");
}

pub fn has_failed_build(project: &Project) -> bool {
    failure_file(project).exists()
}

pub fn forget_failed_build(project: &Project) {
    _ = fs::remove_file(failure_file(project));
}

fn mark(project: &Project) -> Option<Vec<u8>> {
    let real = |path: &Path| fs::canonicalize(path).unwrap_or(path.to_owned());
    let workspace = real(&project.workspace);
    let is_inside = project.own_dir.starts_with(&project.workspace)
        && real(&project.own_dir).starts_with(&workspace);
    (!is_inside).then(|| workspace.into_os_string().into_vec())
}

fn owner(run: &Path) -> Option<Vec<u8>> {
    fs::read(run.join(WORKSPACE_FILE)).ok()
}

/// In the order in which they began.
fn own_runs(project: &Project) -> Vec<PathBuf> {
    let (runs, mark) = (
        numbered_folders(&project.own_dir.join("runs")),
        mark(project),
    );
    let runs = runs.unwrap_or_default().into_iter().map(|(_, run)| run);
    runs.filter(|run| owner(run) == mark).collect()
}

/// A long run is as new as its end.
fn written(run: &Path) -> Option<SystemTime> {
    let time = |name| fs::metadata(run.join(name)).ok()?.modified().ok();
    time(PROFILE_FILE).max(time(RECORDINGS))
}

pub struct RunFolder {
    pub path: PathBuf,
    latest: PathBuf,
    /// Where that link led before.
    previous: Option<PathBuf>,
    /// Keeps other runs from clearing this one away while it goes on.
    _lock: File,
    /// A program that lacks `CCPROF_DIR` finds the folder among this process's descriptors.
    _recordings: File,
}

impl RunFolder {
    /// Becomes the latest at once, so that an older run is never shown in place of one that dies.
    pub fn create(project: &Project) -> Result<Self> {
        let (runs, latest) = (project.own_dir.join("runs"), latest_link(project));
        ensure!(
            latest.is_symlink() || !latest.exists(),
            "{} was not made by ccprof; move it away",
            latest.display()
        );
        fs_err::create_dir_all(&runs)?;
        let mut earlier = own_runs(project);
        let mut number = numbered_folders(&runs)?
            .last()
            .map_or(1, |(number, _)| number + 1);
        while let Err(error) = fs_err::create_dir(runs.join(number.to_string())) {
            ensure!(error.kind() == std::io::ErrorKind::AlreadyExists, error);
            number += 1;
        }
        let path = runs.join(number.to_string());
        let lock = File::open(&path)?;
        // Some network file systems have no locks.
        _ = lock.lock();
        if let Some(mark) = mark(project) {
            fs_err::write(path.join(WORKSPACE_FILE), mark)?;
        }
        fs_err::create_dir(path.join(RECORDINGS))?;
        earlier.sort_by_cached_key(|run| written(run));
        for old in earlier.iter().rev().skip(KEPT_RUNS - 1) {
            // It may hold files of the user's, or be in use.
            _ = clear_away(old);
        }
        let folder = Self {
            _recordings: File::open(path.join(RECORDINGS))?,
            path,
            previous: fs::read_link(&latest).ok(),
            latest,
            _lock: lock,
        };
        folder.become_latest()?;
        Ok(folder)
    }

    pub fn become_latest(&self) -> Result<&Path> {
        self.point_latest_at(&Path::new("runs").join(self.path.file_name().unwrap_or_default()))?;
        Ok(&self.latest)
    }

    fn point_latest_at(&self, run: &Path) -> Result<()> {
        let link = self.path.join("link");
        fs_err::os::unix::fs::symlink(run, &link)?;
        Ok(fs_err::rename(link, &self.latest)?)
    }

    /// For a run that never started: the one before is the latest again.
    pub fn discard(&self) -> Result<()> {
        if fs::canonicalize(&self.latest).ok() == fs::canonicalize(&self.path).ok() {
            match &self.previous {
                Some(previous) => self.point_latest_at(previous)?,
                None => fs_err::remove_file(&self.latest)?,
            }
        }
        self.remove_recordings()?;
        _ = fs::remove_file(self.path.join(WORKSPACE_FILE));
        _ = fs::remove_dir(&self.path);
        Ok(())
    }

    pub fn recordings(&self) -> PathBuf {
        self.path.join(RECORDINGS)
    }

    /// Whether a process that the program left behind is still recording.
    pub fn is_recording(&self) -> bool {
        let (folder, asked) = (self.recordings(), Instant::now());
        let mut settled = None;
        // A daemon's parent may end before the child has a file, and the child may fork in its turn.
        while !is_recording(&folder) {
            let files = recording::files_in(&folder).unwrap_or_default();
            let is_forking = files.iter().any(|file| recording::has_fork_under_way(file));
            let files = (!is_forking).then_some(files);
            if files.is_some() && files == settled || asked.elapsed() > LONGEST_FORK {
                return false;
            }
            settled = files;
            if is_forking {
                std::thread::sleep(Duration::from_millis(1));
            }
        }
        true
    }

    pub fn remove_recordings(&self) -> Result<()> {
        remove_recordings(&self.recordings())
    }
}

fn numbered_folders(runs: &Path) -> Result<Vec<(u64, PathBuf)>> {
    let entries = fs_err::read_dir(runs)?.flatten();
    let mut folders: Vec<_> = entries
        .filter_map(|entry| {
            Some((
                entry.file_name().to_str()?.parse::<u32>().ok()?.into(),
                entry.path(),
            ))
        })
        .collect();
    folders.sort();
    Ok(folders)
}

/// The newest run in which a process is still recording.
pub fn running_run(project: &Project) -> Option<PathBuf> {
    let mut runs = own_runs(project).into_iter();
    runs.rfind(|run| is_recording(&run.join(RECORDINGS)))
}

/// Whether the process that made a recording still has it mapped.
pub fn is_being_written(file: &Path) -> bool {
    recording::process_id(file).is_some_and(|id| crate::run::os::is_writing(id, file))
}

fn is_recording(folder: &Path) -> bool {
    recording::files_in(folder).is_ok_and(|files| files.iter().any(|file| is_being_written(file)))
}

fn remove_recordings(folder: &Path) -> Result<()> {
    recording::files_in(folder)?
        .iter()
        .try_for_each(fs_err::remove_file)?;
    // It stays if anything else is in it.
    _ = fs::remove_dir(folder);
    Ok(())
}

fn clear_away(run: &Path) -> Result<()> {
    let lock = File::open(run)?;
    lock.try_lock()?;
    let recordings = run.join(RECORDINGS);
    if recordings.exists() && !is_recording(&recordings) {
        remove_recordings(&recordings)?;
    }
    own_files::write_folder(run, &Vec::new())?;
    _ = fs::remove_file(run.join(WORKSPACE_FILE));
    Ok(fs::remove_dir(run)?)
}
