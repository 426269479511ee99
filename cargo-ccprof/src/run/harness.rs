//! Tests and benchmarks. Cargo, or nextest, chooses and starts them and reports on them as ever. The
//! tool stands in as the runner, and becomes each program with a folder to record into.

use std::cell::Cell;
use std::env;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::launch::{Launch, Surroundings};
use super::signals::Relay;
use super::{Build, BuildCopy, Goal, program};
use crate::instrument::self_test;

/// The hidden command that cargo runs in each program's place.
pub const COMMAND: &str = "record";
const VARIABLE: &str = "CCPROF_RUNNER";

/// What the driver tells the runner.
#[derive(Serialize, Deserialize)]
struct Orders {
    surroundings: Surroundings,
    recordings: PathBuf,
    build_dir: PathBuf,
    copy: BuildCopy,
}

/// The runner leaves this when a pool fails its self-test, and must be built again.
fn rebuild_mark(recordings: &Path) -> PathBuf {
    recordings.join("rebuild")
}

/// `words` follow cargo's options.
pub fn run(
    build: &Build,
    words: &[OsString],
    recordings: &Path,
    copy: &BuildCopy,
    repeat: u32,
    relay: &mut Relay,
) -> Result<program::Runs> {
    let lock = Cell::new(None);
    let command = || {
        drop(lock.take());
        let (watched, earlier) = (copy.clone(), copy.programs().len());
        let has_built = move || watched.programs().len() > earlier;
        lock.set(Some(build.lock()?.hold_until(has_built)));
        cargo(build, words, recordings, copy)
    };
    loop {
        let runs = program::run(command, repeat, relay)?;
        if std::fs::remove_file(rebuild_mark(recordings)).is_err() {
            return Ok(runs);
        }
    }
}

fn cargo(
    build: &Build,
    words: &[OsString],
    recordings: &Path,
    copy: &BuildCopy,
) -> Result<Command> {
    let mut cargo = build.cargo_with_runner(COMMAND)?;
    cargo.env(VARIABLE, "");
    let orders = Orders {
        surroundings: Surroundings::under(&cargo, &build.config.runner),
        recordings: recordings.to_owned(),
        build_dir: build.settings.build_dir.clone(),
        copy: copy.clone(),
    };
    cargo.env(VARIABLE, serde_json::to_string(&orders)?);
    // Profiled timings must not become the baseline of plain ones.
    if env::var_os("CRITERION_HOME").is_none() {
        cargo.env("CRITERION_HOME", build.own_dir().join("criterion"));
    }
    if build.goal() == Goal::Nextest {
        // nextest keeps its own files in `target`, whatever the target directory.
        let (file, store) = (
            build.own_dir().join("nextest.toml"),
            build.own_dir().join("nextest"),
        );
        fs_err::write(
            &file,
            format!(
                "store.dir = {}\n",
                toml::Value::from(store.display().to_string())
            ),
        )?;
        cargo.arg(format!("--tool-config-file=ccprof:{}", file.display()));
    }
    cargo.args(words);
    Ok(cargo)
}

/// Replaces this process with the program in `words`.
pub fn become_program(mut words: Vec<OsString>) -> Result<()> {
    let orders =
        env::var(VARIABLE).with_context(|| format!("`{COMMAND}` is for ccprof's own use"))?;
    let Orders {
        surroundings,
        recordings,
        build_dir,
        copy,
    } = serde_json::from_str(&orders)?;
    if !self_test::all_pass(&build_dir, &surroundings.runner)? {
        fs_err::write(rebuild_mark(&recordings), "")?;
    }
    ensure!(
        !rebuild_mark(&recordings).exists(),
        "a thread pool's hooks do not work; ccprof will build it again without them"
    );

    // nextest first asks each program for its tests.
    let is_listing = words.iter().any(|word| word == "--list");
    copy.enter(words.first_mut().context("cargo named no program")?)?;
    let launch = Launch::here(words)?.restored(&surroundings);
    // An empty folder's name keeps a program from recording.
    let mut command = launch.recording(if is_listing {
        Path::new("")
    } else {
        &recordings
    });
    copy.redirect(&mut command);
    Err(command.exec())
        .with_context(|| format!("could not run {}", command.get_program().display()))
}
