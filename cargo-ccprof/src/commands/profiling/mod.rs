//! What `run`, `test` and `bench` share: their options, and the reports at the end.

pub mod duration;
pub mod window;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use anyhow::{Result, ensure};

use self::window::Watched;
use super::SourceOption;
use crate::console::{self, progress};
use crate::instrument::Notes;
use crate::output::{self, Files, PROFILE_FILE, RunFolder};
use crate::profile::{self, Ending, Loss, Origin, Profile, SiteKind, printable};
use crate::recording;
use crate::run::program::Runs;
use crate::run::{Build, BuildCopy, BuildSelection, CargoOptions, Goal, Modes, Request};
use crate::view::{self, PAGE_FILE};

#[derive(clap::Args)]
pub struct Profiling {
    /// Also write the results to this folder [default: target/ccprof/latest alone]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,

    /// Open report.html in a browser
    #[arg(long)]
    open: bool,

    /// Run the program this many times and add the runs up, for one that is too short to sample
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    pub repeat: u32,

    #[command(flatten)]
    source: SourceOption,

    #[command(flatten)]
    modes: Modes,

    #[command(flatten)]
    cargo: CargoOptions,
}

/// What a run has on disk.
pub struct Recorded {
    pub folder: RunFolder,
    pub copy: BuildCopy,
}

impl Recorded {
    pub fn with<T>(build: &Build, run: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let folder = RunFolder::create(&build.project())?;
        let copy = BuildCopy::claim(build, &folder.recordings())?;
        let recorded = Self { folder, copy };
        let result = run(&recorded);
        recorded.copy.release();
        result
    }
}

impl Profiling {
    /// What the profile may say of a command whose name is its first `named` words.
    pub fn kept(&self, command: &[OsString], named: usize) -> Vec<String> {
        let mut words = Vec::from_iter(command.iter().map(|it| it.to_string_lossy().into_owned()));
        if !self.modes.keep_args {
            words.truncate(named);
            words[0] = profile::program(&words).unwrap_or_default().to_owned();
        }
        words
    }

    pub fn prepare<'a>(&'a self, goal: Goal, selection: &'a BuildSelection) -> Result<Build<'a>> {
        if let Some(folder) = &self.output {
            output::check_folder(folder)?;
        }
        Build::prepare(Request {
            goal,
            options: &self.cargo,
            selection,
            modes: &self.modes,
        })
    }

    /// Writes the reports on the runs of a command, and passes on the last status.
    pub fn finish(
        &self,
        build: &Build,
        command: &[String],
        recorded: &Recorded,
        runs: Runs,
        window: Watched,
    ) -> Result<ExitStatus> {
        output::forget_failed_build(&build.project());
        let passed_on = window.status(runs.status);
        let report = || self.report(build, command, recorded, runs, window);
        match progress::during("Writing the reports", report) {
            Err(error) if passed_on.success() => return Err(error),
            Err(error) => crate::print_error(&error),
            Ok(()) => {}
        }
        Ok(passed_on)
    }

