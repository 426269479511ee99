//! What a reader must know before believing the figures.

use super::{Subject, units};
use crate::analysis::{self, CallTree, ENOUGH_TICKS, Metric, filter};
use crate::profile::{Reads, Run};

pub const WHAT_BYTES_MEAN: &str =
    "Bytes are totals allocated, not live memory; C malloc and mmap are not seen.";

/// The run's own notes, then whatever the figures themselves give cause for.
pub fn all(subject: &Subject) -> Vec<String> {
    let mut notes = subject.tree.profile.run.notes.clone();
    notes.extend(on_trust(subject, &Metric::ALL));
    notes
}

/// What the figures of some metrics give cause for.
pub fn on_trust(subject: &Subject, metrics: &[Metric]) -> Vec<String> {
    use Metric::*;
    type Note<'a> = &'a dyn Fn() -> Option<String>;

    let (tree, run) = (&subject.tree, &subject.tree.profile.run);
    let (times, states) = (&[Cpu, Wall][..], &[Lag, Use, Drag, Void][..]);
    let is_of_plain_speed = slowing(run).is_none();
    let notes: [(&[Metric], bool, Note); 9] = [
        (&[Cpu], true, &|| doubt(tree, Cpu)),
        (times, true, &|| slowing(run)),
        (&Metric::ALL, true, &|| no_data(tree, Entries)),
        (&[Allocs, Bytes, Words], !run.allocations_seen, &|| {
            no_data(tree, Allocs)
        }),
        (&[Wall], run.wall, &|| doubt(tree, Wall)),
        (states, true, &|| doubt(tree, Drag)),
        (states, true, &|| few_censuses(tree)),
        (times, is_of_plain_speed, &|| own_share(subject)),
        (times, is_of_plain_speed, &|| distortion(subject)),
    ];
    let applying = notes.into_iter().filter(|(about, applies, _)| {
        *applies && about.iter().any(|metric| metrics.contains(metric))
    });
    applying.filter_map(|(.., note)| note()).collect()
}

/// For output that has no line on how the program ended.
pub fn on_endings(run: &Run) -> impl Iterator<Item = String> {
    let unusual = run.endings.iter().filter(|ending| !ending.is_success());
    unusual.map(|ending| format!("The program {ending}, so it may not have done all its work."))
}

/// The run's own notes that bear on one metric, and any doubt about it.
pub fn about(tree: &CallTree, metric: Metric) -> Vec<String> {
    let run_notes = tree.profile.run.notes.iter().cloned();
    let run_notes = run_notes.filter(|note| metric.is_of_the_heap() || !is_about_the_heap(note));
    let slowing =
        slowing(&tree.profile.run).filter(|_| matches!(metric, Metric::Cpu | Metric::Wall));
    run_notes
        .chain(doubt(tree, metric))
        .chain(slowing)
        .collect()
}

/// A note that is about the heap alone says so in its first words.
pub fn is_about_the_heap(note: &str) -> bool {
    let starts = ["The peak ", "The heap's ", "Live bytes ", "Drag and void "];
    starts.iter().any(|start| note.starts_with(start))
}

fn slowing(run: &Run) -> Option<String> {
    let mode = match (Metric::Use.is_measured(run), run.has_probes()) {
        (true, _) => "--ldv",
        (_, true) => "--values",
        _ => return None,
    };
    Some(format!(
        "`{mode}` slows every read, so times are not those of a plain build."
    ))
}

