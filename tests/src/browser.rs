//! Playwright scripts from `tests/browser`, run against the `chromium` on `PATH`.

use std::fs::{self, File};
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::{Run, is_installed, root};

/// Chromium, Node, and the packages of `.ci/js`.
pub struct Browser {
    tooling: PathBuf,
}

impl Browser {
    /// Installs the packages if need be. Without Chromium or Node, the test is skipped, or fails in CI.
    pub fn find() -> Option<Self> {
        if !["chromium", "node", "npm"].into_iter().all(is_installed) {
            return None;
        }
        let tooling = root().join(".ci/js");
        install_packages(&tooling);
        Some(Self { tooling })
    }

    /// The folder of an npm package, such as `speedscope`.
    pub fn package(&self, name: &str) -> PathBuf {
        self.tooling.join("node_modules").join(name)
    }

    /// Calls the default export of `tests/browser/SCRIPT` with a page and `input`, and gives what it returns.
    ///
    /// Fails the test if it throws, or if a page logs an error or asks the network for anything.
    #[track_caller]
    pub fn run(&self, script: &str, input: &Value) -> Value {
        let mut stdin = tempfile::tempfile().unwrap();
        stdin.write_all(input.to_string().as_bytes()).unwrap();
        stdin.rewind().unwrap();
        let finished = Command::new("node")
            .arg(self.tooling.join("drive.js"))
            .arg(root().join("tests/browser").join(script))
            .stdin(stdin)
            .succeed();
        serde_json::from_str(&finished.stdout).unwrap()
    }
}

/// Runs `npm ci`, unless it has been run for this lock file.
fn install_packages(tooling: &Path) {
    let one_at_a_time = File::open(tooling).unwrap();
    one_at_a_time.lock().unwrap();
    let wanted = fs::read(tooling.join("package-lock.json")).unwrap();
    let installed = tooling.join("node_modules/.installed-lock.json");
    if fs::read(&installed).ok().as_ref() != Some(&wanted) {
        Command::new("npm")
            .args(["ci", "--ignore-scripts", "--no-audit", "--no-fund"])
            .current_dir(tooling)
            .succeed();
        fs::write(installed, wanted).unwrap();
    }
}
