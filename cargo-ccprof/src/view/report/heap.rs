//! Who held the heap, and how its blocks came and went.

use std::cmp::Reverse;

use crate::analysis::{self, Cutoff, Metric, percent};
use crate::profile::{Churn, HeapStack, Profile};
use crate::view::cost_table::more;
use crate::view::document::{Block, Row, Section, Table};
use crate::view::{Subject, notes, text, units};

/// How many frames name a stack.
pub const FRAMES: usize = 4;
const LIFETIMES: [&str; 5] = ["<10 ms", "<100 ms", "<1 s", "<10 s", "longer"];

pub fn sections(subject: &Subject, cutoff: Cutoff) -> Vec<Section> {
    let (tree, profile) = (&subject.tree, subject.tree.profile);
    if profile.run.heap.is_none() {
        let blocks = Vec::from_iter(notes::no_data(tree, Metric::Peak).map(Block::Paragraph));
        return vec![Section {
            title: "Heap",
            blocks,
        }];
    }
    let mut sections = vec![holders(subject, cutoff), churn(profile, cutoff)];
    let marks = Vec::from_iter(profile.heap.timeline.marks.iter().map(|mark| {
        let censuses = profile.heap.timeline.censuses.iter();
        let live = censuses
            .rev()
            .find(|census| census.time_ns <= mark.time_ns)
            .map_or(0, |census| census.live);
        Row {
            figures: vec![units::time(mark.time_ns), units::bytes(live)],
            label: mark.text.clone(),
        }
    }));
    if !marks.is_empty() {
        sections.push(Section {
            title: "Marks",
            blocks: vec![Block::Table(Table::new(&["time", "live"], "mark", marks))],
        });
    }
    sections
}

/// `12.0 MiB at 1.20 s`
pub fn peak(profile: &Profile) -> String {
    let timeline = &profile.heap.timeline;
    format!(
        "{} at {}",
        units::bytes(profile.heap.peak()),
        units::time(timeline.peak_ns)
    )
}

fn holders(subject: &Subject, cutoff: Cutoff) -> Section {
    let (profile, total) = (subject.tree.profile, subject.tree.total().held);
    let (heap, all) = (&profile.heap, sum(profile.heap.stacks.iter()));
    // A census, which may stand for a window's peak, does not count blocks.
    let is_counted = |bytes: u64, blocks: u64| blocks > 0 || bytes == 0;
    let exactly = |bytes, blocks| {
        let mut text = units::counted(bytes, "byte", "bytes");
        if is_counted(bytes, blocks) {
            text += &format!(" in {}", units::counted(blocks, "block", "blocks"));
        }
        text
    };
    let error = match heap.timeline.peak_error {
        0 => String::new(),
        bytes => format!(
            "; the true peak may be up to {} higher",
            units::bytes(bytes)
        ),
    };
    let resident = heap
        .timeline
        .censuses
        .iter()
        .map(|census| census.resident)
        .max()
        .unwrap_or(0);
    let facts = vec![
        (
            "Peak",
            format!(
                "{} ({}){error}",
                peak(profile),
                exactly(total.peak, all.churn.peak_blocks)
            ),
        ),
        (
            "At exit",
            format!(
                "{} ({})",
                units::bytes(total.live),
                exactly(total.live, all.churn.live_blocks)
            ),
        ),
        (
            "Resident",
            format!(
                "{} at most in a census, with code, stacks and the profiler's own memory",
                units::bytes(resident)
            ),
        ),
    ];

    let mut stacks = Vec::from_iter(
        heap.stacks
            .iter()
            .filter(|it| it.held.peak > 0 || it.held.live > 0),
    );
    stacks.sort_by_key(|it| Reverse((it.held.peak, it.held.live)));
    let share =
        |it: &&HeapStack| percent(it.held.peak, total.peak).max(percent(it.held.live, total.live));
    let figures = |it: &HeapStack| {
        vec![
            units::bytes(it.held.peak),
            units::share(it.held.peak, total.peak),
            match is_counted(it.held.peak, it.churn.peak_blocks) {
                true => units::count(it.churn.peak_blocks),
                false => String::new(),
            },
            units::bytes(it.held.live),
            units::count(it.churn.live_blocks),
        ]
    };
    let rows = rows(profile, cutoff.split(&stacks, share), figures, |_| {
        Vec::new()
    });
    let table = Table::new(
        &["peak", "%peak", "blocks", "at exit", "blocks"],
        "allocating stack",
        rows,
    );
    Section {
        title: "Heap",
        blocks: vec![Block::Facts(facts), Block::Table(table)],
    }
}

