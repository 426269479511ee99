//! Finds the running program's recordings, and reads what is new in them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::output::{self, PROFILE_FILE, RECORDINGS};
use crate::profile::{Follower, Profile};
use crate::view::top::Reading;
use crate::{recording, run};

pub struct Watch {
    target: Target,
    /// A run's folder, or a folder of recordings.
    folder: Option<PathBuf>,
    processes: HashMap<PathBuf, Process>,
    /// `None` before the first reading of a folder.
    read_at: Option<Instant>,
    /// The run has been written up, so nothing more will come.
    is_final: bool,
    pub reading: Reading,
}

enum Target {
    Folder(PathBuf),
    /// Whichever of its runs is going on.
    Project(run::Project),
}

#[derive(Default)]
struct Process {
    follower: Follower,
    was_read: bool,
    was_seen_running: bool,
    has_ended: bool,
}

impl Watch {
    pub fn new(folder: Option<PathBuf>) -> Result<Self> {
        let target = match folder {
            Some(folder) => {
                ensure!(
                    folder.is_dir() || !folder.exists(),
                    "{} is not a folder; name the program's CCPROF_DIR, or use `cargo ccprof report` for a file",
                    folder.display()
                );
                Target::Folder(folder)
            }
            None => Target::Project(run::this_project().ok().context(
                "no cargo project here to find a run in; name the program's CCPROF_DIR",
            )?),
        };
        Ok(Self {
            target,
            folder: None,
            processes: HashMap::new(),
            read_at: None,
            is_final: false,
            reading: Reading::default(),
        })
    }

    /// The one that is being shown.
    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    pub fn refresh(&mut self) {
        if self.reading.running == 0
            && let Some(folder) = self.target.find()
            && self.folder.as_ref() != Some(&folder)
        {
            self.begin_again();
            self.folder = Some(folder);
        }
        if let Some(folder) = self.folder.clone().filter(|_| !self.is_final) {
            self.read_recordings(&folder);
            if self.reading.running == 0 {
                self.read_final_profile(&folder);
            }
        }
        self.reading.awaited = (self.reading.processes == 0).then(|| self.target.describe());
    }

    fn begin_again(&mut self) {
        self.processes.clear();
        (self.read_at, self.is_final) = (None, false);
        self.reading = Reading {
            run: self.reading.run + 1,
            ..Reading::default()
        };
    }

    fn read_recordings(&mut self, folder: &Path) {
        let inner = Some(folder.join(RECORDINGS)).filter(|inner| inner.is_dir());
        let files = recording::files_in(inner.as_deref().unwrap_or(folder));
        self.reading.problem = files.as_ref().err().map(|error| format!("{error:#}"));
        let mut files = files.unwrap_or_default();
        files.retain(|file| !self.processes.get(file).is_some_and(|it| it.has_ended));
        let visible = Vec::from_iter(files.iter().map(|file| output::is_being_written(file)));
        let is_any_visible = visible.contains(&true);

        let now = Instant::now();
        let interval = self.read_at.replace(now).map(|then| now - then);
        self.reading.activity.begin_interval();
        self.reading.running = 0;
        for (file, is_visible) in files.into_iter().zip(visible) {
            match self.read_process(&file, is_visible, is_any_visible, interval) {
                Ok(is_running) => self.reading.running += usize::from(is_running),
                // It may be only just begun, or have been cleared away.
                Err(_) if is_visible || !file.exists() => {}
                Err(error) => self.reading.problem = Some(format!("{error:#}")),
            }
        }
        self.reading.interval = interval.filter(|_| self.reading.running > 0);
    }

    /// Says whether it is running. One in a container is not visible, and is known by its costs.
    fn read_process(
        &mut self,
        file: &Path,
        is_visible: bool,
        is_any_visible: bool,
        interval: Option<Duration>,
    ) -> Result<bool> {
        let process = self.processes.entry(file.to_owned()).or_default();
        let step = process.follower.advance(file);
        let step = step.with_context(|| format!("cannot read the recording {}", file.display()))?;
        let Some(step) = step else {
            return Ok(false);
        };
        process.has_ended = !is_visible && (process.was_seen_running || is_any_visible);
        process.was_seen_running |= is_visible;
        if process.has_ended {
            process.follower = Follower::default();
        }

        let is_new = !std::mem::replace(&mut process.was_read, true);
        if is_new {
            self.reading.note_process(&step.outline.run);
        }
        let is_running = is_visible || !is_new && !process.has_ended && step.has_work();
        let is_latest = !is_new || interval.is_some();
        (self.reading.activity).add(&step.outline, step.costs(), is_latest, is_running);
        self.reading.note_losses(&step.outline.run);
        Ok(is_running)
    }

    /// `run` may have removed the recordings before their last costs were read.
    fn read_final_profile(&mut self, folder: &Path) {
        if let Ok(profile) = Profile::load(&folder.join(PROFILE_FILE)) {
            self.begin_again();
            self.is_final = true;
            self.reading.note_process(&profile.run);
            self.reading.processes = profile.run.processes as usize;
            self.reading.ending.clone_from(&profile.run.ending);
            self.reading
                .activity
                .add(&profile, profile.individual_costs(), false, false);
        }
    }
}

impl Target {
    fn find(&self) -> Option<PathBuf> {
        match self {
            // It may be `latest`, which moves.
            Self::Folder(folder) => folder.canonicalize().ok(),
            Self::Project(project) => output::running_run(project),
        }
    }

    /// What to do when nothing is running.
    fn describe(&self) -> String {
        match self {
            Self::Project(_) => {
                "Start `cargo ccprof run` in this project, in another terminal.".into()
            }
            Self::Folder(folder) => format!(
                "Start a program from `cargo ccprof build` with CCPROF_DIR={}{}",
                folder.display(),
                if folder.exists() {
                    ""
                } else {
                    " (there is no such folder yet)"
                }
            ),
        }
    }
}
