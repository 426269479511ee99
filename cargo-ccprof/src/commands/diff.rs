//! `cargo ccprof diff`.

use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use anyhow::{Context, Result, bail, ensure};

use super::gate::{self, Allowed, Verdict};
use super::reading::{self, Filters, growth_percentage, percentage};
use crate::analysis::diff::{Comparison, DEFAULT_DRIFT_PERCENT, Gate};
use crate::analysis::fitness;
use crate::analysis::{CallTree, Metric};
use crate::profile::{Ending, Profile};
use crate::view::diff::Report;
use crate::{output, view};

/// Compare two profiles: what grew, shrank, appeared and vanished
#[derive(Debug, clap::Args)]
pub struct Args {
    /// The earlier one: a profile file, an output folder, or a folder of recordings
    old: PathBuf,

    /// The later one [default: the latest run]
    new: Option<PathBuf>,

    /// What to compare, parted by commas [default: all that both measured, but words and use]
    #[arg(long, value_enum, value_delimiter = ',')]
    metric: Vec<Metric>,

    /// Exit with status 3 if the total or any stack, a new one included, grows by more than this, and 4 if a run cannot be judged
    #[arg(long, value_name = "PERCENT", value_parser = growth_percentage, allow_negative_numbers = true)]
    fail_above: Option<f64>,

    /// --fail-above ignores the stacks that have less than this share of the new total
    #[arg(long, value_name = "PERCENT", value_parser = percentage, allow_negative_numbers = true)]
    #[arg(default_value_t = 1.0, requires = "fail_above")]
    negligible: f64,

    #[command(flatten)]
    allowed: Allowed,

    /// How much the machine's speed may differ between the runs; it adds to the noise of times
    #[arg(long, value_name = "PERCENT", value_parser = growth_percentage, allow_negative_numbers = true)]
    #[arg(default_value_t = DEFAULT_DRIFT_PERCENT)]
    drift: f64,

    /// Sum the changes below this share of the total into one; 0 shows all [default: show the largest]
    #[arg(long, value_name = "PERCENT", value_parser = percentage, allow_negative_numbers = true)]
    cutoff: Option<f64>,

    /// Print Markdown, for a pull-request comment
    #[arg(long)]
    markdown: bool,

    /// Also write the text, the Markdown, differential flamegraphs and a page into this folder
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,

    /// Also open the page in a browser
    #[arg(long)]
    open: bool,

    #[command(flatten)]
    source: super::SourceOption,

    #[command(flatten)]
    filters: Filters,
}

pub fn run(args: Args) -> Result<ExitStatus> {
    match args.fail_above {
        Some(_) => gate::refusing_unrecorded(compare(args)),
        None => compare(args),
    }
}

fn compare(args: Args) -> Result<ExitStatus> {
    let new_path = match args.fail_above {
        Some(_) => output::chosen_or_current(args.new.as_deref())?,
        None => output::chosen_or_latest(args.new.as_deref())?,
    };
    let load = |path: &Path| output::load_profile(Some(path), args.source.quoting());
    let (old, new) = std::thread::scope(|scope| {
        let old = scope.spawn(|| load(&args.old));
        let new = load(&new_path);
        (
            old.join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            new,
        )
    });
    let [old, new] = args.filters.apply([old?, new?])?;
    let comparison = Comparison::new(&old, &new, args.drift);
    let is_gate = args.fail_above.is_some();
    if !is_gate {
        check_measured(&args.metric, [(&args.old, &old), (&new_path, &new)])?;
    }
    let mut metrics = Vec::new();
    for metric in &args.metric {
        metrics.extend((!metrics.contains(metric)).then_some(*metric));
    }
    let obstacles = match is_gate {
        true => obstacles(&metrics, [&old, &new], &args.allowed.endings),
        false => Vec::new(),
    };
    metrics.retain(|it| it.is_measured(&old.run) && it.is_measured(&new.run));
    if metrics.is_empty() {
        metrics = comparison.default_metrics();
    }
    let report = Report {
        comparison: &comparison,
        differences: metrics
            .iter()
            .map(|&it| comparison.difference(it))
            .collect(),
        gate: args.fail_above.map(|limit_percent| Gate {
            limit_percent,
            negligible_percent: args.negligible,
        }),
        obstacles,
        are_metrics_chosen: !args.metric.is_empty(),
        is_inverted: args.filters.invert,
        cutoff_percent: args.cutoff,
    };

    let folder = match &args.output {
        None if args.open => Some(output::private_folder()?),
        chosen => chosen.clone(),
    };
    if let Some(folder) = &folder {
        check_folder(folder)?;
        output::write_files(folder, &report.files()?, view::diff::file_names())?;
    }
    let text = if args.markdown {
        report.markdown()
    } else {
        report.text()
    };
    reading::print(|out| out.write_all(text.as_bytes()))?;
    if let Some(folder) = folder.filter(|_| args.open) {
        output::open_page(&folder.join(view::PAGE_FILE))?;
    }
    Ok(ExitStatus::from(match report.breaches().is_empty() {
        _ if !report.obstacles.is_empty() => Verdict::CannotJudge,
        true => Verdict::Passed,
        false => Verdict::Failed,
    }))
}

/// Unless metrics are `chosen`, a gate is meant for allocations and for all that either run measured.
fn obstacles(chosen: &[Metric], sides: [&Profile; 2], allowed: &[Ending]) -> Vec<String> {
    let is_meant = |metric: &Metric| match (chosen, metric) {
        ([], Metric::Allocs) => true,
        ([], Metric::Words | Metric::Use) => false,
        ([], _) => sides.iter().any(|side| metric.is_measured(&side.run)),
        _ => chosen.contains(metric),
    };
    let metrics = Vec::from_iter(Metric::ALL.into_iter().filter(is_meant));
    let mut reasons = Vec::new();
    for (subject, profile) in ["The old run", "The new run"].into_iter().zip(sides) {
        let found = fitness::obstacles(&profile.run, &metrics, allowed);
        if !found.is_empty() {
            let tree = CallTree::new(profile);
            reasons.extend(
                found
                    .iter()
                    .map(|it| view::fitness::reason(subject, &tree, it)),
            );
        }
    }
    if let [Some(old), Some(new)] = sides.map(|side| fitness::run_count(&side.run))
        && old != new
    {
        reasons.push(format!("The sides are sums of different numbers of runs: the old of {old}, and the new of {new}."));
    }
    reasons
}

/// Zeros that mean "unknown" would show as changes.
fn check_measured(chosen: &[Metric], sides: [(&Path, &Profile); 2]) -> Result<()> {
    for &metric in chosen {
        for (path, profile) in sides {
            if !metric.is_measured(&profile.run) {
                let reason = view::no_data(&CallTree::new(profile), metric).unwrap_or_default();
                bail!(
                    "cannot compare {}: {} did not measure it. {reason}",
                    metric.name(),
                    path.display()
                );
            }
        }
    }
    Ok(())
}

/// A run's folder has a page of the same name, which must not be lost.
fn check_folder(folder: &Path) -> Result<()> {
    let is_shared = |name: &String| view::diff::file_names().any(|own| own == *name);
    let mut of_a_run = view::file_names().chain([output::PROFILE_FILE.to_owned()]);
    if let Some(name) = of_a_run.find(|name| !is_shared(name) && folder.join(name).exists()) {
        bail!(
            "{} holds a run's {name}; give the comparison a folder of its own with -o",
            folder.display()
        );
    }
    ensure!(
        !folder.is_file(),
        "{} is a file; -o needs a folder",
        folder.display()
    );
    output::check_files(folder, view::diff::file_names()).context("cannot write the comparison")
}
