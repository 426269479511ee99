//! `--after` and `--duration`: the recordings are copied at each end of the window, and the profile
//! is the difference.

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::duration;
use crate::analysis::{Metric, interval};
use crate::profile::{Ending, Loss, Profile, Quoting};
use crate::run::family;
use crate::{output, recording};

#[derive(Clone, Copy, clap::Args)]
pub struct Window {
    /// Leave out the costs of the run's first part, such as 10s, 1.5m or 500ms
    #[arg(long, value_name = "TIME", value_parser = duration::any, conflicts_with = "repeat", allow_hyphen_values = true)]
    after: Option<Duration>,

    /// Profile for this long, and then stop the program and its children
    #[arg(long, value_name = "TIME", value_parser = duration::positive, conflicts_with = "repeat", allow_hyphen_values = true)]
    duration: Option<Duration>,
}

/// What became of a window. The default is the whole run.
#[derive(Default)]
pub struct Watched {
    after: Duration,
    /// `None` unless it opened after the program's start.
    start: Option<Snapshot>,
    /// `None` unless the program outlasted it, and was stopped.
    end: Option<Snapshot>,
    has_duration: bool,
    /// Since the program's start: the end of the window or of the program.
    ended_at: Duration,
    /// The moment at which a window ended, since 1970.
    ended_ns: Option<u64>,
    /// The processes that SIGTERM did not stop.
    killed: usize,
}

/// Each recording's name and bytes. They get their symbols later, when that disturbs nothing.
struct Snapshot(Result<Vec<(OsString, Vec<u8>)>>);

impl Window {
    /// Calls `run`, which lasts as long as the program does.
    pub fn watch<T>(self, recordings: &Path, run: impl FnOnce() -> T) -> (T, Watched) {
        if self.after.is_none() && self.duration.is_none() {
            return (run(), Watched::default());
        }
        let (running, ended) = mpsc::channel();
        std::thread::scope(|scope| {
            let timer = scope.spawn(move || self.keep_time(recordings, &ended));
            let result = run();
            drop(running);
            let watched = timer.join();
            (
                result,
                watched.unwrap_or_else(|it| std::panic::resume_unwind(it)),
            )
        })
    }

    fn keep_time(self, recordings: &Path, ended: &Receiver<()>) -> Watched {
        let started = Instant::now();
        let outlasts = |moment: Duration| {
            let wait = moment.saturating_sub(started.elapsed());
            ended.recv_timeout(wait) == Err(RecvTimeoutError::Timeout)
        };
        let after = self.after.unwrap_or_default();
        let start = (!after.is_zero() && outlasts(after)).then(|| Snapshot::take(recordings));
        let is_outlasted = outlasts(after.saturating_add(self.duration.unwrap_or(Duration::MAX)));
        let (ended_at, ended_ns) = (started.elapsed(), Some(output::now_ns()));
        let end = is_outlasted.then(|| Snapshot::take(recordings));
        Watched {
            after,
            start,
            killed: if is_outlasted { stop(recordings) } else { 0 },
            end,
            has_duration: self.duration.is_some(),
            ended_at,
            ended_ns,
        }
    }
}

fn stop(recordings: &Path) -> usize {
    let files = recording::files_in(recordings).unwrap_or_default();
    let running = files.iter().filter(|file| output::is_being_written(file));
    family::stop(&Vec::from_iter(
        running.filter_map(|file| recording::process_id(file)),
    ))
}

impl Snapshot {
    fn take(folder: &Path) -> Self {
        let copy = |file: &Path| {
            let name = file.file_name().unwrap_or_default().to_owned();
            Ok((name, fs_err::read(file)?))
        };
        Self(recording::files_in(folder).and_then(|it| it.iter().map(|it| copy(it)).collect()))
    }

    /// `None` if nothing was recording yet.
    fn profile(self, quoting: Quoting) -> Result<Option<Profile>> {
        let folder = tempfile::tempdir()?;
        for (name, bytes) in self.0? {
            fs_err::write(folder.path().join(name), bytes)?;
        }
        let files = recording::files_in(folder.path())?;
        let in_place = |path: &Path, _| Ok(path.to_owned());
        let profile =
            (!files.is_empty()).then(|| Profile::with_full_names(&files, quoting, &in_place));
        profile.transpose()
    }
}

