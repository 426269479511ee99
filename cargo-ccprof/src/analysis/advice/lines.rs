//! Which line of a centre allocates. Counts are by centre, so this goes by ticks and by the source.

use std::collections::BTreeMap;

use super::Place;
use crate::profile::{Frame, Line, Profile};

/// Parts of the names of what, in the standard library, may grow a block, or make one.
pub const GROWERS: [&str; 6] = ["push", "extend", "reserve", "grow", "insert", "collect"];
pub const MAKERS: [&str; 13] = [
    "vec!",
    "format!",
    "Box::new",
    "::allocate",
    "alloc::alloc::alloc",
    "with_capacity",
    "from_elem",
    "to_vec",
    "to_owned",
    "to_string",
    "fmt::format",
    "clone",
    "collect",
];

pub fn allocators() -> Vec<&'static str> {
    [&GROWERS[..], &MAKERS].concat()
}

/// The line that calls one of `callees`, if there is a sign of which.
pub fn calling<'p>(profile: &'p Profile, frame: &'p Frame, callees: &[&str]) -> Option<Place<'p>> {
    hottest_call(profile, frame, callees).or_else(|| only_mention(frame, callees))
}

/// A tick in the allocator has no caller, but the code around the call is inlined. This is the
/// centre's line with the most ticks in such code.
fn hottest_call<'p>(profile: &'p Profile, frame: &Frame, callees: &[&str]) -> Option<Place<'p>> {
    let source = frame.source.as_ref()?;
    let is_own = |line: &Line| {
        Place::of(line).is_some_and(|place| {
            place.file.ends_with(&source.file)
                && (source.first_line..=source.last_line).contains(&place.line)
        })
    };
    // Hashers are cloned and extended too.
    let is_callee = |line: &Line| {
        line.function.contains("alloc::") && callees.iter().any(|name| line.function.contains(name))
    };
    let place_of = |lines: &'p [Line]| {
        let own = lines.iter().position(is_own)?;
        Place::of(&lines[own]).filter(|_| lines[..own].iter().any(is_callee))
    };
    let mut ticks = BTreeMap::<Place, u64>::new();
    for sample in &profile.samples {
        if std::ptr::eq(profile.leaf(sample.stack), frame)
            && let Some(location) = sample.location
            && let Some(place) = place_of(&profile.locations[location.index()].inlined)
        {
            *ticks.entry(place).or_default() += sample.ticks;
        }
    }
    let hottest = ticks.into_iter().max_by_key(|&(_, ticks)| ticks);
    hottest.map(|(place, _)| place)
}

/// Without such ticks, the one line of the centre's body that names any of `callees`.
fn only_mention<'p>(frame: &'p Frame, callees: &[&str]) -> Option<Place<'p>> {
    let source = frame.source.as_ref()?;
    let lines =
        (source.lines.iter().map(|text| text.trim())).zip(source.first_line..=source.last_line);
    let mut mentions = lines.skip(1).filter(|(text, _)| {
        !text.starts_with("//") && callees.iter().any(|name| text.contains(name))
    });
    let (text, line) = mentions.next()?;
    mentions.next().is_none().then_some(Place {
        file: &source.file,
        line,
        text: Some(text),
    })
}
