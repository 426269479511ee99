//! The heap over time: by stack in `heap.svg`, and by state in `ldv.svg`.

mod drawing;

use self::drawing::{Band, Drawing};
use super::report::{heap, ldv};
use super::{notes, text, units};
use crate::analysis::{self, CallTree, Metric};
use crate::profile::Census;

/// About one for every two pixels.
const COLUMNS: u64 = 500;

/// Paul Tol's muted scheme, which colour-blind readers can tell apart.
const COLOURS: [&str; 9] = [
    "#332288", "#88ccee", "#ddcc77", "#117733", "#cc6677", "#44aa99", "#882255", "#999933",
    "#aa4499",
];
const OTHERS: &str = "#d5d7db";

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Chart {
    /// Live bytes by allocating stack
    Heap,
    /// Live bytes by state
    Ldv,
}

impl Chart {
    pub const ALL: [Chart; 2] = [Chart::Heap, Chart::Ldv];

    pub fn file(self) -> &'static str {
        match self {
            Chart::Heap => "heap.svg",
            Chart::Ldv => "ldv.svg",
        }
    }

    /// As SVG; `None` if it has no data.
    pub fn render(self, tree: &CallTree) -> Option<String> {
        self.drawing(tree)?.svg().ok()
    }

    /// What it shows, which the page draws in its own way.
    pub(super) fn drawing<'p>(self, tree: &CallTree<'p>) -> Option<Drawing<'p>> {
        let profile = tree.profile;
        let (metric, all) = match self {
            Chart::Heap => (Metric::Peak, analysis::censuses_with_peak(&profile.heap)),
            Chart::Ldv => (Metric::Drag, profile.heap.timeline.censuses.clone()),
        };
        if !tree.has_data(Metric::Peak) || !metric.is_measured(&profile.run) {
            return None;
        }
        let censuses = analysis::thinned(&all, COLUMNS);
        let (title, bands) = match self {
            Chart::Heap => (
                format!(
                    "Live heap by allocating stack: peak {}",
                    heap::peak(profile)
                ),
                by_stack(tree, &censuses),
            ),
            Chart::Ldv => (
                format!("Live heap by state: {}", ldv::shares(tree)),
                by_state(tree, &censuses),
            ),
        };
        Some(Drawing {
            title,
            subtitle: profile.run.command_line(),
            censuses,
            bands,
            marks: &profile.heap.timeline.marks,
            notes: Vec::from_iter(
                notes::about(tree, metric)
                    .into_iter()
                    .chain(heap::gap(profile)),
            ),
        })
    }
}

fn by_stack(tree: &CallTree, censuses: &[Census]) -> Vec<Band> {
    let stacks = analysis::leading_stacks(censuses, COLOURS.len());
    let held = |census: &Census, stack| {
        let own = census.stacks.iter().filter(|band| band.0 == stack);
        own.fold(0u64, |sum, band| sum.saturating_add(band.1))
    };
    let band = |(&stack, colour)| {
        let bytes = Vec::from_iter(censuses.iter().map(|census| held(census, stack)));
        Band {
            label: format!(
                "{}: {}",
                units::bytes(bytes.iter().copied().max().unwrap_or(0)),
                text::callers(tree.profile, stack, heap::FRAMES)
            ),
            detail: tree.profile.path(stack).join("\n"),
            colour,
            stack: Some(stack),
            bytes,
        }
    };
    let mut bands = Vec::from_iter(stacks.iter().zip(COLOURS).map(band));
    let rest = |census: &Census| {
        stacks.iter().fold(census.live, |left, &stack| {
            left.saturating_sub(held(census, stack))
        })
    };
    let bytes = Vec::from_iter(censuses.iter().map(rest));
    if let Some(&most @ 1..) = bytes.iter().max() {
        bands.push(Band {
            label: format!("{}: other stacks", units::bytes(most)),
            detail: "other stacks".into(),
            colour: OTHERS,
            stack: None,
            bytes,
        });
    }
    bands
}

fn by_state(tree: &CallTree, censuses: &[Census]) -> Vec<Band> {
    let names = ldv::state_names(&tree.profile.run);
    let unread = match Metric::Void.is_measured(&tree.profile.run) {
        true => (3, "#882255", "never read"),
        false => (3, OTHERS, "never passed to `used`"),
    };
    let states = [
        (1, "#44aa99", "between its first read and its last"),
        (0, "#88ccee", "waiting for its first read"),
        (2, "#ddcc77", "past its last read"),
        unread,
    ];
    let band = |(state, colour, meaning): (usize, _, _)| Band {
        label: format!("{}: {meaning}", names[state]),
        detail: names[state].into(),
        colour,
        stack: None,
        bytes: censuses
            .iter()
            .map(|census| census.states.to_array()[state])
            .collect(),
    };
    states.map(band).into()
}
