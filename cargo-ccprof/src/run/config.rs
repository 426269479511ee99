//! What cargo would use for this project: the settings that ccprof overrides and so must honour.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use cargo_metadata::cargo_platform::Cfg;
use cargo_metadata::semver::Version;
use cargo_metadata::{CrateType, Metadata, MetadataCommand};

use super::layers::Layers;
use super::{CargoOptions, Failed, Project};

pub struct Config {
    /// The workspace, without its dependencies.
    pub metadata: Metadata,
    /// `target/ccprof`.
    pub own_dir: PathBuf,
    /// Whether the workspace makes a library that another program may load.
    pub makes_shared_library: bool,
    pub rustc: PathBuf,
    pub rustc_version: String,
    pub target: String,
    /// Whether the user named it.
    pub has_explicit_target: bool,
    /// What `rustc --print cfg` says of the target.
    pub cfgs: Vec<Cfg>,
    pub rustflags: Vec<String>,
    pub host_linker: Option<PathBuf>,
    pub linker: Option<PathBuf>,
    pub wrapper: Option<PathBuf>,
    /// Empty if there is none.
    pub runner: Vec<OsString>,
    /// Whether the target's own runner is set as a string, which cargo lets no list replace.
    pub has_string_runner: bool,
}

pub fn cargo() -> Command {
    Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
}

/// Whether cargo is 1.`minor` or later. One that does not say is taken to be new.
pub fn is_cargo_at_least(minor: u64) -> bool {
    let said = cargo().arg("-V").output().ok();
    let version = said.and_then(|said| {
        Version::parse(str::from_utf8(&said.stdout).ok()?.split(' ').nth(1)?).ok()
    });
    version.is_none_or(|version| version >= Version::new(1, minor, 0))
}

/// The one that the working directory is in.
pub fn this_project() -> Result<Project> {
    let options = CargoOptions::default();
    let metadata = metadata(&options, Stdio::null())?;
    Ok(Project {
        own_dir: own_dir(&options, &metadata)?,
        workspace: metadata.workspace_root.into(),
    })
}

fn own_dir(options: &CargoOptions, metadata: &Metadata) -> Result<PathBuf> {
    let target_dir = options
        .target_dir
        .as_deref()
        .unwrap_or(metadata.target_directory.as_std_path());
    Ok(std::path::absolute(target_dir)?.join("ccprof"))
}

fn metadata(options: &CargoOptions, errors: Stdio) -> Result<Metadata> {
    let mut cargo = cargo();
    cargo
        .args(["metadata", "--quiet", "--no-deps", "--format-version=1"])
        .args(options.project_words());
    let output = cargo
        .stderr(errors)
        .output()
        .context("could not start cargo")?;
    ensure!(output.status.success(), Failed(output.status));
    Ok(MetadataCommand::parse(String::from_utf8(output.stdout)?)?)
}

impl Config {
    pub fn load(options: &CargoOptions) -> Result<Self> {
        std::thread::scope(|scope| {
            let metadata = scope.spawn(|| metadata(options, Stdio::inherit()));
            Self::with(options, || {
                metadata.join().expect("running a command does not panic")
            })
        })
    }

    /// Asks the compiler its questions while cargo reads the manifests.
    fn with(options: &CargoOptions, metadata: impl FnOnce() -> Result<Metadata>) -> Result<Self> {
        let follows_includes = || options.has_unstable("config-include") || is_cargo_at_least(94);
        let layers = Layers::load(&options.config, &follows_includes)?;

        let rustc = layers.build_tool("rustc").unwrap_or_else(|| "rustc".into());
        let rustc_version = ask(&rustc, ["-vV"])?;
        let host = rustc_version
            .lines()
            .find_map(|line| line.strip_prefix("host: "))
            .context("`rustc -vV` names no host")?;
        let targets = match &options.target {
            Some(target) => vec![target.clone()],
            None => layers.targets(),
        };
        let target = match targets.as_slice() {
            [] => host,
            [target] if target == "host-tuple" => host,
            [target] => target,
            several => bail!(
                "cargo is set to build for {}; choose one with --target",
                several.join(" and ")
            ),
        };

        // Flags can set the conditions that choose flags. Cargo too looks twice, and no more.
        let mut rustflags = layers.rustflags(target, None);
        let mut cfgs = print_cfg(&rustc, target, &rustflags)?;
        let chosen = layers.rustflags(target, Some(&cfgs));
        if chosen != rustflags {
            rustflags = chosen;
            cfgs = print_cfg(&rustc, target, &rustflags)?;
        }
        let host_linker = match target == host {
            true => layers.linker(host, &cfgs),
            false => layers.linker(host, &print_cfg(&rustc, host, &[])?),
        };

        let metadata = metadata()?;
        let mut crate_types = metadata
            .packages
            .iter()
            .flat_map(|package| &package.targets)
            .flat_map(|target| &target.crate_types);
        Ok(Self {
            own_dir: own_dir(options, &metadata)?,
            makes_shared_library: crate_types.any(|kind| {
                matches!(
                    kind,
                    CrateType::CDyLib | CrateType::DyLib | CrateType::StaticLib
                )
            }),
            runner: layers.runner(target, &cfgs),
            has_string_runner: layers.is_string(&["target", target, "runner"]),
            host_linker,
            linker: layers.linker(target, &cfgs),
            target: target.to_owned(),
            has_explicit_target: !targets.is_empty(),
            wrapper: layers.build_tool("rustc-wrapper"),
            rustc,
            rustc_version,
            cfgs,
            rustflags,
            metadata,
        })
    }

    pub fn is_for_x86_64_linux(&self) -> bool {
        self.target_has("target_arch", "x86_64") && self.target_has("target_os", "linux")
    }

    pub fn target_has(&self, key: &str, value: &str) -> bool {
        self.cfgs.iter().any(|cfg| matches!(cfg, Cfg::KeyPair(found, text) if found.as_str() == key && text == value))
    }
}

fn print_cfg(rustc: &Path, target: &str, rustflags: &[String]) -> Result<Vec<Cfg>> {
    let arguments = ["--print=cfg", "--target", target]
        .into_iter()
        .chain(rustflags.iter().map(String::as_str));
    Ok(ask(rustc, arguments)?
        .lines()
        .filter_map(|line| line.parse().ok())
        .collect())
}

fn ask<'a>(rustc: &Path, arguments: impl IntoIterator<Item = &'a str>) -> Result<String> {
    let output = Command::new(rustc)
        .args(arguments)
        .output()
        .with_context(|| format!("could not start {}", rustc.display()))?;
    ensure!(
        output.status.success(),
        "rustc failed: {}",
        String::from_utf8_lossy(&output.stderr).trim_end()
    );
    Ok(String::from_utf8(output.stdout)?)
}