impl Watched {
    /// To end because it was told to is no failure of the program's.
    pub fn status(&self, status: ExitStatus) -> ExitStatus {
        let obeyed = status.signal() == Some(libc::SIGTERM)
            || status.code() == Some(128 + libc::SIGTERM)
            || status.signal() == Some(libc::SIGKILL) && self.killed > 0;
        match self.end.is_some() && obeyed {
            true => ExitStatus::default(),
            false => status,
        }
    }

    /// For use as the program ends: when its costs end, since 1970, and the length of a window that opened late.
    pub fn times_ns(&self) -> (u64, Option<u64>) {
        let length = self
            .start
            .as_ref()
            .map(|_| self.ended_at.saturating_sub(self.after));
        let ended_ns = self.ended_ns.unwrap_or_else(output::now_ns);
        (ended_ns, length.map(|length| length.as_nanos() as u64))
    }

    /// And that in words. How the program shuts down after a window is no part of the profile.
    pub fn ending(&self, status: ExitStatus) -> (Ending, String) {
        let ending = Ending::from(status);
        let words = match &ending {
            _ if self.end.is_none() => return (ending.clone(), ending.to_string()),
            Ending::Signal(name) if self.status(status).success() => {
                format!("was stopped by {name}")
            }
            _ => ending.to_string(),
        };
        (Ending::Stopped, words + " after the window")
    }

    /// The window's profile; or, with a note that says why, that of the `whole` run.
    pub fn profile(self, whole: impl Fn() -> Result<Profile>, quoting: Quoting) -> Result<Profile> {
        if self.after.is_zero() && !self.has_duration {
            return whole();
        }
        self.clipped(&whole, quoting).or_else(|error| {
            let mut profile = whole()?;
            let note = format!("These are the costs of the whole run: {error:#}.");
            profile.run.losses.insert(Loss::Extent);
            profile.run.notes.push(note);
            Ok(profile)
        })
    }

    fn clipped(self, whole: impl Fn() -> Result<Profile>, quoting: Quoting) -> Result<Profile> {
        let (from, to) = (duration::show(self.after), duration::show(self.ended_at));
        anyhow::ensure!(
            self.after.is_zero() || self.start.is_some(),
            "the program ended after {to}, before the window opened at {from}"
        );
        let mut notes = vec![match (&self.end, self.has_duration) {
            (None, true) => format!(
                "These are the costs from {from} until {to}, when the program ended before the window did."
            ),
            (None, false) => {
                format!("These are the costs from {from} until the program's end at {to}.")
            }
            (Some(_), _) => format!("These are the costs of the window from {from} to {to} alone."),
        }];
        if self.killed > 0 {
            let (killed, grace) = (self.killed, duration::show(family::GRACE));
            notes.push(format!("SIGTERM left {killed} of the program's processes running for {grace}, so SIGKILL followed."));
        }

        let mut profile = match self.end {
            Some(end) => (end.profile(quoting)?)
                .context("the window closed before the program began to record")?,
            None => whole()?,
        };
        if profile.run.heap.is_some() {
            notes.push(
                "Live bytes are those of the whole heap. Its times count from the window's start, and \"at exit\" is the window's end."
                    .into(),
            );
        }
        let earlier = self.start.map(|start| start.profile(quoting)).transpose()?;
        if let Some(earlier) = earlier.flatten() {
            if lacks_peak(&earlier, &profile) {
                profile.run.losses.insert(Loss::Peak);
            }
            notes.extend(bounds(&earlier, &profile));
            let length = self.ended_at.saturating_sub(self.after);
            profile = interval::since(&earlier, profile, length.as_nanos() as u64);
        }
        profile.run.notes.splice(..0, notes);
        Ok(profile)
    }
}

fn lacks_peak(earlier: &Profile, later: &Profile) -> bool {
    later.run.heap.is_some() && !interval::has_own_peak(&earlier.heap, &later.heap)
}

/// The figures that a difference does not give exactly.
fn bounds(earlier: &Profile, later: &Profile) -> impl Iterator<Item = String> {
    let notes = [
        (
            lacks_peak(earlier, later),
            "The heap's true peak came before the window, so the peak shown is the window's highest census, with its smallest stacks under MAIN.",
        ),
        (
            Metric::Use.is_measured(&later.run),
            "Drag and void are lower bounds of what was not read again within the window; the rest is in use and lag.",
        ),
        (
            !later.latencies.is_empty(),
            "Latencies are those of the calls that ended in the window. A maximum is within 2%.",
        ),
    ];
    let notes = notes.into_iter().filter(|(applies, _)| *applies);
    notes.map(|(_, note)| note.to_owned())
}
