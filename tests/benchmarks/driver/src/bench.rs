//! Runs a workload under a profiler.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};

use crate::builder::Builder;
use crate::counts::{self, Counts};
use crate::process::{self, Finished};
use crate::profiler::Profiler;

pub struct Bench {
    builder: Builder,
    folder: PathBuf,
    quick: bool,
}

/// A built workload and the profiler to run it under.
#[derive(Clone)]
pub struct Contender {
    pub profiler: Profiler,
    program: PathBuf,
}

impl Contender {
    /// For a run that the caller looks after. It leaves its files in `output`.
    pub fn command(&self, output: &Path) -> std::process::Command {
        self.profiler.command(&self.program, output)
    }
}

impl Bench {
    /// Works in a folder beside this program, and so inside cargo's target folder.
    pub fn new(quick: bool) -> Result<Bench> {
        let folder = env::current_exe()?.with_file_name("bench");
        create_folder(&folder)?;
        let builder = Builder::new(folder.clone())?;
        Ok(Bench {
            builder,
            folder,
            quick,
        })
    }

    /// A place for a workload's input.
    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    pub fn rounds(&self, in_a_full_run: usize) -> usize {
        if self.quick { 1 } else { in_a_full_run }
    }

    pub fn contender(&mut self, workload: &'static str, profiler: Profiler) -> Result<Contender> {
        let program = self.builder.program(workload, profiler.build())?;
        Ok(Contender { profiler, program })
    }

    /// Builds `workload` for each profiler and its baseline. One that is not installed is left
    /// out, so it has no figure, and the table says that it is missing.
    pub fn contenders(
        &mut self,
        workload: &'static str,
        profilers: &[Profiler],
    ) -> Result<Vec<Contender>> {
        let mut contenders: Vec<Contender> = Vec::new();
        for profiler in profilers.iter().flat_map(|&it| [it.baseline(), it]) {
            let known = contenders.iter().any(|it| it.profiler == profiler);
            if !known && profiler.is_installed() {
                contenders.push(self.contender(workload, profiler)?);
            }
        }
        Ok(contenders)
    }

    /// Runs once, in an empty folder. A run under ccprof fails unless it recorded the counts that
    /// `made` returns, given the program's stdout.
    pub fn run(
        &self,
        contender: &Contender,
        arguments: &[String],
        made: impl FnOnce(&str) -> Result<Counts>,
    ) -> Result<Finished> {
        let Contender { profiler, program } = contender;
        let output = self.folder.join("output");
        if output.exists() {
            fs::remove_dir_all(&output)
                .with_context(|| format!("cannot empty {}", output.display()))?;
        }
        create_folder(&output)?;

        let finished = process::run(profiler.command(program, &output).args(arguments))?;
        if profiler.is_ccprof() {
            counts::check(&self.export(&output)?, made(&finished.stdout)?, *profiler)
                .with_context(|| format!("after {} {}", program.display(), arguments.join(" ")))?;
        }
        Ok(finished)
    }

    /// The wall time of the quickest of some runs.
    pub fn least_ms(&self, command: &mut std::process::Command, rounds: usize) -> Result<f64> {
        (0..self.rounds(rounds)).try_fold(f64::MAX, |least, _| {
            Ok(least.min(process::run(command)?.time.wall_ns / 1e6))
        })
    }

    /// `cargo ccprof`.
    pub fn cargo_ccprof(&self) -> std::process::Command {
        self.builder.cargo_ccprof()
    }

    /// A profile file with that many stacks below `MAIN`. Each seed gives other costs, and a
    /// tenth of the stacks differ.
    pub fn profile_of_stacks(&mut self, stacks: u64, seed: u64) -> Result<PathBuf> {
        let contender = self.contender("many_stacks", Profiler::Ccprof)?;
        let recordings = tempfile::tempdir_in(&self.folder)?;
        let mut program = contender
            .profiler
            .command(&contender.program, recordings.path());
        process::run(program.args([stacks, seed].map(|number| number.to_string())))?;
        let profile = self.file(&format!("stacks-{stacks}-{seed}.ccprof"));
        _ = fs::remove_file(&profile);
        let mut merge = self.cargo_ccprof();
        process::run(
            merge
                .arg("merge")
                .arg(recordings.path())
                .arg("-o")
                .arg(&profile),
        )?;
        Ok(profile)
    }

    /// As JSON.
    pub fn export(&self, recordings: &Path) -> Result<String> {
        let mut command = self.builder.cargo_ccprof();
        command.arg("export").arg(recordings);
        Ok(process::run(command.args(["--format", "json"]))?.stdout)
    }
}

fn create_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).with_context(|| format!("cannot create {}", path.display()))
}
