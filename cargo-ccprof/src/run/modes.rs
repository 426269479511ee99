//! What a run measures, and which functions get centres.

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};

use super::config::Config;

#[derive(Args)]
#[command(next_help_heading = "Modes")]
pub struct Modes {
    /// Make the workspace's functions cost centres; `--auto=all`, even tiny ones [default if nothing depends on ccprof-rt]
    #[arg(long, value_name = "all", num_args = 0..=1, require_equals = true, default_missing_value = "default")]
    pub(super) auto: Option<AutoLevel>,
    /// Use only the workspace's annotations
    #[arg(long, conflicts_with = "auto")]
    pub(super) no_auto: bool,
    /// Make the functions of these dependencies cost centres too; `*` stands for any text
    #[arg(long, value_name = "CRATES", value_delimiter = ',')]
    pub(super) auto_deps: Vec<String>,
    /// Make these functions cost centres, however small: part of a name or of a path, such as `lexer::*` or `src/gen/`
    #[arg(long, value_name = "PATTERN")]
    pub(super) auto_include: Vec<String>,
    /// Leave these functions without a centre; of two patterns that match, the longer decides
    #[arg(long, value_name = "PATTERN")]
    pub(super) auto_exclude: Vec<String>,
    /// Also follow live bytes by stack: over time, at the peak and at exit
    #[arg(long)]
    pub heap: bool,
    /// As --heap, and find the memory that waits for its first use (lag), stays after its last (drag) or has none (void)
    #[arg(long)]
    pub ldv: bool,
    /// Also sample wall-clock time, waiting included
    #[arg(long)]
    pub wall: bool,
    /// Also time every call, for percentiles by centre (this one reads the clock)
    #[arg(long)]
    pub latency: bool,
    /// Also find the usual targets, divisors and strides of your own code's indirect calls, divisions and loads
    #[arg(long)]
    pub values: bool,
    /// Keep the program's arguments in the profile and the reports, which otherwise have only its name
    #[arg(long)]
    pub keep_args: bool,
}

impl Modes {
    /// Of those that measure more.
    pub(super) fn names(&self) -> impl Iterator<Item = &'static str> {
        let modes = [
            ("heap", self.heap || self.ldv),
            ("ldv", self.ldv),
            ("wall", self.wall),
            ("latency", self.latency),
            ("values", self.values),
        ];
        modes
            .into_iter()
            .filter_map(|(name, is_on)| is_on.then_some(name))
    }

    /// These change every crate, so each has a build of its own to come back to.
    pub(super) fn build_suffix(&self) -> String {
        let suffixes = [
            (self.latency, "-latency"),
            (self.ldv, "-ldv"),
            (self.values, "-values"),
        ];
        suffixes
            .into_iter()
            .filter_map(|(is_on, suffix)| is_on.then_some(suffix))
            .collect()
    }

    /// Whether they go together, and with the target.
    pub(super) fn check(&self, config: &Config) -> Result<()> {
        let target = &config.target;
        let is_any = |key, values: [&str; 2]| values.iter().any(|it| config.target_has(key, it));
        ensure!(
            is_any("target_os", ["linux", "macos"])
                && is_any("target_arch", ["x86_64", "aarch64"])
                && config.target_has("target_pointer_width", "64"),
            "cannot profile a program for {target}: ccprof records on Linux and macOS, on x86-64 and AArch64. Annotated code builds for any target with plain cargo"
        );
        ensure!(
            config.is_for_x86_64_linux() || !self.ldv,
            "--ldv works on x86-64 Linux alone; --heap works for {target}"
        );
        ensure!(
            config.is_for_x86_64_linux() || !self.values,
            "--values works on x86-64 Linux alone; `value!`, `stride!` and `icall!` work for {target}"
        );
        ensure!(
            !(self.ldv && self.values),
            "--ldv and --values both have the compiler watch every load, so each needs a run of its own; --heap goes with --values"
        );
        Ok(())
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum AutoLevel {
    #[value(hide = true)]
    Default,
    All,
}
