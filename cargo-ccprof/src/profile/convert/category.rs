//! Puts each tick in one category.

use std::path::Path;

use ccprof_recorder::format::activity;

use super::process::Frame;
use crate::instrument::support::RECORDER_SOURCES;
use crate::profile::{Category, FrameKind, Line, Location, Source};

/// `frame` is the innermost of the stack that was current.
pub fn of(activity: u32, frame: &Frame, location: Option<&Location>) -> Category {
    let lines = location.map_or(&[][..], |location| &location.inlined);
    match activity {
        activity::PROFILER => Category::Profiler,
        activity::ALLOCATOR => Category::Allocator,
        _ if is_in_recorder(lines) => Category::Profiler,
        _ if frame.kind != FrameKind::Centre || lines.is_empty() => Category::Unknown,
        _ if lines
            .iter()
            .any(|line| frame.sources.iter().any(|source| is_within(line, source))) =>
        {
            Category::Own
        }
        _ => Category::Callee,
    }
}

/// The hot path is inlined into the program, and the standard library's atomics into that.
fn is_in_recorder(lines: &[Line]) -> bool {
    let is_primitive = |line: &&Line| {
        line.file
            .as_ref()
            .is_some_and(|file| file.contains("/library/core/"))
            && !line.function.contains("drop_in_place")
    };
    lines
        .iter()
        .find(|line| !is_primitive(line))
        .and_then(|line| line.file.as_ref())
        .is_some_and(|file| file.starts_with(RECORDER_SOURCES))
}

fn is_within(line: &Line, source: &Source) -> bool {
    let is_same_file = line
        .file
        .as_ref()
        .is_some_and(|file| Path::new(file).ends_with(&source.file));
    is_same_file
        && line
            .line
            .is_some_and(|number| (source.first_line..=source.last_line).contains(&number))
}
