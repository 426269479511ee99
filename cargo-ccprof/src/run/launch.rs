//! How cargo would start the program.
//!
//! The tool stands in as cargo's runner, and only tells the driver what it was given. So cargo
//! chooses the target and the environment, and the driver can start the program as often as asked.

use std::collections::HashMap;
use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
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

/// Describes this process, as a line on stdout.
pub fn describe(words: Vec<OsString>) -> Result<()> {
    let working_directory = env::current_dir()?.into();
    let launch = Launch {
        words,
        runner: Vec::new(),
        environment: env::vars_os().collect(),
        working_directory,
    };
    println!("{PREFIX}{}", serde_json::to_string(&launch)?);
    Ok(())
}

impl Launch {
    pub(super) fn parse(line: &[u8]) -> Option<Self> {
        serde_json::from_slice(line.strip_prefix(PREFIX.as_bytes())?).ok()
    }

    /// Gives back the user's runner, and their values of the variables that ccprof set for cargo.
    pub(super) fn restored(mut self, overridden: &[OsString], runner: &[OsString]) -> Self {
        let users: HashMap<OsString, OsString> = env::vars_os().collect();
        self.environment
            .retain(|(name, _)| !overridden.contains(name));
        self.environment.extend(
            overridden
                .iter()
                .filter_map(|name| Some((name.clone(), users.get(name)?.clone()))),
        );
        self.runner = runner.to_vec();
        self
    }

    pub(super) fn command(&self) -> Command {
        let mut words = self.runner.iter().chain(&self.words);
        let mut command = Command::new(words.next().cloned().unwrap_or_default());
        command
            .args(words)
            .env_clear()
            .envs(self.environment.iter().cloned())
            .current_dir(PathBuf::from(&self.working_directory));
        command
    }
}
