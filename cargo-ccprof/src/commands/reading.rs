//! What the commands that read a profile share: choosing it, and printing what comes of it.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use crate::profile::{Profile, ThreadId, printable};
use crate::{analysis, output};

#[derive(Debug, clap::Args)]
pub struct Selection {
    /// A profile file, an output folder, or a folder of recordings [default: the latest run]
    profile: Option<PathBuf>,

    /// Count only the threads of this name
    #[arg(long, value_name = "NAME")]
    thread: Option<String>,

    #[command(flatten)]
    source: super::SourceOption,
}

impl Selection {
    pub fn load(&self) -> Result<Profile> {
        let profile = output::load_profile(self.profile.as_deref(), self.source.quoting())?;
        match &self.thread {
            Some(name) => only_thread(&profile, name),
            None => Ok(profile),
        }
    }
}

fn only_thread(profile: &Profile, name: &str) -> Result<Profile> {
    // The kernel keeps 15 bytes of a name.
    let is_meant =
        |thread: &String| thread == name || thread.len() == 15 && name.starts_with(thread);
    let Some(index) = profile.threads.iter().position(is_meant) else {
        let mut names: Vec<String> = profile.threads.iter().map(|t| format!("{t:?}")).collect();
        names.sort();
        match names.is_empty() {
            true => bail!("no thread is named {name:?}; this profile has no threads"),
            false => bail!(
                "no thread is named {name:?}; choose one of {}",
                names.join(", ")
            ),
        }
    };
    let mut part = analysis::only_thread(profile, ThreadId(index as u32));
    let note = format!(
        "Only the threads named \"{}\" are counted.",
        printable(name)
    );
    part.run.notes.push(note);
    Ok(part)
}

/// Streams to stdout. A reader that has seen enough, such as `head`, is not an error.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to stdout"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::profile::fixtures;

    #[test]
    fn an_unknown_thread_is_answered_with_the_known_ones() {
        let error = only_thread(&fixtures::interpreter(), "wrker").unwrap_err();
        assert_eq!(
            error.to_string(),
            r#"no thread is named "wrker"; choose one of "main", "worker""#
        );
    }

    #[test]
    fn a_restricted_profile_says_so() {
        let profile = only_thread(&fixtures::interpreter(), "worker").unwrap();
        assert_eq!(
            profile.run.notes,
            [r#"Only the threads named "worker" are counted."#]
        );
    }
}
