//! `cargo ccprof export`.

use std::io::{self, IsTerminal};
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::ValueEnum;

use super::reading::{self, Selection};
use crate::analysis::filter::{self, Detail};
use crate::analysis::{CallTree, Metric};
use crate::export::{self, ghc, memprof, pprof};
use crate::profile::{Profile, printable};
use crate::view::Chart;
use crate::{output, view};

/// Write a profile in a format for other tools
#[derive(Debug, clap::Args)]
pub struct Args {
    /// The format to write
    #[arg(long, value_enum)]
    format: Format,

    /// What to weigh stacks by, or to show first [default: cpu if a tick fell, else entries]
    #[arg(long, value_enum)]
    metric: Option<Metric>,

    /// With --format svg or hp, which chart of the heap over time to give
    #[arg(long, value_enum, conflicts_with = "metric")]
    chart: Option<Chart>,

    /// With --format pprof, a label for every sample; an empty value takes a default one away
    #[arg(long = "label", value_name = "KEY=VALUE")]
    labels: Vec<pprof::Label>,

    /// With --format memprof, the version to write [default: 4]
    #[arg(long, value_enum, value_name = "VERSION")]
    memprof_version: Option<memprof::Version>,

    #[command(flatten)]
    selection: Selection,

    /// Write to this file [default: stdout, as with `-`]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Format {
    /// `stack value` lines of one metric
    Folded,
    /// Everything, in ccprof's own schema
    Json,
    /// A flamegraph of one metric
    Svg,
    /// Every metric, for `go tool pprof`, Pyroscope and Parca
    Pprof,
    /// Every metric, or the chosen one, for speedscope
    Speedscope,
    /// Every metric as a call graph, for KCachegrind and callgrind_annotate
    Callgrind,
    /// Allocations, and under --heap their lives, for DHAT's viewer
    Dhat,
    /// Entries, time and bytes, as GHC's report has them
    GhcProf,
    /// The same as GHC's JSON
    GhcJson,
    /// The heap over time, for hp2ps (needs a run with --heap)
    Hp,
    /// Allocation contexts, as an indexed LLVM profile
    Memprof,
}

pub fn run(mut args: Args) -> Result<()> {
    args.output.take_if(|file| *file == Path::new("-"));
    args.check()?;
    let mut profile = args.selection.load_upright()?;
    let has_ticks = profile.records.iter().any(|it| it.costs.cpu_ns > 0);
    let usual = if has_ticks {
        Metric::Cpu
    } else {
        Metric::Entries
    };
    let metric = args.metric.unwrap_or(usual);
    let trust_notes = match args.format {
        // A graph finds its own, unless it is inverted.
        Format::Svg if !args.selection.filters.invert || args.chart.is_some() => Vec::new(),
        _ => view::trust_notes(&profile, &args.metrics_held(metric)),
    };
    profile.run.notes.extend(trust_notes.iter().cloned());
    let profile = args.turned(profile)?;
    let tree = CallTree::new(&profile);
    // These two carry their notes, and say themselves what is unknown.
    if !matches!(args.format, Format::Json | Format::Svg) {
        args.check_figures(&tree, metric)?;
    }

    let to = args.output.as_deref();
    match args.format {
        Format::Folded => deliver(to, |out| export::folded::write(&tree, metric, out)),
        Format::Json => {
            if profile.has_source_text() {
                let text = "The export holds source text, which `--no-source` leaves out.";
                crate::console::print_status(text);
            }
            deliver(to, |out| export::json::write(&tree, &trust_notes, out))
        }
        Format::Svg => {
            let svg = match args.chart {
                Some(chart) => view::chart(&tree, chart)?,
                None => view::flamegraph(&profile, metric)?,
            };
            deliver(to, |out| out.write_all(svg.as_bytes()))
        }
        Format::Pprof => deliver(to, |out| pprof::write(&tree, metric, &args.labels, out)),
        Format::Speedscope => {
            let is_other =
                |&other: &Metric| args.metric.is_none() && other != metric && tree.has_data(other);
            let others = Metric::ALL.into_iter().filter(is_other);
            let metrics = Vec::from_iter([metric].into_iter().chain(others));
            deliver(to, |out| export::speedscope::write(&tree, &metrics, out))
        }
        Format::Callgrind => deliver(to, |out| export::callgrind::write(&tree, metric, out)),
        Format::Dhat => deliver(to, |out| export::dhat::write(&tree, out)),
        Format::GhcProf => deliver(to, |out| ghc::prof::write(&tree, out)),
        Format::GhcJson => deliver(to, |out| ghc::json::write(&tree, out)),
        Format::Hp if args.wants_states() => {
            deliver(to, |out| ghc::hp::write_by_state(&profile, out))
        }
        Format::Hp => deliver(to, |out| ghc::hp::write_by_stack(&tree, out)),
        Format::Memprof => {
            let file = memprof::encode(&tree, args.memprof_version.unwrap_or_default())?;
            file.note.into_iter().for_each(print_note);
            deliver(to, |out| out.write_all(&file.bytes))
        }
    }
}

