//! The places in and below each centre's text at which its costs arose.

use std::collections::BTreeMap;

use serde::Serialize;

use super::data::Text;
use super::joined::interner;
use crate::analysis::{SourceLine, is_same_file, lines_to_blame};
use crate::profile::{Category, LocationId, Profile, Source, StackId};
use crate::view::text::short_path;

/// The place of the ticks that fell in ccprof's own code.
pub const PROFILER: &str = "(the profiler)";

#[derive(Serialize)]
pub struct Spots<'p> {
    pub places: Vec<Place<'p>>,
    /// Every CPU tick is in exactly one.
    pub ticks: Vec<Spot>,
    /// Drag, by the centre that allocated the blocks and the place that last read them.
    pub last_reads: Vec<Spot>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
pub struct Place<'p> {
    pub function: Text<'p>,
    pub file: Option<Text<'p>>,
    pub line: Option<u32>,
    pub text: Option<Text<'p>>,
}

#[derive(Serialize)]
pub struct Spot {
    #[serde(flatten)]
    pub at: Position,
    pub amount: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Position {
    pub frame: u32,
    thread: Option<u32>,
    pub place: u32,
    /// The line of the centre that holds the place, or into which it was inlined.
    line: Option<u32>,
    is_elsewhere: bool,
}

impl<'p> Spots<'p> {
    pub fn new(profile: &'p Profile) -> Self {
        let mut places = Vec::new();
        let mut place_id = interner(&mut places, |place| *place);
        let mut position = |stack: StackId, thread, category, location| {
            let (place, line, is_elsewhere) = locate(profile, stack, category, location);
            Position {
                frame: profile.stacks[stack.index()].frame.0,
                thread,
                place: place_id(place),
                line,
                is_elsewhere,
            }
        };
        let ticks = summed(profile.samples.iter().map(|sample| {
            let thread = Some(sample.thread.0);
            let at = position(sample.stack, thread, sample.category, sample.location);
            (at, sample.ticks)
        }));
        let last_reads = summed(profile.heap.last_uses.iter().map(|last| {
            let at = position(last.stack, None, Category::Unknown, last.location);
            (at, last.drag)
        }));
        drop(place_id);
        Spots {
            places,
            ticks,
            last_reads,
        }
    }
}

fn summed(amounts: impl Iterator<Item = (Position, u64)>) -> Vec<Spot> {
    let mut sums = BTreeMap::new();
    for (at, amount) in amounts.filter(|&(_, amount)| amount > 0) {
        let sum: &mut u64 = sums.entry(at).or_default();
        *sum = sum.saturating_add(amount);
    }
    let spots = sums.into_iter().map(|(at, amount)| Spot { at, amount });
    spots.collect()
}

/// The place to blame, the centre's line, and whether the place is other than that line.
fn locate(
    profile: &Profile,
    stack: StackId,
    category: Category,
    location: Option<LocationId>,
) -> (Place<'_>, Option<u32>, bool) {
    let location = location.map(|id| &profile.locations[id.index()]);
    let blamed = location.map(lines_to_blame).unwrap_or_default();
    let source = profile.leaf(stack).source.as_ref();
    let own = blamed
        .iter()
        .position(|line| source.is_some_and(|source| holds(source, line)));
    let holder = location.and_then(|location| location.inlined.last());
    let (place, is_own) = match (category, blamed.first(), holder) {
        (Category::Allocator, ..) => (Place::named("(the allocator)"), false),
        (Category::Profiler, ..) => return (Place::named(PROFILER), None, true),
        (_, Some(line), _) => (Place::of(line), own == Some(0)),
        (_, None, Some(holder)) => (Place::named(&holder.function), false),
        (_, None, None) => (Place::named("(an unknown place)"), false),
    };
    (place, own.map(|own| blamed[own].line), !is_own)
}

fn holds(source: &Source, line: &SourceLine) -> bool {
    (source.first_line..=source.last_line).contains(&line.line)
        && is_same_file(&source.file, line.file)
}

impl<'p> Place<'p> {
    fn named(function: &'p str) -> Self {
        Place {
            function: Text(function),
            file: None,
            line: None,
            text: None,
        }
    }

    fn of(line: &SourceLine<'p>) -> Self {
        Place {
            function: Text(line.function),
            file: Some(Text(short_path(line.file))),
            line: Some(line.line),
            text: line.text.map(Text),
        }
    }
}
