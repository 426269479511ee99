//! What the end-to-end tests share. They drive the real `cargo-ccprof` over copies of the crates in
//! `fixtures/`, and read its JSON export.

mod browser;
mod dhat;
mod export;
mod page;
mod project;

pub use browser::Browser;
pub use dhat::Dhat;
pub use export::{Export, Row};
pub use page::{CodeBlock, Page};
pub use project::{Profiled, Project, built_program, cargo, ccprof, file_times, root, shell, tool};

use std::process::{Command, Output, Stdio};

/// A finished command.
pub struct Finished {
    /// How it ended.
    pub status: std::process::ExitStatus,
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
}

impl From<Output> for Finished {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            status: output.status,
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

/// Runs a command to its end.
pub trait Run {
    /// Whatever its status.
    fn finish(&mut self) -> Finished;
    /// Fails the test unless it succeeds.
    fn succeed(&mut self) -> Finished;
    /// Fails the test unless it fails and its stderr has `message`.
    fn fail_with(&mut self, message: &str) -> Finished;
}

impl Run for Command {
    #[track_caller]
    fn finish(&mut self) -> Finished {
        self.output()
            .unwrap_or_else(|error| panic!("could not start {self:?}: {error}"))
            .into()
    }

    #[track_caller]
    fn succeed(&mut self) -> Finished {
        let finished = self.finish();
        assert!(
            finished.status.success(),
            "{self:?}: {}\n{}\n{}",
            finished.status,
            finished.stdout,
            finished.stderr
        );
        finished
    }

    #[track_caller]
    fn fail_with(&mut self, message: &str) -> Finished {
        let finished = self.finish();
        assert!(
            !finished.status.success() && finished.stderr.contains(message),
            "{self:?}: {}\n{}",
            finished.status,
            finished.stderr
        );
        finished
    }
}

/// The target triple of this machine.
pub fn host() -> String {
    Command::new("rustc")
        .arg("--print=host-tuple")
        .succeed()
        .stdout
        .trim()
        .to_owned()
}

/// Whether a program is installed. If not, the test says that it is skipped, or fails in CI.
pub fn is_installed(program: &str) -> bool {
    let is_installed = Command::new(program)
        .arg("--version")
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .status()
        .is_ok();
    if !is_installed {
        assert!(
            std::env::var_os("CI").is_none(),
            "{program} is not installed"
        );
        // Not `eprintln!`, which the test harness would hide.
        _ = std::io::Write::write_all(
            &mut std::io::stderr(),
            format!("SKIPPED: {program} is not installed\n").as_bytes(),
        );
    }
    is_installed
}
