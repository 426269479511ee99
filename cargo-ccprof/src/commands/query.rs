//! `cargo ccprof query`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitStatus;

use anyhow::{Result, ensure};

use super::reading;
use crate::analysis::{Metric, query};
use crate::{output, view};

/// Look up one function or one stack, without loading the rest of the profile
#[derive(Debug, clap::Args)]
#[command(allow_missing_positional = true)]
pub struct Args {
    /// A profile file, an output folder, or a folder of recordings [default: the latest run]
    profile: Option<PathBuf>,

    /// A function's name or a part that only it has; a stack, with `;` between its names; a pattern
    /// that ends in one function, such as `load;**;parse`; or an id
    #[arg(value_name = "WHAT", required = true, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    what: String,

    /// What to rank a function's stacks by [default: cpu, then bytes]
    #[arg(long, value_enum)]
    metric: Option<Metric>,

    /// How many of a function's stacks to list
    #[arg(long, value_name = "N", default_value = "20")]
    limit: NonZeroUsize,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<ExitStatus> {
    ensure!(
        args.profile.is_some() || !output::is_profile(args.what.as_ref()),
        "{} is a profile; name a function or a stack after it",
        args.what
    );
    let store = output::open_store(args.profile.as_deref())?;
    let answer = query::answer(&store, &args.what, args.metric, args.limit.get())?;
    if let Some(metric) = args.metric {
        ensure!(
            metric.is_measured(&answer.run),
            "this profile did not measure {}",
            metric.name()
        );
    }
    reading::print(|out| match args.json {
        true => writeln!(out, "{}", view::query::json(&answer)),
        false => write!(out, "{}", view::query::text(&answer, args.metric)),
    })?;
    Ok(ExitStatus::default())
}
