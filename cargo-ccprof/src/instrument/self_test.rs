//! Proves that a pool's hooks work, once for each build of the pool.
//!
//! The wrapper only schedules the test, since the pool's dependencies may not be linkable yet. The
//! driver runs it after cargo, and has a pool that fails built again as it is.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::invocation::Invocation;
use super::shadow::Replacements;
use super::tools::joined;
use super::{Settings, fingerprint};

const MAIN: &str = include_str!("self_tests/main.rs");
const PENDING: &str = "pending";
const FAILED: &str = "failed";

#[derive(Serialize, Deserialize)]
pub struct SelfTest {
    /// Without an extension.
    path: PathBuf,
    source: String,
    rustc: OsString,
    arguments: Vec<OsString>,
    library: PathBuf,
}

impl SelfTest {
    /// `check` is the pool's part of the test. An error if these very sources have failed before.
    pub(super) fn new(
        settings: &Settings,
        invocation: &Invocation,
        check: &str,
        sources: &Replacements,
    ) -> Result<Self> {
        let name = format!(
            "{}-{}",
            invocation.unit(),
            fingerprint((sources, &settings.support.folder))
        );
        let path = folder(&settings.build_dir).join(name);
        if let Ok(said) = fs::read_to_string(path.with_extension(FAILED)) {
            // The compiler's first error, or else the message of a panic, which follows its place.
            let error = said.lines().find(|line| line.starts_with("error"));
            let mut panic = said
                .lines()
                .skip_while(|line| !line.contains("panicked at"));
            bail!(
                "its hooks failed their self-test: {}; see {}",
                error.or(panic.nth(1)).unwrap_or("it gave no reason"),
                path.with_extension(FAILED).display()
            );
        }

        let mut arguments: Vec<OsString> = vec![
            "--edition=2024".into(),
            "--crate-name=self_test".into(),
            "--cap-lints=allow".into(),
        ];
        arguments.extend(invocation.arguments_for_dependent());
        // Cargo then asks libraries for bitcode alone.
        if invocation
            .values("-C")
            .any(|option| option == "linker-plugin-lto")
        {
            arguments.push("-Clto=thin".into());
        }
        let (support, library) = (&settings.support, invocation.rlib());
        // Under `-Zembed-metadata=no` the rlib has only the code.
        let has_metadata = invocation
            .values("--emit")
            .any(|it| it.contains("metadata"));
        let metadata = has_metadata.then(|| library.with_extension("rmeta"));
        for file in [&library].into_iter().chain(&metadata) {
            let name = format!("{}=", invocation.crate_name);
            arguments.extend(["--extern".into(), joined(&name, file)]);
        }
        arguments.extend(
            support
                .recorder_arguments()
                .into_iter()
                .chain(support.search_arguments())
                .chain(support.link_arguments()),
        );
        arguments.extend(
            settings
                .barrier()
                .iter()
                .flat_map(|barrier| barrier.arguments(false)),
        );
        let rustc = invocation.program.last().cloned().unwrap_or_default();
        Ok(Self {
            path,
            source: format!("{MAIN}\nmod pool {{\n{check}}}\n"),
            rustc,
            arguments,
            library,
        })
    }

    pub(super) fn schedule(&self) -> Result<()> {
        fs_err::create_dir_all(self.path.parent().unwrap_or(&self.path))?;
        Ok(fs_err::write(
            self.path.with_extension(PENDING),
            serde_json::to_vec(self)?,
        )?)
    }

    /// What went wrong, if anything. A program for another machine that cannot be started here
    /// proves nothing, and its hooks stay.
    fn failure(&self, runner: &[OsString]) -> Result<Option<Vec<u8>>> {
        let scratch = tempfile::tempdir_in(self.path.parent().unwrap_or(&self.path))?;
        let (source, program) = (
            scratch.path().join("main.rs"),
            scratch.path().join("self-test"),
        );
        fs_err::write(&source, &self.source)?;
        let built = Command::new(&self.rustc)
            .args(&self.arguments)
            .arg(source)
            .arg("-o")
            .arg(&program)
            .output()?;
        if !built.status.success() {
            return Ok(Some(built.stderr));
        }
        let words = [runner, &[program.into()]].concat();
        let ran = Command::new(&words[0])
            .args(&words[1..])
            .env(crate::run::dir_variable(), "")
            .env("LLVM_PROFILE_FILE", scratch.path().join("coverage"))
            .output();
        Ok(ran
            .ok()
            .filter(|ran| !ran.status.success())
            .map(|ran| ran.stderr))
    }
}

fn folder(build_dir: &Path) -> PathBuf {
    build_dir.join("self-tests")
}

/// Runs the scheduled tests. If one fails, cargo must run again.
pub fn all_pass(build_dir: &Path, runner: &[OsString]) -> Result<bool> {
    let mut all_pass = true;
    let files = fs::read_dir(folder(build_dir))
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    for file in files.filter(|file| file.extension() == Some(PENDING.as_ref())) {
        // Another run in this project may be working through the same list.
        let Some(test) = read(&file).filter(|test| test.library.exists()) else {
            continue;
        };
        if let Some(messages) = test.failure(runner)? {
            fs_err::write(test.path.with_extension(FAILED), messages)?;
            // Cargo rebuilds a crate whose output is missing.
            _ = fs::remove_file(&test.library);
            all_pass = false;
        }
        _ = fs::remove_file(file);
    }
    Ok(all_pass)
}

fn read(file: &Path) -> Option<SelfTest> {
    serde_json::from_slice(&fs::read(file).ok()?).ok()
}
