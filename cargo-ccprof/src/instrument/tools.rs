//! Running the compiler and the programs around it.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

pub(super) fn joined(prefix: &str, path: &Path) -> OsString {
    OsString::from_iter([prefix.as_ref(), path.as_os_str()])
}

/// An error is what the tool said.
pub(super) fn compile(tool: Command) -> Result<()> {
    output_of(tool).map(drop)
}

pub(super) fn output_of(mut tool: Command) -> Result<String> {
    let output = tool
        .output()
        .with_context(|| format!("could not start {}", tool.get_program().display()))?;
    ensure!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr).trim_end()
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Of what a tool said.
pub(super) fn first_line(error: &anyhow::Error) -> String {
    let text = error.root_cause().to_string();
    text.lines().next().unwrap_or_default().to_owned()
}
