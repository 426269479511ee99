//! `cargo ccprof test` and `cargo ccprof bench`.

use std::ffi::OsString;
use std::process::ExitStatus;

use anyhow::Result;

use super::profiling::window::Watched;
use super::profiling::{Profiling, Recorded};
use crate::run::signals::Relay;
use crate::run::{BuildSelection, Goal, harness};
use crate::{output, recording};

/// Run the tests as `cargo test` does, optimised but with debug assertions, and write one profile of them all
#[derive(clap::Args)]
pub struct TestArgs {
    /// Run them with `cargo nextest run`, which gets the arguments after `--`
    #[arg(long)]
    nextest: bool,

    /// Run only the doctests, which are not recorded
    #[arg(long, conflicts_with = "nextest")]
    doc: bool,

    #[command(flatten)]
    common: Common,
}

/// Run the benchmarks as `cargo bench` does, and write one profile of them all
#[derive(clap::Args)]
pub struct BenchArgs {
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
struct Common {
    /// Run only those whose names contain this
    #[arg(value_name = "FILTER")]
    filters: Vec<OsString>,

    /// Arguments for the harness
    #[arg(value_name = "ARGS", last = true)]
    arguments: Vec<OsString>,

    /// Only build them
    #[arg(long)]
    no_run: bool,

    /// Go on after a failure
    #[arg(long)]
    no_fail_fast: bool,

    #[command(flatten)]
    profiling: Profiling,

    #[command(flatten)]
    selection: BuildSelection,
}

pub fn test(args: TestArgs) -> Result<ExitStatus> {
    let goal = if args.nextest {
        Goal::Nextest
    } else {
        Goal::Test
    };
    run(goal, args.common, args.doc)
}

pub fn bench(args: BenchArgs) -> Result<ExitStatus> {
    run(Goal::Bench, args.common, false)
}

/// Gives cargo's exit status.
fn run(goal: Goal, args: Common, only_doctests: bool) -> Result<ExitStatus> {
    let flags = [
        ("--doc", only_doctests),
        ("--no-run", args.no_run),
        ("--no-fail-fast", args.no_fail_fast),
    ];
    let flags = flags.into_iter().filter(|(_, is_set)| *is_set);
    let mut words = Vec::from_iter(flags.map(|(flag, _)| OsString::from(flag)));
    words.extend(args.filters);
    words.extend((goal != Goal::Nextest && !args.arguments.is_empty()).then(|| "--".into()));
    words.extend(args.arguments);

    let build = args.profiling.prepare(goal, &args.selection)?;
    Recorded::with(&build, |recorded| {
        let folder = &recorded.folder;
        let mut relay = Relay::start()?;
        let runs = harness::run(
            &build,
            &words,
            &folder.recordings(),
            &recorded.copy,
            args.profiling.repeat,
            &mut relay,
        )?;
        // The build failed, and cargo has said why, or there was nothing to run.
        if recording::files_in(&folder.recordings())?.is_empty() {
            if runs.status.success() && !args.no_run && !words.contains(&"--list".into()) {
                crate::print_warning(
                    "nothing was recorded, so there is no profile; doctests and the tests of procedural macros do not record",
                );
            }
            if !runs.status.success() {
                output::note_failed_build(&build.project());
            }
            folder.discard()?;
            return Ok(runs.status);
        }
        build.warn_of_idle_patterns();
        let command = ["cargo"].iter().chain(goal.words()).map(OsString::from);
        let command = Vec::from_iter(command.chain(words));
        let command = args.profiling.kept(&command, 1 + goal.words().len());
        args.profiling
            .finish(&build, &command, recorded, runs, Watched::default())
    })
}
