//! A workspace, and where its runs are kept.

use std::path::PathBuf;

use super::Build;

#[derive(Clone)]
pub struct Project {
    pub workspace: PathBuf,
    /// `target/ccprof`, which other workspaces may share.
    pub own_dir: PathBuf,
}

impl Build<'_> {
    pub fn project(&self) -> Project {
        Project {
            workspace: self.config.metadata.workspace_root.clone().into(),
            own_dir: self.config.own_dir.clone(),
        }
    }
}