impl Args {
    /// Whatever can be refused before the profile is read.
    fn check(&self) -> Result<()> {
        let format = self.format;
        ensure!(
            self.chart.is_none() || matches!(format, Format::Svg | Format::Hp),
            "--chart needs --format svg or --format hp"
        );
        ensure!(
            self.labels.is_empty() || format == Format::Pprof,
            "--label needs --format pprof"
        );
        ensure!(
            self.memprof_version.is_none() || format == Format::Memprof,
            "--memprof-version needs --format memprof"
        );
        ensure!(
            !(matches!(format, Format::Pprof | Format::Memprof)
                && is_terminal(self.output.as_deref())),
            "{} is binary, and would garble the terminal; name a file with -o, or redirect stdout",
            format.name()
        );
        Ok(())
    }

    fn metrics_held(&self, chosen: Metric) -> Vec<Metric> {
        match self.format {
            Format::Json | Format::Pprof | Format::Callgrind => Metric::ALL.into(),
            Format::Speedscope if self.metric.is_none() => Metric::ALL.into(),
            _ => self.metrics_needed(chosen),
        }
    }

    /// Those that the format cannot do without.
    fn metrics_needed(&self, chosen: Metric) -> Vec<Metric> {
        match self.format {
            Format::Dhat | Format::Memprof => vec![Metric::Bytes],
            Format::GhcProf | Format::GhcJson => vec![Metric::Bytes, Metric::Cpu],
            Format::Hp if self.wants_states() => vec![Metric::Drag],
            Format::Hp => vec![Metric::Peak],
            _ => vec![chosen],
        }
    }

    /// Applies `--invert`.
    fn turned(&self, profile: Profile) -> Result<Profile> {
        if !self.selection.filters.invert {
            return Ok(profile);
        }
        let instead = match self.format {
            Format::Svg if self.chart.is_none() => {
                return Ok(filter::inverted(profile, Detail::Visible));
            }
            // Their bands already start at the centre that allocated.
            Format::Svg | Format::Hp => return Ok(profile),
            Format::Callgrind => "`callgrind_annotate --tree=caller` and KCachegrind show callers",
            Format::GhcProf => "`--format ghc-json` and `cargo ccprof report` take --invert",
            Format::Memprof => "Its stacks already start at the centre that allocated",
            _ => return Ok(filter::inverted(profile, Detail::Full)),
        };
        bail!(
            "--invert would make {}'s figures by centre false. {instead}.",
            self.format.name()
        )
    }

    /// Fails if an unknown figure would be written as zero. Otherwise gives the notes, for which
    /// few formats have a place.
    fn check_figures(&self, tree: &CallTree, metric: Metric) -> Result<()> {
        let shown = self.metrics_needed(metric);
        let run = &tree.profile.run;
        for &needed in shown.iter().chain([&metric]) {
            if !needed.is_measured(run) {
                let what = match needed == metric {
                    true => metric.name().into(),
                    false => self.format.name(),
                };
                bail!(
                    "cannot export {what}. {}",
                    view::no_data(tree, needed).unwrap_or_default()
                );
            }
        }
        let gaps = shown
            .iter()
            .filter_map(|&metric| view::no_data(tree, metric))
            .filter(|gap| !run.notes.contains(gap));
        for note in run.notes.iter().cloned().chain(gaps) {
            print_note(&note);
        }
        Ok(())
    }

    fn wants_states(&self) -> bool {
        use Metric::{Drag, Lag, Use, Void};
        matches!(self.chart, Some(Chart::Ldv))
            || matches!(self.metric, Some(Lag | Use | Drag | Void))
    }
}

impl Format {
    fn name(self) -> String {
        let value = self.to_possible_value();
        value.map_or_else(String::new, |value| value.get_name().into())
    }
}

fn print_note(note: &str) {
    crate::console::print_note(&printable(note));
}

fn is_terminal(file: Option<&Path>) -> bool {
    let Some(file) = file else {
        return io::stdout().is_terminal();
    };
    // Opening a named pipe would wait for its other end.
    let is_device = file
        .metadata()
        .is_ok_and(|found| found.file_type().is_char_device());
    is_device && std::fs::File::open(file).is_ok_and(|device| device.is_terminal())
}

fn deliver(file: Option<&Path>, fill: impl output::Fill) -> Result<()> {
    match file {
        Some(file) => output::write_export(file, fill),
        None => reading::print(fill),
    }
}
