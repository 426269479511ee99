//! What the driver tells the wrapper, through cargo's environment.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::support::Support;
use super::{fingerprint, pools};

const VARIABLE: &str = "CCPROF_WRAPPER";

#[derive(Serialize, Deserialize)]
pub struct Settings {
    /// For build scripts, macros and their dependencies. Cargo gives them the user's rustflags only
    /// if it has no `--target`, and ccprof always gives it one.
    pub host_rustflags: Vec<String>,
    /// Cargo's target directory.
    pub build_dir: PathBuf,
    pub support: Support,
    pub tool: PathBuf,
    pub wall: bool,
    /// The user's own rustc wrapper.
    pub inner_wrapper: Option<PathBuf>,
}

impl Settings {
    pub fn from_environment() -> Result<Option<Self>> {
        let parse = |text: String| {
            serde_json::from_str(&text)
                .with_context(|| format!("{VARIABLE} is for ccprof's own use; unset it"))
        };
        env::var(VARIABLE).ok().map(parse).transpose()
    }

    /// The variables that make cargo build through the wrapper.
    pub fn environment(&self) -> Result<Vec<(String, String)>> {
        let own = [
            ("RUSTC_WRAPPER", self.tool.display().to_string()),
            (VARIABLE, serde_json::to_string(self)?),
        ];
        Ok(own
            .into_iter()
            .chain(self.rebuild_triggers(true))
            .map(|(name, value)| (name.to_owned(), value))
            .collect())
    }

    /// `command` is rustc and its arguments.
    pub(super) fn through_users_wrapper(&self, command: &[OsString]) -> Command {
        let wrapper = self.inner_wrapper.iter().map(|path| path.as_os_str());
        let mut words = wrapper.chain(command.iter().map(OsString::as_os_str));
        let mut command = Command::new(words.next().unwrap_or_default());
        command.args(words);
        command
    }

    /// Variables that go into a crate's dep-info, since cargo cannot see what the wrapper adds.
    pub(super) fn rebuild_triggers(&self, is_linked: bool) -> Vec<(&'static str, String)> {
        let mut triggers = vec![(
            "CCPROF_CRATES",
            fingerprint((&self.support.folder, pools::POOLS)),
        )];
        if is_linked {
            triggers.push(("CCPROF_PROGRAMS", fingerprint((self.wall, &self.tool))));
        }
        triggers
    }
}
