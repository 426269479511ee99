//! What the commands that read a profile share: choosing it, and printing what comes of it.

use std::io;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use crate::analysis::filter::{self, Filter};
use crate::profile::{Profile, ThreadId};
use crate::{analysis, console, output};

#[derive(Debug, clap::Args)]
pub struct Selection {
    /// A profile file, an output folder, or a folder of recordings [default: the latest run]
    profile: Option<PathBuf>,

    /// In a merged profile, show the heap's peak and charts of this run; the first to start is 1
    #[arg(long, value_name = "N")]
    run: Option<usize>,

    #[command(flatten)]
    source: super::SourceOption,

    #[command(flatten)]
    pub filters: Filters,
}

impl Selection {
    /// Leaves `--invert` to the caller. Figures by centre must never come from an inverted profile.
    pub fn load_upright(&self) -> Result<Profile> {
        let mut profile = output::load_profile(self.profile.as_deref(), self.source.quoting())?;
        if let Some(number) = self.run {
            profile = profile.with_timeline_of_run(number)?;
        }
        let [profile] = self.filters.apply([profile])?;
        Ok(profile)
    }
}

/// The same on `report`, `export` and `diff`.
#[derive(Debug, clap::Args)]
pub struct Filters {
    /// Count only the stacks that pass through a centre: a name or a part of one, with `*` for any
    /// text, or `a;b` for b when a calls it. May be repeated
    #[arg(long, value_name = "PATTERN", help_heading = "Filters")]
    focus: Vec<String>,

    /// Take these centres out of the stacks, and give their costs to their callers. May be repeated
    #[arg(long, value_name = "PATTERN", help_heading = "Filters")]
    hide: Vec<String>,

    /// Start each stack at the centre that was charged, and go on to its callers
    #[arg(long, help_heading = "Filters")]
    pub invert: bool,

    /// Count only the threads of this name
    #[arg(long, value_name = "NAME", help_heading = "Filters")]
    thread: Option<String>,
}

impl Filters {
    /// All but `--invert`.
    pub fn apply<const N: usize>(&self, mut profiles: [Profile; N]) -> Result<[Profile; N]> {
        if let Some(name) = &self.thread {
            for profile in &mut profiles {
                *profile = only_thread(profile, name)?;
            }
        }
        let (focus, hide) = (&self.focus[..], &self.hide[..]);
        Filter { focus, hide }.apply(profiles)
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
        "{}{} are counted.",
        filter::THREAD_NOTE,
        filter::quoted(name)
    );
    part.run.notes.push(note);
    Ok(part)
}

/// Streams to stdout. A reader that has seen enough, such as `head`, is not an error.
pub fn print(fill: impl output::Fill) -> Result<()> {
    console::progress::end();
    match output::buffered(io::stdout().lock(), fill) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to stdout"),
    }
}

pub fn percentage(text: &str) -> Result<f64, &'static str> {
    let share = growth_percentage(text)
        .ok()
        .filter(|&percent| percent <= 100.0);
    share.ok_or("expected a number from 0 to 100")
}

pub fn growth_percentage(text: &str) -> Result<f64, &'static str> {
    let number = text.strip_suffix('%').unwrap_or(text).parse().ok();
    number
        .filter(|percent| (0.0..f64::INFINITY).contains(percent))
        .ok_or("expected a percentage of 0 or more, such as 5 or 2.5%")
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

    #[test]
    fn a_cutoff_is_a_percentage() {
        assert_eq!(
            ["0", "2.5%", "100"].map(percentage),
            [Ok(0.0), Ok(2.5), Ok(100.0)]
        );
        for bad in ["-1", "101", "NaN", "inf", "", "half"] {
            assert!(percentage(bad).is_err(), "{bad}");
        }
    }
}
