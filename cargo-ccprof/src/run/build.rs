//! A profiled build: cargo, through the rustc wrapper, in a target directory of its own.

use std::env;
use std::ffi::OsString;
use std::io::{BufRead, BufReader, Write, stdout};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use anyhow::{Context, Result, ensure};
use cargo_metadata::{Message, TargetKind};

use super::auto_plan::AutoPlan;
use super::config::{self, Config};
use super::launch::{self, Launch, Surroundings};
use super::{BuildSelection, CargoOptions, Goal, Modes, layers, provenance};
use crate::instrument::barrier::Barrier;
use crate::instrument::probes::Probes;
use crate::instrument::recipe::Recipe;
use crate::instrument::support::Support;
use crate::instrument::{HeapMode, Settings, fingerprint, self_test};

/// Cargo failed, and has said why.
#[derive(Debug)]
pub struct Failed(pub ExitStatus);

impl std::fmt::Display for Failed {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "cargo failed ({})", self.0)
    }
}

/// What the user asked to have built.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub goal: Goal,
    pub options: &'a CargoOptions,
    pub selection: &'a BuildSelection,
    pub modes: &'a Modes,
}

pub struct Build<'a> {
    request: Request<'a>,
    pub(super) config: Config,
    pub(super) settings: Settings,
    plan: AutoPlan,
}

impl<'a> Build<'a> {
    pub fn prepare(request: Request<'a>) -> Result<Self> {
        let (config, modes) = (Config::load(request.options)?, request.modes);
        modes.check(&config)?;
        let recipe = recipe(&config, modes);
        let host_rustflags = if config.has_explicit_target {
            Vec::new()
        } else {
            config.rustflags.clone()
        };
        let mut build_name = format!("build{}", modes.build_suffix());
        // Cargo cannot see the flags that the wrapper adds for the host, so those have their own build.
        if !host_rustflags.is_empty() {
            build_name += &format!("-{}", fingerprint(&host_rustflags));
        }
        let plan = AutoPlan::new(&request, &config)?;
        let runtime_dir = config.own_dir.join("runtime");
        let support = Support::build(&recipe, &runtime_dir)?;
        let heap = match (modes.ldv, modes.heap) {
            (true, _) => HeapMode::Ldv(Barrier::prepare(
                &recipe,
                &support,
                &runtime_dir,
                request.options.quiet,
            )?),
            (false, true) => HeapMode::Heap,
            (false, false) => HeapMode::Off,
        };
        let probes = (modes.values)
            .then(|| Probes::prepare(&recipe, &support, &runtime_dir))
            .transpose()?;
        let settings = Settings {
            host_rustflags,
            build_dir: config.own_dir.join(build_name),
            support,
            heap,
            probes,
            target_cfgs: config.cfgs.iter().map(ToString::to_string).collect(),
            tool: env::current_exe()?,
            build: provenance::of(&config, modes, &plan),
            wall: modes.wall,
            inner_wrapper: config.wrapper.clone(),
        };
        for warning in settings.warnings() {
            crate::print_warning(&warning);
        }
        Ok(Self {
            request,
            config,
            settings,
            plan,
        })
    }

    pub fn provenance(&self) -> &crate::profile::Build {
        &self.settings.build
    }

    /// `target/ccprof`.
    pub fn own_dir(&self) -> &Path {
        &self.config.own_dir
    }

    /// Builds, and gives the programs and the libraries for other languages that were asked for.
    pub fn outputs(&self) -> Result<Vec<PathBuf>> {
        let is_short = self.request.options.message_format.as_deref() == Some("short");
        let mut cargo = self.cargo()?;
        cargo.arg("--message-format=json-render-diagnostics");
        cargo.args(is_short.then_some("--message-format=json-diagnostic-short"));
        let messages =
            self.run_cargo(cargo, |line| serde_json::from_slice::<Message>(line).ok())?;
        let artifacts = messages.into_iter().filter_map(|message| match message {
            Message::CompilerArtifact(artifact) => Some(artifact),
            _ => None,
        });
        let outputs = artifacts.flat_map(|artifact| {
            let is_foreign = [TargetKind::CDyLib, TargetKind::StaticLib]
                .iter()
                .any(|kind| artifact.target.kind.contains(kind));
            let libraries = artifact.filenames.into_iter().filter(move |file| {
                is_foreign && matches!(file.extension(), Some("so" | "dylib" | "a"))
            });
            let libraries = libraries.filter(|file| self.was_asked_for(file.as_std_path()));
            artifact.executable.into_iter().chain(libraries)
        });
        Ok(outputs.map(PathBuf::from).collect())
    }

    /// Cargo links such a file into `TRIPLE/PROFILE`, or `examples` there. The others stay deeper, where
    /// its layout has them.
    fn was_asked_for(&self, file: &Path) -> bool {
        let within = self.settings.within_build(&file.with_file_name(""));
        let folders = Vec::from_iter(within.iter().flatten());
        match folders[..] {
            [triple, _] => *triple == *self.config.target,
            [_, _, last] => last == "examples",
            _ => false,
        }
    }

