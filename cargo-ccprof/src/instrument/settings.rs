//! What the driver tells the wrapper, through cargo's environment.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::auto::{Pattern, Selection};
use super::barrier::Barrier;
use super::probes::Probes;
use super::support::Support;
use super::{fingerprint, hooks};
use crate::profile::Build;

const VARIABLE: &str = "CCPROF_WRAPPER";
/// These change when every crate, or every program, must be built again.
const CRATES_VARIABLE: &str = "CCPROF_CRATES";
const PROGRAMS_VARIABLE: &str = "CCPROF_PROGRAMS";

/// Holds a package's [`Selection`], so that a change of that rebuilds the one package.
fn selection_variable(package: &str) -> String {
    format!("CCPROF_AUTO_{}", package.replace('-', "_"))
}

#[derive(Hash, Serialize, Deserialize)]
pub enum HeapMode {
    Off,
    Heap,
    Ldv(Barrier),
}

#[derive(Serialize, Deserialize)]
pub struct Settings {
    /// For build scripts, macros and their dependencies. Cargo gives them the user's rustflags only
    /// if it has no `--target`, and ccprof always gives it one.
    pub host_rustflags: Vec<String>,
    /// Cargo's target directory.
    pub build_dir: PathBuf,
    pub support: Support,
    /// What `rustc --print cfg` says of the target.
    pub target_cfgs: Vec<String>,
    pub tool: PathBuf,
    pub build: Build,
    pub wall: bool,
    pub heap: HeapMode,
    /// Under `--values`.
    pub probes: Option<Probes>,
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

    /// The variables that make cargo build through the wrapper. `selections` are by package.
    pub fn environment(
        &self,
        selections: &BTreeMap<String, Selection>,
    ) -> Result<Vec<(String, String)>> {
        let own = [
            ("RUSTC_WRAPPER", self.tool.display().to_string()),
            (VARIABLE, serde_json::to_string(self)?),
            (
                CRATES_VARIABLE,
                fingerprint((
                    &self.support.folder,
                    self.barrier(),
                    &self.probes,
                    hooks::HOOKED,
                )),
            ),
            (
                PROGRAMS_VARIABLE,
                // A commit alone rebuilds nothing, so a program names the one at which it was linked.
                fingerprint((
                    &self.build.modes,
                    self.build.keep_args,
                    &self.heap,
                    &self.tool,
                )),
            ),
        ];
        let mut variables = Vec::from(own.map(|(name, value)| (name.to_owned(), value)));
        // Another build of the tool may rewrite sources differently.
        let rewriter = fingerprint(fs_err::metadata(&self.tool)?.modified()?);
        for (package, selection) in selections {
            variables.push((
                selection_variable(package),
                serde_json::to_string(&(selection, &rewriter))?,
            ));
        }
        Ok(variables)
    }

    /// A folder's path from cargo's target directory, however cargo has spelt it.
    pub fn within_build(&self, folder: &Path) -> Option<PathBuf> {
        let (folder, build_dir) = (
            folder.canonicalize().ok()?,
            self.build_dir.canonicalize().ok()?,
        );
        Some(folder.strip_prefix(build_dir).ok()?.to_owned())
    }

    pub fn barrier(&self) -> Option<&Barrier> {
        match &self.heap {
            HeapMode::Ldv(barrier) => Some(barrier),
            _ => None,
        }
    }

    /// Whether crates may call the recorder, even those that are compiled as they are.
    pub(super) fn has_passes(&self) -> bool {
        self.barrier().is_some() || self.has_probes()
    }

    pub(super) fn has_probes(&self) -> bool {
        self.probes.as_ref().is_some_and(Probes::are_working)
    }

    /// What the compiler's passes need, for the crate that is being compiled.
    pub(super) fn pass_arguments(&self, is_optimised: bool) -> Vec<OsString> {
        let package = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default());
        let barrier = self.barrier().map(|it| it.arguments(is_optimised));
        let probes = (self.probes.as_ref()).map(|it| it.arguments(&package, is_optimised));
        barrier.into_iter().chain(probes).flatten().collect()
    }

    /// On the modes that do not work with this toolchain, for the terminal and the report.
    pub fn warnings(&self) -> Vec<String> {
        let barrier = self.barrier().and_then(Barrier::warning);
        let probes = self.probes.as_ref().and_then(Probes::warning);
        barrier.into_iter().chain(probes).collect()
    }

    /// What `--auto` is to do with the package that is being compiled.
    pub(super) fn selection(&self) -> Result<Option<Selection>> {
        let Ok(text) = env::var(selection_variable(&package())) else {
            return Ok(None);
        };
        let (selection, _): (Selection, String) = serde_json::from_str(&text)?;
        let folder = env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from);
        Ok((selection.folder.is_none() || selection.folder == folder).then_some(selection))
    }

    /// Lets the driver know that a pattern is of use.
    pub(super) fn note_match(&self, pattern: &Pattern) -> Result<()> {
        fs_err::create_dir_all(self.build_dir.join("matched"))?;
        Ok(fs_err::write(self.match_file(pattern), "")?)
    }

    /// Whether a pattern has matched a function in any crate built so far.
    pub fn has_matched(&self, pattern: &Pattern) -> bool {
        self.match_file(pattern).exists()
    }

    fn match_file(&self, pattern: &Pattern) -> PathBuf {
        self.build_dir
            .join("matched")
            .join(fingerprint(&pattern.text))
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
    pub(super) fn rebuild_triggers(is_linked: bool) -> Vec<String> {
        let mut triggers = vec![CRATES_VARIABLE.to_owned(), selection_variable(&package())];
        triggers.extend(is_linked.then(|| PROGRAMS_VARIABLE.to_owned()));
        triggers
    }
}

fn package() -> String {
    env::var("CARGO_PKG_NAME").unwrap_or_default()
}
