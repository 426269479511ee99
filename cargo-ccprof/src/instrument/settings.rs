//! What the driver tells the wrapper, through cargo's environment.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::support::Support;
use super::{fingerprint, pools};

const VARIABLE: &str = "CCPROF_WRAPPER";

#[derive(Serialize, Deserialize)]
pub struct Settings {
    /// Crates for any other target are build scripts, macros and their dependencies.
    pub target: String,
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
