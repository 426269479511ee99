//! One run of rustc, whose messages are held back for as long as another could take its place.

use std::io::{BufRead, BufReader, ErrorKind, Write, stderr};
use std::iter::successors;
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};

use anyhow::{Context, Result};
use serde::Deserialize;

use super::inclusions::Inclusions;

/// The wrapper's own line raises this lint, which no level may turn into an error.
pub const OWN_LINT: &str = "macro_use_extern_crate";

const LINKING_FAILED: &str = "linking with `";

/// A line of rustc's JSON output.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    /// What kind of file has just been written.
    emit: String,
    level: String,
    message: String,
    code: Option<Code>,
    spans: Vec<Span>,
    children: Vec<Message>,
}

#[derive(Deserialize)]
struct Span {
    file_name: PathBuf,
    line_start: usize,
    is_primary: bool,
    expansion: Option<Box<Expansion>>,
}

/// The call of the macro that a span is in.
#[derive(Deserialize)]
struct Expansion {
    span: Span,
}

impl Message {
    /// One line. rustc's own says only that linking failed, and leaves the linker's words to a note.
    fn reason(&self) -> String {
        let headline = self.message.lines().next().unwrap_or_default();
        // The first note is the linker's command.
        let notes = self.children.iter().filter(|child| child.level == "note");
        let said = notes
            .filter(|note| !note.message.contains("\"-o\""))
            .flat_map(|note| note.message.lines());
        let is_cause = |line: &&str| {
            [
                "error",
                "undefined reference",
                "multiple definition",
                "cannot find",
            ]
            .iter()
            .any(|sign| line.contains(sign))
        };
        let cause = said.clone().find(is_cause).or(said.last());
        match cause.filter(|_| headline.starts_with(LINKING_FAILED)) {
            Some(cause) => format!("{headline}: {}", cause.trim()),
            None => headline.to_owned(),
        }
    }

    /// Where it points, and each macro call on the way there.
    fn places(&self) -> impl Iterator<Item = (PathBuf, usize)> {
        let primary = self.spans.iter().filter(|span| span.is_primary);
        primary
            .flat_map(|span| successors(Some(span), |span| Some(&span.expansion.as_ref()?.span)))
            .map(|span| (span.file_name.clone(), span.line_start))
    }
}

#[derive(Deserialize)]
struct Code {
    code: String,
}

/// Which of an attempt's messages cargo sees, and when.
#[derive(Clone, Copy, PartialEq)]
pub enum Handling {
    /// All, once the crate's metadata is written, so that cargo can start on its dependents.
    ReleaseAtMetadata,
    /// The same, but for warnings on the source.
    ReleaseWithoutWarnings,
    /// All, when the attempt is reported.
    Hold,
    /// The same, but for word of the files written.
    Check,
}

pub struct Attempt {
    pub status: ExitStatus,
    pub errors: Vec<String>,
    /// Files and lines.
    pub error_places: Vec<(PathBuf, usize)>,
    /// Rewritten files that the crate has read as data.
    pub included: Vec<PathBuf>,
    pub has_denied_lint: bool,
    pub has_withheld_warnings: bool,
    /// Whether one of those is of a lint that a mere check does not reach.
    pub has_late_lint: bool,
    /// What cargo has not been told yet.
    held: Vec<u8>,
    /// Set once cargo has been told of the metadata, and may have started on dependent crates.
    is_final: bool,
}

impl Attempt {
    pub fn run(rustc: Command, handling: Handling) -> Result<Self> {
        Self::watching(rustc, handling, None)
    }

    /// The same, but an attempt that has included a rewritten file can be retried though it succeeds.
    pub fn watching(
        mut rustc: Command,
        handling: Handling,
        mut inclusions: Option<Inclusions>,
    ) -> Result<Self> {
        let mut included = || inclusions.as_mut().map_or_else(Vec::new, Inclusions::found);
        let mut child = rustc
            .stderr(Stdio::piped())
            .spawn()
            .with_context(|| format!("could not start {}", rustc.get_program().display()))?;
        let mut attempt = Self {
            status: ExitStatus::default(),
            errors: Vec::new(),
            error_places: Vec::new(),
            included: Vec::new(),
            has_denied_lint: false,
            has_withheld_warnings: false,
            has_late_lint: false,
            held: Vec::new(),
            is_final: false,
        };
        for line in BufReader::new(child.stderr.take().expect("it was piped")).split(b'\n') {
            let has_metadata = attempt.hear(line?, handling);
            attempt.is_final |= has_metadata && included().is_empty();
            if attempt.is_final {
                let told = stderr().write_all(&std::mem::take(&mut attempt.held));
                told.inspect_err(|_| _ = child.kill())?;
            }
        }
        attempt.status = child.wait()?;
        attempt.included = included();
        Ok(attempt)
    }

    /// Says whether this message is one at which cargo may start on the crate's dependents.
    fn hear(&mut self, line: Vec<u8>, handling: Handling) -> bool {
        let message: Message = serde_json::from_slice(&line).unwrap_or_default();
        let code = message.code.as_ref().map_or("", |code| &code.code);
        if code == OWN_LINT || handling == Handling::Check && !message.emit.is_empty() {
            return false;
        }
        let is_source_warning = message.level == "warning" && !message.spans.is_empty();
        if is_source_warning && handling == Handling::ReleaseWithoutWarnings {
            self.has_withheld_warnings = true;
            self.has_late_lint |= ["arithmetic_overflow", "unconditional_panic"].contains(&code);
            return false;
        }
        self.held.extend(line);
        self.held.push(b'\n');
        if message.level == "error" {
            // Other errors have no code, or one such as E0308.
            self.has_denied_lint |= code.starts_with(char::is_lowercase);
            self.error_places.extend(message.places());
            self.errors.push(message.reason());
        }
        handling != Handling::Hold && message.emit == "metadata" && self.errors.is_empty()
    }

    pub fn first_error(&self) -> &str {
        self.errors.first().map_or("rustc failed", String::as_str)
    }

    pub fn has_error(&self, text: &str) -> bool {
        self.can_be_retried() && self.errors.iter().any(|error| error.contains(text))
    }

    pub fn failed_to_link(&self) -> bool {
        self.has_error(LINKING_FAILED)
    }

    /// Makes this the crate's last attempt, though it may have failed.
    pub fn without_retry(self) -> Self {
        Self {
            is_final: true,
            ..self
        }
    }

    /// Whether rustc rejected the crate or built it from the wrong text, and cargo has heard nothing of it.
    pub fn can_be_retried(&self) -> bool {
        let is_spoilt = |code| code != 0 || !self.included.is_empty();
        self.status.code().is_some_and(is_spoilt) && !self.is_final
    }

    /// Lets this be the attempt that cargo sees.
    pub fn report(self) -> Result<ExitStatus> {
        stderr().write_all(&self.held)?;
        Ok(self.status)
    }
}

/// Whether cargo has gone. Any further attempt could then overwrite the files of its next run.
pub fn is_abandoned(error: &anyhow::Error) -> bool {
    let cause = error.downcast_ref::<std::io::Error>();
    cause.is_some_and(|cause| cause.kind() == ErrorKind::BrokenPipe)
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
