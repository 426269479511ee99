//! What `check` and `diff --fail-above` share.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use anyhow::Result;

use crate::output::Unrecorded;
use crate::profile::Ending;

#[derive(Debug, clap::Args)]
pub struct Allowed {
    /// Judge a run that ended so too: an exit status, a signal such as SIGINT, `running` or `unknown`
    #[arg(long = "allow-ending", value_name = "ENDING", value_delimiter = ',')]
    pub endings: Vec<Ending>,
}

/// Each is its exit status. An error has 1, and a wrong command line 2.
pub enum Verdict {
    Passed = 0,
    Failed = 3,
    CannotJudge = 4,
}

impl From<Verdict> for ExitStatus {
    fn from(verdict: Verdict) -> Self {
        // As `wait` gives it, the code is in the second byte.
        Self::from_raw((verdict as i32) << 8)
    }
}

/// A run of which nothing can be read is one more that cannot be judged.
pub fn refusing_unrecorded(result: Result<ExitStatus>) -> Result<ExitStatus> {
    match result {
        Err(error) if error.is::<Unrecorded>() => {
            crate::print_error(&error);
            Ok(Verdict::CannotJudge.into())
        }
        other => other,
    }
}
