//! What cargo would use for this project: the settings that ccprof overrides and so must honour.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use cargo_metadata::cargo_platform::{Cfg, Platform};
use cargo_metadata::{CrateType, Metadata, MetadataCommand};
use toml::{Table, Value};

use super::{CargoOptions, Failed};

pub struct Config {
    /// `target/ccprof`.
    pub own_dir: PathBuf,
    /// Whether the workspace makes a library that another program may load.
    pub makes_shared_library: bool,
    pub rustc: PathBuf,
    pub rustc_version: String,
    pub target: String,
    /// What `rustc --print cfg` says of the target.
    cfgs: Vec<Cfg>,
    pub rustflags: Vec<String>,
    pub host_linker: Option<PathBuf>,
    pub wrapper: Option<PathBuf>,
    /// Empty if there is none.
    pub runner: Vec<OsString>,
    /// The runner as `--config` gives it for the target by name, which beats the environment.
    pub runner_argument: Option<Value>,
}

pub fn cargo() -> Command {
    Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
}

/// `target/ccprof` of the project that the working directory is in.
pub fn own_target_dir() -> Result<PathBuf> {
    let options = CargoOptions::default();
    own_dir(&options, &metadata(&options, Stdio::null())?)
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
        let metadata = metadata(options, Stdio::inherit())?;
        let files = cargo_config2::Config::load()?;
        let overrides = Overrides::parse(&options.config)?;

        let rustc = files.build.rustc.clone().unwrap_or_else(|| "rustc".into());
        let rustc_version = ask(&rustc, ["-vV"])?;
        let host = rustc_version
            .lines()
            .find_map(|line| line.strip_prefix("host: "))
            .context("`rustc -vV` names no host")?;
        let targets = match (&options.target, overrides.words(&["build", "target"])) {
            (Some(target), _) => vec![target.clone()],
            (None, Some(targets)) => targets,
            (None, None) => files.build_target_for_cli(None::<&str>)?,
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

        let rustflags = files
            .rustflags(target)?
            .map(|flags| flags.flags)
            .unwrap_or_default();
        let print_cfg = ["--print=cfg", "--target", target]
            .into_iter()
            .chain(rustflags.iter().map(String::as_str));
        let cfgs: Vec<Cfg> = ask(&rustc, print_cfg)?
            .lines()
            .filter_map(|line| line.parse().ok())
            .collect();
        let runner = match overrides.runner(target, &cfgs) {
            Some(words) => words.into_iter().map(OsString::from).collect(),
            None => files
                .runner(target)?
                .map(|runner| [vec![runner.path.into()], runner.args].concat())
                .unwrap_or_default(),
        };
        // The variable beats even the command line.
        let wrapper = overrides
            .get(&["build", "rustc-wrapper"])
            .and_then(Value::as_str)
            .filter(|_| env::var_os("RUSTC_WRAPPER").is_none());
        let wrapper = wrapper
            .map(from_working_directory)
            .or(files.build.rustc_wrapper.clone());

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
            runner_argument: overrides.get(&["target", target, "runner"]).cloned(),
            host_linker: files.linker(host)?,
            target: target.to_owned(),
            wrapper: wrapper.filter(|path| !path.as_os_str().is_empty()),
            rustc,
            rustc_version,
            cfgs,
            rustflags,
            runner,
        })
    }

    pub fn target_has(&self, key: &str, value: &str) -> bool {
        self.cfgs.iter().any(|cfg| matches!(cfg, Cfg::KeyPair(found, text) if found.as_str() == key && text == value))
    }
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

/// A bare name is looked up on the `PATH`; cargo runs rustc in other folders.
fn from_working_directory(program: &str) -> PathBuf {
    std::path::absolute(program)
        .ok()
        .filter(|_| program.contains('/'))
        .unwrap_or_else(|| program.into())
}

/// The values of `--config`, which the library that reads cargo's files does not take.
struct Overrides(Vec<Table>);

impl Overrides {
    fn parse(arguments: &[String]) -> Result<Self> {
        let parse = |argument: &String| {
            let text = std::fs::read_to_string(argument).unwrap_or_else(|_| argument.clone());
            text.parse().with_context(|| {
                format!("--config {argument} is neither a TOML file nor a TOML setting")
            })
        };
        arguments
            .iter()
            .rev()
            .map(parse)
            .collect::<Result<_>>()
            .map(Self)
    }

    fn get(&self, keys: &[&str]) -> Option<&Value> {
        self.0.iter().find_map(|table| {
            keys[1..]
                .iter()
                .try_fold(table.get(keys[0])?, |value, key| value.get(key))
        })
    }

    fn words(&self, keys: &[&str]) -> Option<Vec<String>> {
        match self.get(keys)? {
            Value::String(text) => Some(text.split_whitespace().map(str::to_owned).collect()),
            list => list.clone().try_into().ok(),
        }
    }

    fn runner(&self, target: &str, cfgs: &[Cfg]) -> Option<Vec<String>> {
        let platforms = self
            .0
            .iter()
            .filter_map(|table| table.get("target")?.as_table())
            .flat_map(Table::keys);
        let mut matching = platforms.filter(|key| {
            key.parse::<Platform>()
                .is_ok_and(|platform| platform.matches(target, cfgs))
        });
        matching.find_map(|key| self.words(&["target", key, "runner"]))
    }
}
