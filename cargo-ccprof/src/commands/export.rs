//! `cargo ccprof export`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;

use super::reading::{self, Selection};
use crate::analysis::{CallTree, Metric};
use crate::{export, output};

/// Write a profile in a format for other tools
#[derive(Debug, clap::Args)]
pub struct Args {
    /// The format to write
    #[arg(long, value_enum)]
    format: Format,

    /// What to weigh stacks by [default: cpu if a tick fell, else entries]
    #[arg(long, value_enum)]
    metric: Option<Metric>,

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
}

pub fn run(args: Args) -> Result<()> {
    let profile = args.selection.load()?;
    let tree = CallTree::new(&profile);
    let metric = args.metric.unwrap_or(Metric::Entries);
    let write = |out: &mut dyn Write| match args.format {
        Format::Folded => export::folded::write(&tree, metric, out),
        Format::Json => export::json::write(&tree, out),
    };
    match &args.output {
        Some(path) => {
            let mut content = Vec::new();
            write(&mut content)?;
            output::write_export(path, &content)
        }
        None => reading::print(write),
    }
}
