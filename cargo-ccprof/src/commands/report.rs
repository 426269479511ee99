//! `cargo ccprof report`.

use anyhow::Result;

use super::reading::{self, Selection, percentage};
use crate::{output, view};

/// Print a profile's tables: all that have data, or the chosen ones
#[derive(Debug, clap::Args)]
pub struct Args {
    /// Costs by centre, ticks by category, and the hottest functions and lines
    #[arg(long)]
    flat: bool,

    /// Individual and inherited costs by stack
    #[arg(long)]
    tree: bool,

    /// Who held the heap at its peak and at exit, and how blocks came and went (needs a run with --heap)
    #[arg(long)]
    heap: bool,

    /// Lag, use, drag and void by stack, the most wasteful first (needs a run with --ldv)
    #[arg(long)]
    ldv: bool,

    /// The usual values, strides and call targets of each site, by what there is to gain
    #[arg(long)]
    values: bool,

    /// What to change, by measured cost: each finding with its evidence, its line and the usual fix
    #[arg(long)]
    advice: bool,

    /// Percentiles of each centre's duration (needs a run with --latency)
    #[arg(long)]
    latency: bool,

    /// Totals and top centres by thread name
    #[arg(long)]
    threads: bool,

    /// Sum the rows below this share into one; 0 shows all [default: show the largest rows]
    #[arg(long, value_name = "PERCENT", value_parser = percentage, allow_negative_numbers = true)]
    cutoff: Option<f64>,

    #[command(flatten)]
    selection: Selection,

    /// Also open the report's page in a browser
    #[arg(long)]
    open: bool,
}

pub fn run(args: Args) -> Result<()> {
    let profile = args.selection.load_upright()?;
    let contents = view::Contents {
        flat: args.flat,
        tree: args.tree,
        heap: args.heap,
        ldv: args.ldv,
        advice: args.advice,
        values: args.values,
        latency: args.latency,
        threads: args.threads,
        invert: args.selection.filters.invert,
        cutoff_percent: args.cutoff,
    };
    let text = view::report(&profile, contents);
    reading::print(|out| out.write_all(text.as_bytes()))?;
    if args.open {
        output::open_report(&profile)?;
    }
    Ok(())
}
