//! How cargo would start the program.
//!
//! The tool stands in as cargo's runner, and only tells the driver what it was given. So cargo
//! chooses the target and the environment, and the driver can start the program as often as asked.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use serde::{Deserialize, Serialize};

/// The hidden command that cargo runs in the program's place.
pub const COMMAND: &str = "launch";
const PREFIX: &str = "ccprof-launch ";

#[derive(Serialize, Deserialize)]
pub struct Launch {
    /// The program and its arguments.
    pub words: Vec<OsString>,
    runner: Vec<OsString>,
    environment: Vec<(OsString, OsString)>,
    working_directory: OsString,
}

/// What ccprof has taken the place of, for cargo's sake, and gives back to the program.
#[derive(Serialize, Deserialize)]
pub(super) struct Surroundings {
    /// The user's value, if any, of each variable that ccprof set.
    variables: Vec<(OsString, Option<OsString>)>,
    pub runner: Vec<OsString>,
}

impl Surroundings {
    pub fn under(cargo: &Command, runner: &[OsString]) -> Self {
        let users = |(name, _): (&OsStr, _)| (name.to_owned(), env::var_os(name));
        Self {
            variables: cargo.get_envs().map(users).collect(),
            runner: runner.to_vec(),
        }
    }
}

/// Describes this process, as a line on stdout.
pub fn describe(words: Vec<OsString>) -> Result<()> {
    println!("{PREFIX}{}", serde_json::to_string(&Launch::here(words)?)?);
    Ok(())
}

impl Launch {
    /// With the environment and the working directory of this process.
    pub(super) fn here(words: Vec<OsString>) -> Result<Self> {
        Ok(Self {
            words,
            runner: Vec::new(),
            environment: env::vars_os().collect(),
            working_directory: env::current_dir()?.into(),
        })
    }

    pub(super) fn parse(line: &[u8]) -> Option<Self> {
        serde_json::from_slice(line.strip_prefix(PREFIX.as_bytes())?).ok()
    }

    pub(super) fn restored(mut self, surroundings: &Surroundings) -> Self {
        for (name, users) in &surroundings.variables {
            self.environment.retain(|(set, _)| set != name);
            self.environment
                .extend(users.clone().map(|value| (name.clone(), value)));
        }
        self.runner = surroundings.runner.clone();
        self
    }

    /// A command that records into a folder.
    pub fn recording(&self, recordings: &Path) -> Command {
        let mut words = self.runner.iter().chain(&self.words);
        let mut command = Command::new(words.next().cloned().unwrap_or_default());
        command
            .args(words)
            .env_clear()
            .envs(self.environment.iter().cloned())
            .env(super::dir_variable(), recordings)
            .current_dir(PathBuf::from(&self.working_directory));
        command
    }
}
