//! Lag, use, drag and void: the stacks that wasted the most byte-time, and where to mend their drag.

use std::cmp::Reverse;

use super::heap::{FRAMES, rows};
use crate::analysis::{self, CallTree, Cutoff, Metric, percent};
use crate::profile::{Costs, HeapStack, LastUse, Profile, Reads, Run};
use crate::view::document::{Block, Section, Table};
use crate::view::{Subject, notes, text, units};

/// The places of last use that are named for a stack.
const PLACES: usize = 3;

/// What the four states are called, in the order of `States`.
pub fn state_names(run: &Run) -> [&'static str; 4] {
    let unread = if run.heap == Some(Reads::Declared) {
        "untracked"
    } else {
        "void"
    };
    ["lag", "use", "drag", unread]
}

/// What goes before a figure that is only a bound, in the same order.
pub fn bounds(run: &Run) -> [&'static str; 4] {
    match run.heap {
        Some(Reads::OfRust) => ["", "", "≤", "≤"],
        Some(Reads::WithDrops) => ["", "", "≥", "≥"],
        _ => [""; 4],
    }
}

/// `lag 10.0%, use 50.0%, drag 30.0%, void 10.0%`
pub fn shares(tree: &CallTree) -> String {
    let (run, states) = (&tree.profile.run, tree.total().held.states.to_array());
    let share = |state: usize| {
        format!(
            "{} {}{}",
            state_names(run)[state],
            bounds(run)[state],
            units::share(states[state], tree.byte_time())
        )
    };
    [0, 1, 2, 3].map(share).join(", ")
}

pub fn section(subject: &Subject, cutoff: Cutoff) -> Section {
    let (tree, profile) = (&subject.tree, subject.tree.profile);
    let title = "Lag, use, drag and void";
    if !Metric::Use.is_measured(&profile.run) {
        return Section {
            title,
            blocks: Vec::from_iter(notes::no_data(tree, Metric::Use).map(Block::Paragraph)),
        };
    }
    let censuses = units::counted(profile.heap.timeline.censuses_taken, "census", "censuses");
    let mut facts = vec![
        (
            "Byte-time",
            format!("{} over {censuses}", units::byte_time(tree.byte_time())),
        ),
        ("States", shares(tree)),
    ];
    facts.extend(super::heap::gap(profile).map(|gap| ("Gap", gap)));

    let waste = |it: &HeapStack| {
        tree.waste(&Costs {
            held: it.held,
            ..Costs::default()
        })
    };
    let mut stacks = Vec::from_iter(
        profile
            .heap
            .stacks
            .iter()
            .filter(|it| it.held.states != Default::default()),
    );
    stacks.sort_by_key(|it| Reverse((waste(it), it.held.states.to_array())));
    let figures = |it: &HeapStack| {
        let states = it
            .held
            .states
            .to_array()
            .into_iter()
            .zip(bounds(&profile.run));
        let states = states.map(|(figure, bound)| {
            format!(
                "{}{}",
                if figure > 0 { bound } else { "" },
                units::byte_time(figure)
            )
        });
        [
            units::byte_time(waste(it)),
            units::share(waste(it), tree.byte_time()),
        ]
        .into_iter()
        .chain(states)
        .collect()
    };
    let places = |it: &HeapStack| {
        let uses = analysis::last_uses(&profile.heap, it.stack)
            .into_iter()
            .take(PLACES);
        let notable = uses.filter(|last| percent(last.drag, waste(it)) >= 5.0);
        notable
            .flat_map(|last| last_use(profile, last, it.held.states.drag))
            .collect()
    };
    let rows = rows(
        profile,
        cutoff.split(&stacks, |it| percent(waste(it), tree.byte_time())),
        figures,
        places,
    );
    let titles = [&["wasted", "%"][..], &state_names(&profile.run)].concat();
    let legend = "A block lags until its first read, is in use until its last, and then drags; a void one is never read. \
        Figures are bytes times the time in that state, and % is of the whole heap's. The read that is named for drag is the first of its period, so others may follow it closely.";
    Section {
        title,
        blocks: vec![
            Block::Facts(facts),
            Block::Table(Table::new(&titles, "allocating stack", rows)),
            Block::Paragraph(legend.into()),
        ],
    }
}

fn last_use(profile: &Profile, last: &LastUse, drag: u64) -> Vec<String> {
    let line = last
        .location
        .map(|location| &profile.locations[location.index()].inlined[0]);
    let place = line.map_or_else(String::new, |line| match (&line.file, line.line) {
        (Some(file), Some(number)) => format!(" at {}:{number}", text::short_path(file)),
        _ => format!(" in {}", line.function),
    });
    let reader = text::callers(profile, last.reader, FRAMES);
    let heading = format!(
        "{} of the drag follows a read{place}, under {reader}",
        units::share(last.drag, drag)
    );
    [heading]
        .into_iter()
        .chain(line.and_then(|line| Some(format!("  | {}", line.text.as_ref()?))))
        .collect()
}