fn churn(profile: &Profile, cutoff: Cutoff) -> Section {
    let count = |classes: &[u64]| {
        classes
            .iter()
            .fold(0u64, |sum, count| sum.saturating_add(*count))
    };
    let all = sum(profile.heap.stacks.iter()).churn;
    let mut stacks = Vec::from_iter(&profile.heap.stacks);
    stacks.sort_by_key(|it| Reverse(count(&it.churn.sizes)));
    let share = |it: &&HeapStack| {
        percent(count(&it.churn.sizes), count(&all.sizes))
            .max(percent(it.churn.regrown_bytes, all.regrown_bytes))
    };
    let figures = |HeapStack { churn, .. }: &HeapStack| {
        let freed = count(&churn.lifetimes);
        vec![
            units::count(count(&churn.sizes)),
            units::count(freed),
            units::count(churn.temporaries),
            churn
                .lifetime_ns
                .checked_div(freed)
                .map_or_else(String::new, lifetime),
            units::count(churn.growths),
            units::count(churn.most_growths),
            units::bytes(churn.regrown_bytes),
        ]
    };
    let histograms = |it: &HeapStack| {
        let lifetimes = histogram("lifetimes", &it.churn.lifetimes, |class| {
            LIFETIMES[class.min(LIFETIMES.len() - 1)].into()
        });
        histogram("sizes", &it.churn.sizes, size_class)
            .into_iter()
            .chain(lifetimes)
            .collect()
    };
    let rows = rows(profile, cutoff.split(&stacks, share), figures, histograms);
    let titles = [
        "allocs",
        "freed",
        "temporary",
        "mean life",
        "grown",
        "most",
        "regrown",
    ];
    let legend = "`allocs` counts reallocations too. A temporary is freed by its own thread within 10 ms and 8 allocations. `grown` counts reallocations to a larger \
        size, `most` those of one block, and `regrown` the bytes that they may have had to copy.";
    Section {
        title: "Blocks",
        blocks: vec![
            Block::Table(Table::new(&titles, "allocating stack", rows)),
            Block::Paragraph(legend.into()),
        ],
    }
}

/// The clock is no finer than this.
fn lifetime(ns: u64) -> String {
    if ns < 1_000_000 {
        "<1 ms".into()
    } else {
        units::time(ns)
    }
}

fn size_class(class: usize) -> String {
    const LAST: usize = ccprof_recorder::format::SIZE_CLASSES - 1;
    let limit = |class: usize| {
        units::bytes(16 << class)
            .replace(".00", "")
            .replace(".0", "")
    };
    if class < LAST {
        format!("≤{}", limit(class))
    } else {
        format!(">{}", limit(LAST - 1))
    }
}

/// `sizes: ≤16 B 3, ≤64 B 900`, with the fullest classes if there are many.
fn histogram(title: &str, counts: &[u64], class: impl Fn(usize) -> String) -> Option<String> {
    const SHOWN: usize = 6;

    let mut classes = Vec::from_iter(counts.iter().enumerate().filter(|(_, count)| **count > 0));
    classes.sort_by_key(|&(class, count)| Reverse((count, class)));
    let others: u64 = classes
        .iter()
        .skip(SHOWN)
        .fold(0, |sum, (_, count)| sum.saturating_add(**count));
    classes.truncate(SHOWN);
    classes.sort();
    let mut parts = Vec::from_iter(
        classes
            .iter()
            .map(|&(index, count)| format!("{} ×{}", class(index), units::count(*count))),
    );
    parts.extend((others > 0).then(|| format!("others ×{}", units::count(others))));
    (!parts.is_empty()).then(|| format!("{title}: {}", parts.join(", ")))
}

fn sum<'h>(stacks: impl Iterator<Item = &'h HeapStack>) -> HeapStack {
    let mut sum = HeapStack {
        stack: crate::profile::StackId::ROOT,
        held: Default::default(),
        churn: Churn::default(),
    };
    for stack in stacks {
        sum.held += stack.held;
        sum.churn += &stack.churn;
    }
    sum
}

/// A row for each stack that is shown, with lines of `details` below it, and one for all the others.
pub fn rows(
    profile: &Profile,
    (shown, hidden): (Vec<&&HeapStack>, Vec<&&HeapStack>),
    figures: impl Fn(&HeapStack) -> Vec<String>,
    details: impl Fn(&HeapStack) -> Vec<String>,
) -> Vec<Row> {
    let mut rows = Vec::new();
    for stack in shown {
        let blank = vec![String::new(); figures(stack).len()];
        rows.push(Row {
            figures: figures(stack),
            label: text::callers(profile, stack.stack, FRAMES),
        });
        rows.extend(details(stack).iter().map(|line| Row {
            figures: blank.clone(),
            label: format!("  {line}"),
        }));
    }
    if !hidden.is_empty() {
        rows.push(Row {
            label: more(hidden.len(), "stack", "stacks"),
            figures: figures(&sum(hidden.into_iter().copied())),
        });
    }
    rows
}

/// The census's thread may have been kept waiting, or the program stopped.
pub fn gap(profile: &Profile) -> Option<String> {
    let gap = analysis::longest_gap(&profile.heap.timeline.censuses)?;
    Some(format!(
        "No census fell between {} and {}. For that time only the heap's highest point is known, and charts and states go by the census at its end.",
        units::time(gap.start),
        units::time(gap.end)
    ))
}
