//! `cargo ccprof check`.

use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::gate::{self, Allowed, Verdict};
use super::reading::{self, growth_percentage};
use crate::analysis::budgets::{self, Budget, Fault};
use crate::analysis::fitness::{self, Obstacle};
use crate::analysis::{CallTree, Metric};
use crate::profile::{Ending, Quoting, printable};
use crate::{output, view};

const DEFAULT_FILE: &str = "ccprof-budgets.toml";

/// Hold a profile against budgets, and exit with status 3 if one is exceeded, or 4 if the run cannot be judged
#[derive(Debug, clap::Args)]
pub struct Args {
    /// A profile file, an output folder, or a folder of recordings [default: the latest run]
    profile: Option<PathBuf>,

    /// The budgets [default: ccprof-budgets.toml, here or in a folder above]
    #[arg(long, value_name = "FILE")]
    budgets: Option<PathBuf>,

    /// Write the budgets from this profile, instead of checking it
    #[arg(long)]
    write: bool,

    /// With --write, allow this much more than the profile spent
    #[arg(long, value_name = "PERCENT", value_parser = growth_percentage, allow_negative_numbers = true)]
    #[arg(default_value_t = 0.0, requires = "write")]
    slack: f64,

    /// With --write, what to limit, parted by commas [default: allocs, bytes, and after --heap peak and live]
    #[arg(long, value_enum, value_delimiter = ',', requires = "write")]
    metric: Vec<Metric>,

    #[command(flatten)]
    allowed: Allowed,
}

pub fn run(args: Args) -> Result<ExitStatus> {
    gate::refusing_unrecorded(check(args))
}

fn check(args: Args) -> Result<ExitStatus> {
    let is_toml = |path: &&PathBuf| path.extension().is_some_and(|it| it == "toml");
    if let Some(path) = args.profile.as_ref().filter(is_toml) {
        bail!(
            "{0} is no profile; for budgets, write `--budgets {0}`",
            path.display()
        );
    }
    let file = args.budgets.clone().unwrap_or_else(nearest_file);
    let load = || {
        let path = output::chosen_or_current(args.profile.as_deref())?;
        output::load_profile(Some(&path), Quoting::None)
    };
    if args.write {
        return write(&CallTree::new(&load()?), &args, &file);
    }
    ensure!(
        file.exists(),
        "there is no {}; make it from a run with `cargo ccprof check --write`, or name another with --budgets",
        file.display()
    );
    let file_name = printable(&file.to_string_lossy()).into_owned();
    let explain = |faults: Vec<Fault>| {
        let lines = faults
            .iter()
            .map(|it| format!("{file_name}:{}: {}", it.line, printable(&it.message)));
        anyhow!(Vec::from_iter(lines).join("\n       "))
    };
    let text = String::from_utf8(fs_err::read(&file)?).ok();
    let text = text.with_context(|| {
        format!("{file_name} is not in UTF-8, as TOML must be; save it again as that")
    })?;
    let budgets = budgets::parse(&text).map_err(|fault| explain(vec![fault]))?;

    let profile = load()?;
    let tree = CallTree::new(&profile);
    if let Some(status) = refuse(&tree, &budgets, &args.allowed.endings)? {
        return Ok(status);
    }
    let checked = budgets::check(&tree, &budgets);
    let text = view::budgets::outcomes(&tree, &file_name, &checked);
    reading::print(|out| out.write_all(text.as_bytes()))?;
    ensure!(
        checked.faults.is_empty(),
        "{}\n       If the code has gone, delete its budget.",
        explain(checked.faults)
    );
    let is_over = checked.outcomes.iter().any(|it| it.is_over());
    Ok(if is_over {
        Verdict::Failed
    } else {
        Verdict::Passed
    }
    .into())
}

fn nearest_file() -> PathBuf {
    let depth = std::env::current_dir().map_or(1, |here| here.components().count());
    let mut candidates = (0..depth).map(|up| PathBuf::from("../".repeat(up) + DEFAULT_FILE));
    candidates
        .find(|it| it.exists())
        .unwrap_or_else(|| DEFAULT_FILE.into())
}

/// Says why, and gives the status, if the run might meet the limits only for want of figures.
fn refuse(tree: &CallTree, budgets: &[Budget], allowed: &[Ending]) -> Result<Option<ExitStatus>> {
    let limits = || {
        let budgets = budgets.iter();
        budgets.flat_map(|budget| budget.limits.iter().map(move |it| (budget, it)))
    };
    let is_limited = |metric: &Metric| limits().any(|(_, limit)| limit.metric == *metric);
    let metrics = Vec::from_iter(Metric::ALL.into_iter().filter(is_limited));
    let mut obstacles = fitness::obstacles(&tree.profile.run, &metrics, allowed);
    for (budget, limit) in limits().filter(|(_, limit)| !tree.has_data(limit.metric)) {
        let needs_ticks = match limit.metric {
            // Without ticks the clocks still give the total, and no stack took longer than that.
            Metric::Cpu => budget.pattern.is_some() && tree.cpu_ns() > limit.most,
            metric => metric == Metric::Wall,
        };
        let obstacle = Obstacle::Unmeasured(limit.metric);
        obstacles.extend((needs_ticks && !obstacles.contains(&obstacle)).then_some(obstacle));
    }
    if obstacles.is_empty() {
        return Ok(None);
    }
    let text = view::budgets::refusal(tree, &obstacles);
    reading::print(|out| out.write_all(text.as_bytes()))?;
    Ok(Some(Verdict::CannotJudge.into()))
}

fn write(tree: &CallTree, args: &Args, file: &Path) -> Result<ExitStatus> {
    let run = &tree.profile.run;
    let wanted = match (&args.metric[..], run.heap) {
        ([], None) => &[Metric::Allocs, Metric::Bytes][..],
        ([], Some(_)) => &[Metric::Allocs, Metric::Bytes, Metric::Peak, Metric::Live],
        (chosen, _) => chosen,
    };
    let metrics = Vec::from_iter(Metric::ALL.into_iter().filter(|it| wanted.contains(it)));
    let budgets = budgets::from_run(tree, &metrics, args.slack);
    if let Some(status) = refuse(tree, &budgets, &args.allowed.endings)? {
        return Ok(status);
    }
    output::write_budgets(file, &view::budgets::file(&budgets))?;
    for note in &run.notes {
        crate::console::print_note(&printable(note));
    }
    crate::console::print_status(&format!("wrote {}", file.display()));
    Ok(Verdict::Passed.into())
}
