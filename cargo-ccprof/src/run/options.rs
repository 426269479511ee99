//! The options that go to cargo.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{ArgAction, Args};

/// The cargo command that ccprof stands in for.
#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    Run,
    Build,
    Test,
    Nextest,
    Bench,
}

impl Goal {
    /// Cargo's subcommand.
    pub fn words(self) -> &'static [&'static str] {
        match self {
            Self::Run => &["run"],
            Self::Build => &["build"],
            Self::Test => &["test"],
            Self::Nextest => &["nextest", "run"],
            Self::Bench => &["bench"],
        }
    }
}

/// The release profile, with the checks that tests expect.
const TEST_PROFILE: [&str; 3] = [
    "inherits=\"release\"",
    "debug-assertions=true",
    "overflow-checks=true",
];
const TEST_PROFILE_NAME: &str = "ccprof-test";

#[derive(Args, Default)]
#[command(next_help_heading = "Cargo options")]
pub struct CargoOptions {
    /// Package with the target
    #[arg(short, long, value_name = "SPEC")]
    pub(super) package: Vec<String>,
    /// Name of the binary; without one, cargo lists them
    #[arg(long, value_name = "NAME", num_args = 0..=1, default_missing_value = "")]
    pub(super) bin: Vec<String>,
    /// Name of the example; without one, cargo lists them
    #[arg(long, value_name = "NAME", num_args = 0..=1, default_missing_value = "")]
    pub(super) example: Vec<String>,
    /// Features to activate, separated by spaces or commas
    #[arg(short = 'F', long)]
    pub(super) features: Vec<String>,
    /// Activate all features
    #[arg(long)]
    all_features: bool,
    /// Do not activate the `default` feature
    #[arg(long)]
    no_default_features: bool,
    /// Build with the release profile, which is the default; `test` then drops its debug assertions
    #[arg(short, long, conflicts_with = "profile")]
    release: bool,
    /// Build with this profile instead
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// Build for this target triple
    #[arg(long, value_name = "TRIPLE")]
    pub(super) target: Option<String>,
    /// Cargo's target directory; ccprof works in the folder `ccprof` inside it
    #[arg(long, value_name = "DIR")]
    pub(super) target_dir: Option<PathBuf>,
    /// Path to Cargo.toml
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
    /// Override a configuration value
    #[arg(long, value_name = "KEY=VALUE|PATH")]
    pub(super) config: Vec<String>,
    /// Number of parallel jobs
    #[arg(short, long, value_name = "N", allow_negative_numbers = true)]
    jobs: Option<String>,
    /// Build as much as possible after an error
    #[arg(long)]
    keep_going: bool,
    /// Ignore `rust-version` in packages
    #[arg(long)]
    ignore_rust_version: bool,
    /// Write cargo's report of build times
    #[arg(long)]
    timings: bool,
    /// Format of the compiler's messages
    #[arg(long, value_name = "FORMAT")]
    pub(super) message_format: Option<String>,
    /// Assert that Cargo.lock stays unchanged
    #[arg(long)]
    locked: bool,
    /// Run without the network
    #[arg(long)]
    offline: bool,
    /// Both --locked and --offline
    #[arg(long)]
    frozen: bool,
    /// Print neither cargo's messages nor ccprof's summary
    #[arg(short, long)]
    pub quiet: bool,
    /// Use verbose output
    #[arg(short, long, action = ArgAction::Count)]
    verbose: u8,
    /// Colouring
    #[arg(long, value_name = "WHEN", value_parser = ["auto", "always", "never"])]
    color: Option<String>,
    /// Unstable flags of cargo
    #[arg(short = 'Z', value_name = "FLAG")]
    unstable: Vec<String>,
}

/// What `cargo build` can select and `cargo run` cannot.
#[derive(Args, Default)]
#[command(next_help_heading = "Cargo options")]
pub struct BuildSelection {
    /// Build all packages in the workspace
    #[arg(long, alias = "all")]
    pub(super) workspace: bool,
    /// Leave a package out
    #[arg(long, value_name = "SPEC")]
    pub(super) exclude: Vec<String>,
    /// Build the library
    #[arg(long)]
    lib: bool,
    /// Build all binaries
    #[arg(long)]
    bins: bool,
    /// Build all examples
    #[arg(long)]
    examples: bool,
    /// Build this test
    #[arg(long, value_name = "NAME")]
    test: Vec<String>,
    /// Build all tests
    #[arg(long)]
    tests: bool,
    /// Build this benchmark
    #[arg(long, value_name = "NAME")]
    bench: Vec<String>,
    /// Build all benchmarks
    #[arg(long)]
    benches: bool,
    /// Build every target
    #[arg(long)]
    all_targets: bool,
}

