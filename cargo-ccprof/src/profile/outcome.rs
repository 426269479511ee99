//! How a run ended and what it failed to record, for code that must decide on that. People get the
//! same facts in sentences, from [`Run::ending`](super::Run::ending) and the notes.

use std::fmt;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Status(i32),
    /// By its name, since numbers differ between systems.
    Signal(String),
    /// ccprof stopped it at the end of a window.
    Stopped,
    Running,
    #[serde(other)]
    Unknown,
}

/// A reason why figures may be lower than the truth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Loss {
    /// Costs are in `MAIN;OVERFLOW`, and not in their own stacks.
    Overflow,
    /// Costs in a very deep cycle of calls may be in the stack of a callee.
    Stacks,
    /// Entries or allocations are in no stack.
    Counts,
    /// A process has no recording, or one that cannot be used.
    Process,
    /// A crate was built without its centres.
    Centres,
    /// The run is not the window, or the number of repeats, that was asked for.
    Extent,
    /// A process's allocator was out of reach.
    Allocations,
    Cpu,
    Wall,
    Heap,
    /// A window has only its censuses for a peak.
    Peak,
    /// From a later release.
    #[serde(other)]
    Other,
}

impl From<ExitStatus> for Ending {
    fn from(status: ExitStatus) -> Self {
        if let Some(code) = status.code() {
            return Self::Status(code);
        }
        let signal = status.signal().unwrap_or_default();
        let name = signal_hook::low_level::signal_name(signal);
        Self::Signal(name.map_or_else(|| format!("SIG{signal}"), str::to_owned))
    }
}

impl Ending {
    /// The word that [`FromStr`] reads.
    pub fn word(&self) -> String {
        match self {
            Self::Status(code) => code.to_string(),
            Self::Signal(name) => name.clone(),
            Self::Stopped => "stopped".into(),
            Self::Running => "running".into(),
            Self::Unknown => "unknown".into(),
        }
    }

    pub fn is_success(&self) -> bool {
        matches!(self, Self::Status(0) | Self::Stopped)
    }
}

impl FromStr for Ending {
    type Err = &'static str;

    fn from_str(word: &str) -> Result<Self, Self::Err> {
        Ok(match word {
            "running" => Self::Running,
            "unknown" => Self::Unknown,
            _ if word.starts_with("SIG") => Self::Signal(word.into()),
            _ => {
                let expected =
                    "expected an exit status, a signal such as SIGINT, `running` or `unknown`";
                Self::Status(word.parse::<u8>().or(Err(expected))?.into())
            }
        })
    }
}

/// What follows "The program".
impl fmt::Display for Ending {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Status(code) => write!(out, "exited with status {code}"),
            Self::Signal(name) => write!(out, "was killed by {name}"),
            Self::Stopped => write!(out, "was stopped after the window"),
            Self::Running => write!(out, "was still running"),
            Self::Unknown => write!(out, "left no exit status"),
        }
    }
}
