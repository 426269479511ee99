//! One run of rustc, whose messages are held back for as long as another could take its place.

use std::io::{BufRead, BufReader, Write, stderr};
use std::process::{Command, ExitStatus, Stdio};

use anyhow::{Context, Result};
use serde::Deserialize;

/// The wrapper's own line raises this lint, which no level may turn into an error.
pub const OWN_LINT: &str = "macro_use_extern_crate";

/// A line of rustc's JSON output.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    /// What kind of file has just been written.
    emit: String,
    level: String,
    message: String,
    code: Option<Code>,
}

#[derive(Deserialize)]
struct Code {
    code: String,
}

/// When cargo sees an attempt's messages.
#[derive(PartialEq)]
pub enum Release {
    /// Once the crate's metadata is written, so that cargo can start on its dependents.
    AtMetadata,
    WhenReported,
}

pub struct Attempt {
    pub status: ExitStatus,
    pub errors: Vec<String>,
    pub has_denied_lint: bool,
    /// `None` once cargo has been told of the metadata, and may have started on dependent crates.
    held: Option<Vec<u8>>,
}

impl Attempt {
    pub fn run(mut rustc: Command, release: Release) -> Result<Self> {
        let mut child = rustc
            .stderr(Stdio::piped())
            .spawn()
            .with_context(|| format!("could not start {}", rustc.get_program().display()))?;
        let (mut errors, mut held, mut is_released) = (Vec::new(), Vec::new(), false);
        let mut has_denied_lint = false;
        for line in BufReader::new(child.stderr.take().expect("it was piped")).split(b'\n') {
            let line = line?;
            let message: Message = serde_json::from_slice(&line).unwrap_or_default();
            let code = message.code.map(|code| code.code).unwrap_or_default();
            if code == OWN_LINT {
                continue;
            }
            held.extend(line);
            held.push(b'\n');
            if message.level == "error" {
                errors.push(message.message);
                // Other errors have no code, or one such as E0308.
                has_denied_lint |= code.starts_with(char::is_lowercase);
            }
            is_released |=
                release == Release::AtMetadata && message.emit == "metadata" && errors.is_empty();
            if is_released {
                stderr().write_all(&std::mem::take(&mut held))?;
            }
        }
        Ok(Self {
            status: child.wait()?,
            errors,
            has_denied_lint,
            held: (!is_released).then_some(held),
        })
    }

    /// Whether rustc rejected the crate, and cargo has heard nothing of it.
    pub fn can_be_retried(&self) -> bool {
        self.status.code().is_some_and(|code| code != 0) && self.held.is_some()
    }

    /// Lets this be the attempt that cargo sees.
    pub fn report(self) -> Result<ExitStatus> {
        stderr().write_all(&self.held.unwrap_or_default())?;
        Ok(self.status)
    }
}

/// Has cargo show a warning, now and whenever it finds the crate fresh.
pub fn warn(text: &str) {
    let rendered = format!("warning: {text}\n");
    let message = serde_json::json!({
        "$message_type": "diagnostic", "level": "warning", "message": text, "rendered": rendered,
        "code": null, "spans": [], "children": [],
    });
    eprintln!("{message}");
}
