//! Where, below the level of centres, the ticks fell.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::origin::is_standard;
use crate::profile::{Category, FrameId, Line, Location, Profile};

/// Both lists are by descending ticks.
pub struct HotSpots<'p> {
    /// The functions without a centre that held the program counter.
    pub functions: Vec<(&'p str, u64)>,
    /// A source line, then the lines that it was inlined into, outwards.
    pub lines: Vec<(Vec<SourceLine<'p>>, u64)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SourceLine<'p> {
    pub file: &'p str,
    pub line: u32,
    pub function: &'p str,
    pub text: Option<&'p str>,
}

/// The hot spots of each of `frames`, in their order.
pub fn hot_spots<'p>(profile: &'p Profile, frames: &[FrameId]) -> Vec<HotSpots<'p>> {
    let mut tallies: BTreeMap<FrameId, Tally> = frames
        .iter()
        .map(|&frame| (frame, Tally::default()))
        .collect();
    for sample in &profile.samples {
        let frame = profile.stacks[sample.stack.index()].frame;
        if let (Some(tally), Some(location)) = (tallies.get_mut(&frame), sample.location) {
            tally.add(
                &profile.locations[location.index()],
                sample.category,
                sample.ticks,
            );
        }
    }
    (frames.iter())
        .filter_map(|frame| tallies.remove(frame))
        .map(|tally| HotSpots {
            functions: hottest_first(tally.functions),
            lines: hottest_first(tally.lines),
        })
        .collect()
}

/// The registry package whose functions without centres had most of a centre's ticks, and how many.
pub fn hottest_dependency(profile: &Profile, frame: FrameId) -> Option<(&str, u64)> {
    let mut ticks = BTreeMap::<&str, u64>::new();
    for sample in &profile.samples {
        if profile.stacks[sample.stack.index()].frame == frame
            && sample.category == Category::Callee
            && let Some(location) = sample.location
            && let Some(holder) = profile.locations[location.index()].inlined.last()
            && let Some(package) = holder.file.as_deref().and_then(package_of)
        {
            *ticks.entry(package).or_default() += sample.ticks;
        }
    }
    hottest_first(ticks).into_iter().next()
}

/// A registry's files are under `NAME-VERSION`, and only a version has dots.
fn package_of(file: &str) -> Option<&str> {
    let (folder, _) = file.split_once('/')?;
    let (name, major) = folder.split_once('.')?.0.rsplit_once('-')?;
    major.parse::<u64>().is_ok().then_some(name)
}

#[derive(Default)]
struct Tally<'p> {
    functions: BTreeMap<&'p str, u64>,
    lines: BTreeMap<Vec<SourceLine<'p>>, u64>,
}

impl<'p> Tally<'p> {
    fn add(&mut self, location: &'p Location, category: Category, ticks: u64) {
        // Where inside these a tick fell says nothing about the program.
        if matches!(category, Category::Allocator | Category::Profiler) {
            return;
        }
        if matches!(category, Category::Callee | Category::Unknown)
            && let Some(holder) = location.inlined.last()
        {
            *self.functions.entry(&holder.function).or_default() += ticks;
        }
        let lines = lines_to_blame(location);
        if !lines.is_empty() {
            *self.lines.entry(lines).or_default() += ticks;
        }
    }
}

/// The innermost frame is usually some `ptr::read` or `Iterator::next`, which the user cannot
/// change, so the standard library is blamed only when there is nothing else.
pub fn lines_to_blame(location: &Location) -> Vec<SourceLine<'_>> {
    let known = || {
        let lines = location.inlined.iter().filter_map(source_line);
        lines.filter(|line| {
            !is_system_library(line)
                && !line
                    .function
                    .trim_start_matches('<')
                    .starts_with("__ccprof::")
        })
    };
    // The optimiser can leave a caller's line on an instruction of an inlined function.
    let is_standard = |line: &SourceLine| {
        let crates = ["core::", "alloc::", "std::"];
        is_standard(line.file.as_ref()) || crates.iter().any(|it| line.function.starts_with(it))
    };
    let outside: Vec<SourceLine> = known().filter(|line| !is_standard(line)).collect();
    if outside.is_empty() {
        known().take(1).collect()
    } else {
        outside
    }
}

fn source_line(line: &Line) -> Option<SourceLine<'_>> {
    Some(SourceLine {
        file: line.file.as_deref()?,
        line: line.line?,
        function: &line.function,
        text: line.text.as_deref(),
    })
}

/// A line of libc's assembly adds nothing to the name of its function.
fn is_system_library(line: &SourceLine) -> bool {
    !line.file.ends_with(".rs") && line.text.is_none()
}

fn hottest_first<K>(ticks: BTreeMap<K, u64>) -> Vec<(K, u64)> {
    let mut rows: Vec<(K, u64)> = ticks.into_iter().collect();
    rows.sort_by_key(|&(_, ticks)| Reverse(ticks));
    rows
}

/// The compiler and the debug information may each leave out the start of a path.
pub fn is_same_file(a: &str, b: &str) -> bool {
    std::path::Path::new(a).ends_with(b) || std::path::Path::new(b).ends_with(a)
}

#[cfg(test)]
mod tests {
    use super::package_of;

    #[test]
    fn a_package_is_named_by_its_folder() {
        for (file, package) in [
            ("regex-automata-0.4.7/src/lib.rs", Some("regex-automata")),
            ("md-5-1.0.0-rc.1/src/lib.rs", Some("md-5")),
            ("my-app/src/main.rs", None),
            ("/rustc/0123/library/core/src/ptr.rs", None),
        ] {
            assert_eq!(package_of(file), package);
        }
    }
}
