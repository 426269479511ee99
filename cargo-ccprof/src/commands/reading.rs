//! What the commands that read a profile share: choosing it, and printing what comes of it.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use crate::profile::{Profile, ThreadId, printable};
use crate::{analysis, output};

#[derive(Debug, clap::Args)]
pub struct Selection {
    /// A profile file, an output folder, or a folder of recordings [default: the latest run]
    pub profile: Option<PathBuf>,

    /// Count only the threads of this name
    #[arg(long, value_name = "NAME")]
    thread: Option<String>,
}

impl Selection {
    pub fn load(&self) -> Result<Profile> {
        let profile = output::load_profile(self.profile.as_deref())?;
        match &self.thread {
            Some(name) => only_thread(&profile, name),
            None => Ok(profile),
        }
    }
}

fn only_thread(profile: &Profile, name: &str) -> Result<Profile> {
    let Some(index) = profile.threads.iter().position(|thread| thread == name) else {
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