/// Options, spelt out again for cargo.
#[derive(Default)]
struct Words(Vec<OsString>);

impl Words {
    fn flag(mut self, name: &str, is_set: bool) -> Self {
        self.0.extend(is_set.then(|| name.into()));
        self
    }

    fn each(mut self, name: &str, values: impl IntoIterator<Item: Into<OsString>>) -> Self {
        for value in values {
            let value = value.into();
            let is_bare = value.is_empty() && matches!(name, "--bin" | "--example");
            self.0.push(name.into());
            self.0.extend((!is_bare).then_some(value));
        }
        self
    }
}

impl CargoOptions {
    pub(super) fn has_unstable(&self, flag: &str) -> bool {
        self.unstable.iter().any(|given| given == flag)
    }

    /// The options that `cargo metadata` needs too.
    pub(super) fn project_words(&self) -> Vec<OsString> {
        Words::default()
            .each("--manifest-path", &self.manifest_path)
            .each("--config", &self.config)
            .each("--color", &self.color)
            .each("-Z", &self.unstable)
            .0
    }

    /// The options that decide which packages are in the build.
    pub(super) fn resolution_words(&self) -> Vec<OsString> {
        Words(self.project_words())
            .each("--package", &self.package)
            .each("--features", &self.features)
            .flag("--all-features", self.all_features)
            .flag("--no-default-features", self.no_default_features)
            .flag("--locked", self.locked)
            .flag("--offline", self.offline)
            .flag("--frozen", self.frozen)
            .0
    }

    fn profile_name(&self, goal: Goal) -> &str {
        match (self.profile.as_deref(), goal) {
            (Some(name), _) => name,
            (None, Goal::Test | Goal::Nextest) if !self.release => TEST_PROFILE_NAME,
            (None, Goal::Bench) if !self.release => "bench",
            (None, _) => "release",
        }
    }

    /// The name of the folder that cargo builds into.
    pub(super) fn profile_folder(&self, goal: Goal) -> &str {
        match self.profile_name(goal) {
            "dev" | "test" => "debug",
            "bench" => "release",
            name => name,
        }
    }

    /// All but the target, the target directory and the message format.
    pub(super) fn words(&self, goal: Goal) -> Vec<OsString> {
        // nextest has these names for options of its own.
        let [profile, jobs, quiet, verbose] = match goal {
            Goal::Nextest => [
                "--cargo-profile",
                "--build-jobs",
                "--cargo-quiet",
                "--cargo-verbose",
            ],
            _ => ["--profile", "--jobs", "--quiet", "--verbose"],
        };
        let name = self.profile_name(goal);
        let definition = TEST_PROFILE.iter().filter(|_| name == TEST_PROFILE_NAME);
        Words(self.resolution_words())
            .each("--bin", &self.bin)
            .each("--example", &self.example)
            .each(
                "--config",
                definition.map(|setting| format!("profile.{name}.{setting}")),
            )
            .each(profile, [name])
            .each(jobs, &self.jobs)
            .flag("--keep-going", self.keep_going)
            .flag("--ignore-rust-version", self.ignore_rust_version)
            .flag("--timings", self.timings)
            .flag(quiet, self.quiet)
            .flag(verbose, self.verbose > 0)
            .flag(verbose, self.verbose > 1)
            .0
    }
}

impl BuildSelection {
    pub(super) fn package_words(&self) -> Vec<OsString> {
        Words::default()
            .flag("--workspace", self.workspace)
            .each("--exclude", &self.exclude)
            .0
    }

    pub(super) fn needs_dev_dependencies(&self) -> bool {
        self.examples
            || self.tests
            || self.benches
            || self.all_targets
            || !self.test.is_empty()
            || !self.bench.is_empty()
    }

    pub(super) fn words(&self) -> Vec<OsString> {
        Words(self.package_words())
            .flag("--lib", self.lib)
            .flag("--bins", self.bins)
            .flag("--examples", self.examples)
            .each("--test", &self.test)
            .flag("--tests", self.tests)
            .each("--bench", &self.bench)
            .flag("--benches", self.benches)
            .flag("--all-targets", self.all_targets)
            .0
    }
}
