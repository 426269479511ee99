//! What a profile says of the build that it came from.

use std::path::Path;
use std::process::{Command, Stdio};

use super::Modes;
use super::auto_plan::AutoPlan;
use super::config::Config;
use crate::instrument::auto::Level;
use crate::profile::Build;

pub fn of(config: &Config, modes: &Modes, plan: &AutoPlan) -> Build {
    // Only a member of the workspace has a folder.
    let selections = plan.selections.values();
    let (members, dependencies): (Vec<_>, Vec<_>) = selections.partition(|it| it.folder.is_some());
    let has_level = |level| members.iter().any(|selection| selection.level == level);
    let automatic = [(Level::All, "auto=all"), (Level::Default, "auto")]
        .into_iter()
        .find_map(|(level, name)| has_level(level).then_some(name));
    let version = config.rustc_version.lines().next().unwrap_or_default();
    Build {
        commit: commit(config.metadata.workspace_root.as_std_path()),
        keep_args: modes.keep_args,
        toolchain: format!("{version} for {}", config.target),
        modes: automatic
            .into_iter()
            .chain((!dependencies.is_empty()).then_some("auto-deps"))
            .chain(modes.names())
            .map(str::to_owned)
            .collect(),
    }
}

/// `None` without git, or outside a repository that has a commit.
fn commit(workspace: &Path) -> Option<String> {
    let status = Command::new("git")
        .args([
            "--no-optional-locks",
            "status",
            "--porcelain=v2",
            "--branch",
        ])
        .args(["--no-ahead-behind", "--untracked-files=no"])
        .current_dir(workspace)
        .stdin(Stdio::null())
        .output()
        .ok()?;
    let text = String::from_utf8_lossy(&status.stdout);
    let id = text
        .lines()
        .find_map(|line| line.strip_prefix("# branch.oid "))?;
    let is_changed = text.lines().any(|line| !line.starts_with('#'));
    (id != "(initial)").then(|| format!("{id}{}", if is_changed { "-dirty" } else { "" }))
}
