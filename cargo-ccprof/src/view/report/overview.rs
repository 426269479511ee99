//! What was run, its totals, and the notes. Every report starts with this.

use std::collections::BTreeSet;

use crate::analysis::{CallTree, Metric};
use crate::profile::Run;
use crate::view::document::{Block, Section};
use crate::view::{Subject, notes, units};

pub fn section(subject: &Subject) -> Section {
    let tree = &subject.tree;
    let (profile, total) = (tree.profile, tree.total());
    let run = &profile.run;

    let mut facts = vec![("Program", run.command_line())];
    facts.extend(run.ending.clone().map(|ending| ("Ending", ending)));
    facts.extend(builds(run));
    if run.processes > 1 {
        facts.push((
            "Processes",
            format!("{}, summed", units::count(run.processes.into())),
        ));
    }
    facts.push(("CPU time", cpu_time(subject)));
    if run.wall {
        let wall = format!(
            "{} over all threads, {} of it blocked; {}",
            units::time(total.wall_ns),
            units::time(total.blocked_ns),
            units::ticks(total.wall_ticks),
        );
        facts.push(("Wall time", wall));
    }
    let entries = format!(
        "{} in {}",
        units::count(total.entries),
        units::counted(profile.stacks.len() as u64, "stack", "stacks"),
    );
    facts.push(("Entries", entries));
    let allocated = match run.allocations_seen {
        true => format!(
            "{} ({}) in {}",
            units::bytes(total.bytes),
            units::counted(total.bytes, "byte", "bytes"),
            units::amount(Metric::Allocs, total.allocs),
        ),
        false => "unknown: the global allocator was out of reach".into(),
    };
    facts.push(("Allocated", allocated));
    facts.extend(heap(tree).map(|heap| ("Heap", heap)));

    Section {
        title: "Overview",
        blocks: vec![
            Block::Facts(facts),
            Block::Paragraph(how_to_read(subject)),
            Block::Notes(notes::all(subject)),
        ],
    }
}

/// The commits, toolchains and modes of the runs.
fn builds(run: &Run) -> Vec<(&'static str, String)> {
    const LISTED: usize = 3;

    let builds = || run.origins.iter().map(|origin| &origin.build);
    let distinct = |name, values: BTreeSet<&str>| {
        let listed = Vec::from_iter(values.iter().copied().take(LISTED)).join(", ");
        match values.len().saturating_sub(LISTED) {
            0 => (name, listed),
            more => (name, format!("{listed} and {more} more")),
        }
    };
    let modes = BTreeSet::from_iter(builds().flat_map(|build| &build.modes));
    let runs = run.origins.len() as u64;
    let mut facts = vec![
        distinct(
            "Commit",
            builds()
                .filter_map(|build| build.commit.as_deref())
                .collect(),
        ),
        distinct(
            "Toolchain",
            builds().map(|build| build.toolchain.as_str()).collect(),
        ),
        (
            "Modes",
            Vec::from_iter(modes.iter().map(|mode| format!("--{mode}"))).join(" "),
        ),
    ];
    facts.retain(|(_, value)| !value.is_empty());
    facts.extend((runs > 1).then(|| ("Runs", format!("{}, merged", units::count(runs)))));
    facts
}

/// `None` if it was not followed.
pub fn heap(tree: &CallTree) -> Option<String> {
    tree.profile.run.heap?;
    let mut text = format!(
        "peak {}, {} at exit",
        super::heap::peak(tree.profile),
        units::bytes(tree.total().held.live)
    );
    if Metric::Use.is_measured(&tree.profile.run) {
        text += &format!("; {}", super::ldv::shares(tree));
    }
    Some(text)
}

fn cpu_time(subject: &Subject) -> String {
    let tree = &subject.tree;
    let ticks = units::ticks(tree.total().ticks);
    let verb = if tree.total().ticks == 1 {
        "covers"
    } else {
        "cover"
    };
    let sampled = match tree.has_data(Metric::Cpu) {
        true => format!("{ticks}, which {verb} {}", units::time(tree.total().cpu_ns)),
        false => ticks,
    };
    format!("{}; {sampled}", units::time(tree.cpu_ns()))
}

fn how_to_read(subject: &Subject) -> String {
    let tree = &subject.tree;
    let mut sentences = vec!["Counts are exact."];
    if tree.has_data(Metric::Cpu) || tree.has_data(Metric::Wall) {
        sentences.push("Time is sampled: ± is a share's 95% margin of error, in points.");
    }
    if tree.profile.run.allocations_seen {
        sentences.push(notes::WHAT_BYTES_MEAN);
    }
    sentences.join(" ")
}