    /// Builds, and gives the command that `cargo run` would have run.
    pub fn launch(&self, arguments: &[OsString]) -> Result<Launch> {
        let mut cargo = self.cargo_with_runner(launch::COMMAND)?;
        cargo.arg("--").args(arguments);
        let surroundings = Surroundings::under(&cargo, &self.config.runner);
        let launch = self
            .run_cargo(cargo, Launch::parse)?
            .pop()
            .context("cargo started no program")?;
        Ok(launch.restored(&surroundings))
    }

    /// Cargo, with one of the tool's hidden commands in the place of the user's runner.
    pub(super) fn cargo_with_runner(&self, command: &str) -> Result<Command> {
        let mut cargo = self.cargo()?;
        let (target, tool) = (
            &self.config.target,
            self.settings.tool.display().to_string(),
        );
        // The variable for a runner would also reach a `cargo run` that a build script starts.
        let runner = match self.config.has_string_runner {
            true => toml::Value::from(format!("{} {command}", without_spaces(tool)?)),
            false => toml::Value::from(vec![tool.as_str(), command]),
        };
        cargo
            .arg("--config")
            .arg(format!("target.{target}.runner={runner}"));
        // An older cargo lets the user's variable beat a list on the command line.
        let variable = layers::variable_for(&["target", target, "runner"]);
        if env::var_os(&variable).is_some() && !config::is_cargo_at_least(94) {
            cargo.env_remove(variable);
        }
        let prefix = if self.request.goal == Goal::Nextest {
            "--cargo-"
        } else {
            "--"
        };
        let format = self.request.options.message_format.as_ref();
        cargo.args(format.map(|format| format!("{prefix}message-format={format}")));
        Ok(cargo)
    }

    pub(super) fn profile_folder(&self) -> &str {
        self.request.options.profile_folder(self.request.goal)
    }

    pub(super) fn goal(&self) -> Goal {
        self.request.goal
    }

    /// For use once the build has succeeded.
    pub fn warn_of_idle_patterns(&self) {
        for pattern in self
            .plan
            .patterns
            .iter()
            .filter(|it| !self.settings.has_matched(it))
        {
            crate::print_warning(&format!(
                "the pattern `{}` matches no function in the workspace, or in a dependency that --auto-deps names; files go by their paths from the workspace",
                pattern.text
            ));
        }
    }

    fn cargo(&self) -> Result<Command> {
        let Request {
            goal,
            options,
            selection,
            ..
        } = self.request;
        let build_dir = &self.settings.build_dir;
        let mut cargo = config::cargo();
        cargo
            .args(goal.words())
            .args(options.words(goal))
            .args(selection.words())
            .envs(self.settings.environment(&self.plan.selections)?);
        // With `--target`, build scripts and macros get dependencies of their own, left plain.
        cargo
            .args(["--target", &self.config.target, "--target-dir"])
            .arg(build_dir);
        // Cargo does not fingerprint a wrapper: a plain build would reuse instrumented crates.
        cargo.arg("--config").arg(format!(
            "build.build-dir={}",
            toml::Value::from(build_dir.display().to_string())
        ));
        Ok(cargo)
    }

    /// Runs cargo until every hooked pool has passed its self-test. Gives the lines of its last
    /// output that `parse` accepts, and passes the others on.
    fn run_cargo<T>(
        &self,
        mut cargo: Command,
        parse: impl Fn(&[u8]) -> Option<T>,
    ) -> Result<Vec<T>> {
        loop {
            let mut child = cargo
                .stdin(Stdio::null())
                .stdout(Stdio::piped())
                .spawn()
                .context("could not start cargo")?;
            let mut parsed = Vec::new();
            for line in BufReader::new(child.stdout.take().expect("it was piped")).split(b'\n') {
                let line = line?;
                match parse(&line) {
                    Some(value) => parsed.push(value),
                    // A reader that has gone does not fail the build.
                    None => _ = stdout().write_all(&[&line[..], b"\n"].concat()),
                }
            }
            let status = child.wait()?;
            ensure!(status.success(), Failed(status));
            if self_test::all_pass(&self.settings.build_dir, &self.config.runner)? {
                self.warn_of_idle_patterns();
                return Ok(parsed);
            }
        }
    }
}

/// Cargo splits a string at spaces.
fn without_spaces(tool: String) -> Result<String> {
    if !tool.contains(char::is_whitespace) {
        return Ok(tool);
    }
    super::os::plain_path_of_tool().with_context(|| {
        format!("cargo cannot start {tool} as a runner; install it at a path without spaces")
    })
}

fn recipe<'c>(config: &'c Config, modes: &Modes) -> Recipe<'c> {
    Recipe {
        rustc: &config.rustc,
        rustc_version: &config.rustc_version,
        target: &config.target,
        rustflags: &config.rustflags,
        host_linker: config.host_linker.as_deref(),
        linker: config.linker.as_deref(),
        is_static: config.target_has("target_feature", "crt-static"),
        is_for_macos: config.target_has("target_os", "macos"),
        static_tls: config.is_for_x86_64_linux() && !config.makes_shared_library,
        latency: modes.latency,
        ldv: modes.ldv,
        values: modes.values,
    }
}
