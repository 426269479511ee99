//! Builds the tool, and each workload for each profiler.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{fs, process::Command};

use anyhow::{Context, Result};
use serde_json::Value;

use crate::{ghc, process};

pub const WORKSPACE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// A way to build a workload.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Build {
    /// `cargo build --release`, with the feature that applies a peer.
    Cargo { feature: Option<&'static str> },
    /// `cargo ccprof build`.
    Ccprof { mode: Option<&'static str> },
    /// The Haskell program, which stands in for the workload `loops`.
    Ghc { profiling: bool },
}

impl Build {
    pub fn cargo_with(feature: &'static str) -> Build {
        let feature = Some(feature);
        Build::Cargo { feature }
    }

    pub fn ccprof_with(mode: &'static str) -> Build {
        Build::Ccprof { mode: Some(mode) }
    }
}

/// Builds each program once, and keeps a copy, as the next build reuses its path.
pub struct Builder {
    folder: PathBuf,
    tool: PathBuf,
    programs: HashMap<(&'static str, Build), PathBuf>,
}

impl Builder {
    /// Builds the tool. The copies go in `folder`.
    pub fn new(folder: PathBuf) -> Result<Builder> {
        let checkout = Path::new(WORKSPACE).join("../..");
        let tool = folder.join("cargo-ccprof");
        let built = cargo_build(&checkout, &["--package", "cargo-ccprof"])?;
        copy(&built, &tool)?;
        let programs = HashMap::new();
        Ok(Builder {
            folder,
            tool,
            programs,
        })
    }

    /// `cargo ccprof`: this checkout's, whatever else is installed.
    pub fn cargo_ccprof(&self) -> Command {
        let mut command = Command::new(&self.tool);
        command.arg("ccprof");
        command
    }

    /// The path of a binary of the `workloads` package.
    pub fn program(&mut self, workload: &'static str, build: Build) -> Result<PathBuf> {
        if let Some(program) = self.programs.get(&(workload, build)) {
            return Ok(program.clone());
        }
        let workspace = Path::new(WORKSPACE);
        let mut options = vec!["--package", "workloads", "--bin", workload];
        let (built, suffix) = match build {
            Build::Cargo { feature } => {
                options.extend(feature.iter().flat_map(|feature| ["--features", feature]));
                let built = cargo_build(workspace, &options)?;
                (built, feature.unwrap_or("plain").to_owned())
            }
            Build::Ccprof { mode } => {
                let mut command = self.cargo_ccprof();
                command.arg("build").args(options).args(mode);
                let built = process::run_aloud(command.current_dir(workspace))?;
                (built.trim().into(), format!("ccprof{}", mode.unwrap_or("")))
            }
            Build::Ghc { profiling } => {
                let suffix = if profiling { "ghc-prof" } else { "ghc" };
                let (sources, objects) = (workspace.join("haskell"), self.folder.join(suffix));
                (ghc::build(&sources, &objects, profiling)?, suffix.into())
            }
        };
        let program = self.folder.join(format!("{workload}-{suffix}"));
        copy(&built, &program)?;
        self.programs.insert((workload, build), program.clone());
        Ok(program)
    }
}

/// Returns the binary that it built.
fn cargo_build(workspace: &Path, options: &[&str]) -> Result<PathBuf> {
    let mut command = Command::new(env!("CARGO"));
    command.current_dir(workspace);
    command.args(["build", "--release"]).args(options);
    command.arg("--message-format=json-render-diagnostics");
    let executable = |line| {
        let message: Value = serde_json::from_str(line).ok()?;
        Some(message["executable"].as_str()?.into())
    };
    let messages = process::run_aloud(&mut command)?;
    let found = messages.lines().rev().find_map(executable);
    found.with_context(|| format!("{command:?} built no binary"))
}

/// Leaves an equal file alone: a tool with a new time stamp may rebuild all that it built.
fn copy(from: &Path, to: &Path) -> Result<()> {
    let failure = || format!("cannot copy {} to {}", from.display(), to.display());
    let content = fs::read(from).with_context(failure)?;
    if fs::read(to).ok() != Some(content) {
        fs::copy(from, to).with_context(failure)?;
    }
    Ok(())
}