/// Why there is nothing to show of a metric, and what to do about it; `None` if there is something.
pub fn no_data(tree: &CallTree, metric: Metric) -> Option<String> {
    /// Even the slowest kernel clock ticks several times in this.
    const LONG_ENOUGH_NS: u64 = 100_000_000;
    const LENGTHEN: &str = "Give it more work, or sum many runs with `--repeat N`.";

    if tree.has_data(metric) {
        return None;
    }
    let run = &tree.profile.run;
    Some(match metric {
        _ if metric.is_measured(run) && analysis::filter::is_filtered(run) => format!(
            "The stacks that the filters leave have nothing of the metric {}.",
            metric.name()
        ),
        Metric::Entries => {
            "No cost centre was entered. Use `--auto`, or put #[cost_centre] on functions that the program calls."
                .into()
        }
        _ if !run.allocations_seen && !matches!(metric, Metric::Cpu | Metric::Wall) => {
            "Allocations are unknown, because the program's global allocator was out of ccprof's \
             reach. Choose it with a plain #[global_allocator], in a crate that could be instrumented; \
             a library that is both a cdylib and an rlib must choose one."
                .into()
        }
        Metric::Allocs | Metric::Bytes | Metric::Words => {
            "Nothing was allocated through Rust's global allocator. Try the metric entries or cpu."
                .into()
        }
        Metric::Cpu if run.cpu_ns >= LONG_ENOUGH_NS => format!(
            "No CPU tick fell in {} of CPU time, so time by centre is unknown. If that is the sum \
             of many short threads or runs, give each more work; `--repeat N` may also help.",
            units::time(run.cpu_ns)
        ),
        Metric::Cpu => format!(
            "No CPU tick fell, so time by centre is unknown: the program ran too briefly. {LENGTHEN}"
        ),
        _ if metric.is_of_the_heap() && filter::is_of_one_thread(run) => {
            "The heap's figures belong to no thread, so `--thread` cannot be used with them.".into()
        }
        Metric::Peak | Metric::Live if run.heap.is_none() => {
            "Live blocks were not followed. Run again with `--heap`.".into()
        }
        Metric::Peak => "Nothing was allocated through Rust's global allocator.".into(),
        Metric::Live => "Every block had been freed at exit.".into(),
        Metric::Void if run.heap == Some(Reads::Declared) => {
            "Void is unknown, because only the reads that `used` declares were seen.".into()
        }
        Metric::Lag | Metric::Use | Metric::Drag | Metric::Void => match metric.is_measured(run) {
            true => format!("No census found a block in the state {}.", metric.name()),
            false => "The uses of blocks were not followed. Run again with `--ldv`.".into(),
        },
        Metric::Wall if !run.wall => "Wall time was not sampled. Run again with `--wall`.".into(),
        Metric::Wall => format!(
            "No wall-clock tick fell, so wall time is unknown: the program ran too briefly. {LENGTHEN}"
        ),
    })
}

fn doubt(tree: &CallTree, metric: Metric) -> Option<String> {
    match (metric, tree.profile.run.heap) {
        (Metric::Drag | Metric::Void, Some(Reads::OfRust)) => {
            return Some("Drag and void are upper bounds: some of this program's reads may not be seen. Those are reads by other languages, shared libraries, assembly and some system calls, and of the first bytes of a block that is not aligned to 8. `ccprof_rt::used` declares one.".into());
        }
        (Metric::Drag | Metric::Void, Some(Reads::WithDrops)) => {
            return Some("Drag and void are lower bounds: the program was stripped or linked again after `cargo ccprof build`, so its drops count as uses.".into());
        }
        _ => {}
    }
    let ticks = metric.ticks(tree.total())?;
    no_data(tree, metric).or_else(|| {
        (ticks < ENOUGH_TICKS).then(|| {
            format!(
                "{} rests on {}, too few to trust: a share may be {:.0} points out. Give the \
                 program more work, or sum many runs with `--repeat N`.",
                units::heading(metric),
                units::ticks(ticks),
                (0..=ticks)
                    .map(|some| analysis::margin(some, ticks))
                    .fold(0.0, f64::max),
            )
        })
    })
}

fn few_censuses(tree: &CallTree) -> Option<String> {
    const ENOUGH: u64 = 10;

    let taken = tree.profile.heap.timeline.censuses_taken;
    (Metric::Use.is_measured(&tree.profile.run) && taken < ENOUGH).then(|| {
        format!(
            "Lag, use, drag and void rest on {}, too few to trust. Give the program more work, or call `ccprof_rt::mark` between its phases.",
            units::counted(taken, "census", "censuses")
        )
    })
}

/// Measured, so it covers what the cost of an entry does not, such as making new stacks.
fn own_share(subject: &Subject) -> Option<String> {
    const LEAST_TICKS: u64 = 5;

    let ticks = analysis::tick_table(&subject.tree, &subject.centres).total;
    let on_cpu = ticks.count() - ticks.blocked;
    let remedy = match subject.tree.profile.run.has_probes() {
        true => "A run without --values gives",
        false => "Fewer centres give",
    };
    (ticks.profiler >= LEAST_TICKS && ticks.profiler >= on_cpu / 4).then(|| {
        format!(
            "The profiler's own code took {} of the CPU ticks, so a plain build is faster and spends its time differently. {remedy} a truer picture.",
            units::share(ticks.profiler, on_cpu)
        )
    })
}

fn distortion(subject: &Subject) -> Option<String> {
    const NAMED: usize = 3;

    let flagged = analysis::distorted(&subject.tree, &subject.centres);
    if flagged.is_empty() {
        return None;
    }
    let mut names: Vec<String> = (flagged.iter().take(NAMED))
        .map(|c| {
            format!(
                "{} (at most {} a call)",
                c.frame.name,
                units::time(c.call_ns)
            )
        })
        .collect();
    if flagged.len() > NAMED {
        names.push(format!(
            "and {} more",
            units::count((flagged.len() - NAMED) as u64)
        ));
    }
    Some(format!(
        "The profiler's own overhead, about {} an entry, distorts the time of centres this small: \
         {}. Counts stay exact; #[cost_centre(skip)] or --auto-exclude exempts a function.",
        units::time(analysis::entry_overhead_ns(subject.tree.profile)),
        names.join(", "),
    ))
}
