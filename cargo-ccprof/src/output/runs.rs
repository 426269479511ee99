//! `target/ccprof/runs`: a folder for each run, and `latest`, a link to the newest.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::{PROFILE_FILE, own_files};
use crate::recording;

pub const RECORDINGS: &str = "recordings";
const KEPT_RUNS: usize = 20;
/// A fork whose child has no recording after this long has failed, or the child was killed.
const LONGEST_FORK: Duration = Duration::from_secs(2);

pub fn latest(own_dir: &Path) -> PathBuf {
    own_dir.join("latest")
}

pub struct RunFolder {
    pub path: PathBuf,
    latest: PathBuf,
    /// Where that link led before.
    previous: Option<PathBuf>,
    /// Keeps other runs from clearing this one away while it goes on.
    _lock: File,
}

impl RunFolder {
    /// Becomes the latest at once, so that an older run is never shown in place of one that dies.
    pub fn create(own_dir: &Path) -> Result<Self> {
        let (runs, latest) = (own_dir.join("runs"), latest(own_dir));
        ensure!(
            latest.is_symlink() || !latest.exists(),
            "{} was not made by ccprof; move it away",
            latest.display()
        );
        fs_err::create_dir_all(&runs)?;
        let mut earlier = numbered_folders(&runs)?;
        let mut number = earlier.last().map_or(1, |(number, _)| number + 1);
        while let Err(error) = fs_err::create_dir(runs.join(number.to_string())) {
            ensure!(error.kind() == std::io::ErrorKind::AlreadyExists, error);
            number += 1;
        }
        let path = runs.join(number.to_string());
        let lock = File::open(&path)?;
        // Some network file systems have no locks.
        _ = lock.lock();
        fs_err::create_dir(path.join(RECORDINGS))?;
        // A long run is as new as its end.
        let written = |folder: &Path| {
            [PROFILE_FILE, RECORDINGS].map(|name| {
                fs::metadata(folder.join(name))
                    .and_then(|file| file.modified())
                    .ok()
            })
        };
        earlier.sort_by_cached_key(|(_, folder)| written(folder).into_iter().max());
        for (_, old) in earlier.iter().rev().skip(KEPT_RUNS - 1) {
            // It may hold files of the user's, or be in use.
            _ = clear_away(old);
        }
        let folder = Self {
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
    pub fn discard(self) -> Result<()> {
        if fs::canonicalize(&self.latest).ok() == fs::canonicalize(&self.path).ok() {
            match &self.previous {
                Some(previous) => self.point_latest_at(previous)?,
                None => fs_err::remove_file(&self.latest)?,
            }
        }
        self.remove_recordings()?;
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
pub fn running_run(own_dir: &Path) -> Option<PathBuf> {
    let runs = numbered_folders(&own_dir.join("runs")).ok()?;
    runs.into_iter()
        .rev()
        .map(|(_, run)| run)
        .find(|run| is_recording(&run.join(RECORDINGS)))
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
    Ok(fs::remove_dir(run)?)
}
