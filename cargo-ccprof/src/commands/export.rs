//! `cargo ccprof export`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::reading::{self, Selection};
use crate::analysis::{CallTree, Metric};
use crate::profile::printable;
use crate::{export, output, view};

/// Write a profile in a format for other tools
#[derive(Debug, clap::Args)]
pub struct Args {
    /// The format to write
    #[arg(long, value_enum)]
    format: Format,

    /// What to weigh stacks by [default: cpu if a tick fell, else entries]
    #[arg(long, value_enum)]
    metric: Option<Metric>,

    /// With --format svg, draw the heap over time instead of a flamegraph
    #[arg(long, value_enum, conflicts_with = "metric")]
    chart: Option<view::Chart>,

    /// With --format pprof, a label for every sample; an empty value takes a default one away
    #[arg(long = "label", value_name = "KEY=VALUE")]
    labels: Vec<export::pprof::Label>,

    #[command(flatten)]
    selection: Selection,

    /// Write to this file instead of stdout
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Format {
    /// `stack value` lines of one metric
    Folded,
    /// Everything, in ccprof's own schema
    Json,
    /// A flamegraph of one metric
    Svg,
    /// Every metric, for `go tool pprof`, Pyroscope and Parca
    Pprof,
}

pub fn run(args: Args) -> Result<()> {
    ensure!(
        args.chart.is_none() || matches!(args.format, Format::Svg),
        "--chart needs --format svg"
    );
    let profile = args.selection.load()?;
    let tree = CallTree::new(&profile);
    let metric = args.metric.unwrap_or(match tree.has_data(Metric::Cpu) {
        true => Metric::Cpu,
        false => Metric::Entries,
    });
    let destination = args.output.as_deref();
    match args.format {
        Format::Json => deliver(destination, |out| export::json::write(&tree, out)),
        Format::Pprof => {
            if !metric.is_measured(&profile.run) {
                let reason = view::no_data(&tree, metric).unwrap_or_default();
                bail!("cannot export {}. {reason}", metric.name());
            }
            deliver(destination, |out| {
                export::pprof::write(&tree, metric, &args.labels, out)
            })
        }
        Format::Svg => {
            let svg = match args.chart {
                Some(chart) => view::chart(&tree, chart)?,
                None => view::flamegraph(&profile, metric)?,
            };
            deliver(destination, |out| out.write_all(svg.as_bytes()))
        }
        Format::Folded => {
            let no_data = view::no_data(&tree, metric);
            // No lines would say that the cost was zero.
            if let Some(reason) = &no_data
                && !metric.is_measured(&profile.run)
            {
                bail!("cannot export {}. {reason}", metric.name());
            }
            // The format has no place for notes.
            for note in profile.run.notes.iter().chain(&no_data) {
                let _ = writeln!(io::stderr(), "note: {}", printable(note));
            }
            deliver(destination, |out| export::folded::write(&tree, metric, out))
        }
    }
}

fn deliver(
    file: Option<&Path>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let Some(file) = file else {
        return reading::print(write);
    };
    let mut content = Vec::new();
    write(&mut content)?;
    output::write_export(file, &content)
}