    fn report(
        &self,
        build: &Build,
        command: &[String],
        Recorded { folder, copy }: &Recorded,
        runs: Runs,
        window: Watched,
    ) -> Result<()> {
        let Runs { count, status } = runs;
        let (ended_ns, window_ns) = window.times_ns();
        let is_still_recording = folder.is_recording();
        let recordings = recording::files_in(&folder.recordings())?;
        ensure!(
            !recordings.is_empty(),
            "the program {} and left no recording in {}; it could not write there, it could not be instrumented, or a runner kept CCPROF_DIR from it",
            Ending::from(status),
            folder.recordings().display()
        );
        let ((ending, in_words), quoting) = (window.ending(status), self.source.quoting());
        let code_of = |path: &Path, loaded| copy.code_of(path, loaded);
        let whole = || Profile::with_full_names(&recordings, quoting, &code_of);
        let mut profile = window.profile(whole, quoting)?.with_short_names();
        profile.run.command = command.to_vec();
        // A program that could not be instrumented at all leaves no recording to say so.
        for program in BTreeSet::from_iter(copy.programs()) {
            Notes::of_program(&program).add_to(&mut profile.run);
        }
        (profile.run.endings, profile.run.ending) = ([ending].into(), Some(in_words));
        // A parent may end well although its child crashed. A process alone has its true status already.
        let exits = recording::exits(&recordings);
        let has_children = exits.len() > count as usize;
        if status.success() && !is_still_recording && has_children && exits.contains(&false) {
            profile.run.endings.insert(Ending::Unknown);
            let note = "One of the run's processes left no exit status: it crashed, was killed or called `_exit`.";
            profile.run.notes.push(note.to_owned());
        }
        if count < self.repeat {
            profile.run.losses.insert(Loss::Extent);
            profile.run.notes.push(format!(
                "`--repeat {}` stopped after run {count}, which failed or was interrupted.",
                self.repeat
            ));
        }
        let starts = profile.run.origins.iter().map(|origin| origin.started_ns);
        let started_ns = starts.min().unwrap_or(0);
        profile.run.origins = vec![Origin {
            started_ns,
            repeats: Some(count),
            ended_ns: Some(ended_ns),
            duration_ns: window_ns.or(ended_ns.checked_sub(started_ns)),
            command: profile.run.command.clone(),
            ending: profile.run.ending.clone(),
            build: build.provenance().clone(),
        }];
        profile.run.notes.extend(overflow_hint(&profile, status));
        if is_still_recording {
            profile.run.endings.insert(Ending::Running);
            let later = format!("cargo ccprof report {}", folder.recordings().display());
            profile.run.notes.push(format!(
            "A process that the program started was still running; `{later}` shows its costs since."
        ));
        }

        let mut files: Files = vec![(PROFILE_FILE.to_owned(), profile.to_bytes())];
        files.extend(view::files(&profile)?);
        output::write_folder(&folder.path, &files)?;
        if !is_still_recording {
            folder.remove_recordings()?;
        }
        if let Some(chosen) = &self.output {
            output::write_folder(chosen, &files)?;
        }

        // Another run may have started meanwhile.
        let shown = self.output.as_deref().unwrap_or(folder.become_latest()?);
        let (summary, mut whereabouts) = (view::summary(&profile), whereabouts(shown, &files));
        if profile
            .sites
            .iter()
            .any(|site| site.kind == SiteKind::Value)
        {
            whereabouts +=
                "The report and the profile hold the values that the program's sites saw.\n";
        }
        if profile.has_source_text() {
            whereabouts +=
                "The report and the profile hold source text, which `--no-source` leaves out.";
        }
        progress::end();
        console::print_status(&format!("\n{summary}\n{}", whereabouts.trim_end()));
        // The summary has them, and they may tell of missing costs.
        for note in profile.run.notes.iter().filter(|_| console::is_quiet()) {
            console::print_note(&printable(note));
        }
        // The profile is made, so a missing browser does not change the exit status.
        if let Some(Err(error)) = self.open.then(|| output::open_page(&shown.join(PAGE_FILE))) {
            crate::print_error(&error);
        }
        Ok(())
    }
}

/// A crash in deep recursion may be the centre's doing.
fn overflow_hint(profile: &Profile, status: ExitStatus) -> Option<String> {
    const DEEP: u64 = 10_000;

    let deepest = profile.back_edges.iter().max_by_key(|edge| edge.count)?;
    (deepest.count >= DEEP && matches!(status.signal(), Some(libc::SIGABRT | libc::SIGSEGV))).then(|| {
        format!(
            "If the stack overflowed: a centre can keep the optimiser from turning recursion into a loop. Leave {} out, with #[cost_centre(skip)] or --auto-exclude.",
            profile.leaf(deepest.to).name
        )
    })
}

fn whereabouts(folder: &Path, files: &Files) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    let folder = folder.strip_prefix(here).unwrap_or(folder);
    let mut text = format!("Report       {}\n", folder.join(PAGE_FILE).display());
    for (title, is_chart) in [("Charts", true), ("Flamegraphs", false)] {
        let names = files.iter().map(|(name, _)| name);
        let names = names.filter(|name| name.ends_with(".svg") && view::is_chart(name) == is_chart);
        for (index, name) in names.enumerate() {
            text += &format!(
                "{:13}{}\n",
                if index == 0 { title } else { "" },
                folder.join(name).display()
            );
        }
    }
    text
}
