//! Puts each tick in one category.

use std::path::Path;

use ccprof_recorder::format::activity;

use super::demangled::{after_destructor, is_closure};
use super::process::Frame;
use super::symbols::Place;
use crate::origin::RECORDER_SOURCES;
use crate::profile::{Category, FrameKind, Line, Source};

/// `frame` is the innermost of the stack that was current, and `frames` are all of the process.
pub fn of(activity: u32, frame: &Frame, frames: &[Frame], place: Option<&Place>) -> Category {
    let lines = place.map_or(&[][..], |place| &place.location.inlined);
    let holder = lines.last();
    match activity {
        activity::PROFILER => Category::Profiler,
        activity::ALLOCATOR => Category::Allocator,
        _ if place.is_some_and(|place| place.is_allocator) => Category::Allocator,
        _ if is_in_recorder(lines) => Category::Profiler,
        _ if holder.is_some_and(is_allocator_shim) => Category::Allocator,
        // Without lines, a centre's own code cannot be told from its callees'.
        _ if place.is_some_and(|place| place.is_stripped) => Category::Unknown,
        _ if frame.kind != FrameKind::Centre || lines.is_empty() => Category::Unknown,
        _ if lines.iter().any(|line| frame.holds(line)) => Category::Own,
        _ if holder.is_some_and(|holder| is_entering_or_leaving(holder, frames)) => Category::Own,
        _ => Category::Callee,
    }
}

/// The compiler's own functions on the way to the allocator.
fn is_allocator_shim(holder: &Line) -> bool {
    holder.function.starts_with("__rustc::__rust_") && holder.function.contains("alloc")
}

/// The few instructions of another centre's function before it is entered and after it is left.
fn is_entering_or_leaving(holder: &Line, frames: &[Frame]) -> bool {
    !is_closure(&holder.function) && frames.iter().any(|other| other.holds(holder))
}

/// The hot path is inlined into the program, and the standard library's atomics into that.
fn is_in_recorder(lines: &[Line]) -> bool {
    let is_primitive = |line: &&Line| {
        line.file
            .as_ref()
            .is_some_and(|file| file.contains("/library/core/"))
            && after_destructor(&line.function).is_none()
    };
    let innermost = lines.iter().find(|line| !is_primitive(line));
    let file = innermost.and_then(|line| line.file.as_ref());
    // Assembly has no lines.
    let is_assembly = matches!(lines, [only] if only.function.starts_with("__ccprof::"));
    is_assembly || file.is_some_and(|file| file.starts_with(RECORDER_SOURCES))
}

fn is_within(line: &Line, source: &Source) -> bool {
    line.line
        .is_some_and(|number| (source.first_line..=source.last_line).contains(&number))
        && line
            .file
            .as_ref()
            .is_some_and(|file| Path::new(file).ends_with(&source.file))
}

impl Frame {
    fn holds(&self, line: &Line) -> bool {
        self.sources.iter().any(|source| is_within(line, source))
    }
}
