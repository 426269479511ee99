//! One finding in words: its fault, its cost, its evidence and the usual fix.

use serde::Serialize;

use super::report::heap::FRAMES;
use super::{Subject, text, units};
use crate::analysis::advice::{self, Cost, Evidence, Finding, Measure};
use crate::analysis::{self, Metric};
use crate::profile::{Profile, Reads, SiteKind};

/// A finding, as raw text in which backticks mark code.
#[derive(Serialize)]
pub struct Advice {
    pub title: String,
    pub cost: String,
    pub evidence: String,
    pub centre: Option<String>,
    /// The dearest stack, if the centre has callers.
    pub callers: Option<String>,
    pub place: Option<String>,
    /// The text of that line.
    pub source: Option<String>,
    pub fix: &'static str,
    /// The one that shows the fault best.
    #[serde(skip)]
    pub metric: Metric,
}

/// Every finding, the dearest first.
pub fn worded(subject: &Subject) -> Vec<Advice> {
    let findings = advice::findings(&subject.tree, &subject.centres);
    let words = |finding| Advice::new(subject.tree.profile, finding);
    findings.iter().map(words).collect()
}

impl Advice {
    pub fn new(profile: &Profile, finding: &Finding) -> Self {
        let centre = finding.centre.map(|frame| frame.name.clone());
        let (fault, fix) = fault_and_fix(&finding.evidence);
        let name = match &finding.evidence {
            Evidence::Dominant { site, .. } if site.automatic => &format!("the {}", site.name),
            Evidence::Dominant { site, .. } => &site.name,
            _ => centre.as_deref().unwrap_or_default(),
        };
        let has_callers = |stack: &_| profile.path(*stack).len() > 2;
        let place = finding.place;
        Self {
            title: format!("{fault} {name}"),
            cost: cost(finding.cost),
            evidence: evidence(profile, &finding.evidence),
            callers: (finding.stack.filter(has_callers))
                .map(|stack| text::callers(profile, stack, FRAMES)),
            place: place.map(|place| format!("{}:{}", text::short_path(place.file), place.line)),
            source: place.and_then(|place| place.text).map(str::to_owned),
            centre,
            fix,
            metric: metric(&finding.evidence),
        }
    }
}

/// The start of a title, and the usual fix.
fn fault_and_fix(evidence: &Evidence) -> (&'static str, &'static str) {
    match evidence {
        Evidence::Regrowth { .. } => (
            "A collection grows by repeated realloc in",
            "Give it its size at the start, with `with_capacity` or `reserve`, or keep one and `clear` it.",
        ),
        Evidence::Temporaries { .. } => (
            "Short-lived temporaries in",
            "Make one buffer outside the loop and reuse it, borrow in place of `clone` or `to_string`, or keep small values on the stack.",
        ),
        Evidence::Allocations { .. } => (
            "Time in the allocator in",
            "Reuse buffers, borrow in place of copying, and size collections at the start. `--heap` tells which of these applies.",
        ),
        Evidence::Void { .. } => (
            "Memory that is never read (void) from",
            "Do not make it, or make it on first use, with `OnceCell` or `LazyLock`.",
        ),
        Evidence::Drag { .. } => (
            "Memory kept after its last read (drag) from",
            "Free it after that read: `drop` it, narrow its scope, or pass it by value to its last reader.",
        ),
        Evidence::Lag { .. } => (
            "Memory made long before its first read (lag) in",
            "Make it just before it is needed. If it is output that piles up, write it out as it comes.",
        ),
        Evidence::OnlyGrows { .. } => (
            "Memory that only grows in",
            "Bound the collection, evict old entries, or look for a leak: an `Rc` cycle, `mem::forget` or a queue that nobody drains. If it is the input, stream it.",
        ),
        Evidence::Dominant { site, .. } if site.kind == SiteKind::Icall => (
            "A dominant call target at",
            "Call that target directly, so that it can be inlined: use a generic or an enum in place of `dyn` or the pointer.",
        ),
        Evidence::Dominant { site, .. } if site.kind == SiteKind::Stride => (
            "A regular walk in long strides at",
            "Reorder the loops or the data so that each step is to a neighbour, or prefetch.",
        ),
        Evidence::Dominant { .. } => (
            "A dominant value at",
            "Test for that value and give it a path of its own, in which it is a constant.",
        ),
        Evidence::TooSmall { .. } => (
            "A centre too small to measure:",
            "Leave it out, with `#[cost_centre(skip)]` or `--auto-exclude`. Its costs then go to its callers, and the times are truer.",
        ),
    }
}

fn metric(evidence: &Evidence) -> Metric {
    match evidence {
        Evidence::Regrowth { .. } | Evidence::Temporaries { .. } | Evidence::Allocations { .. } => {
            Metric::Allocs
        }
        Evidence::Void { .. } => Metric::Void,
        Evidence::Drag { .. } => Metric::Drag,
        Evidence::Lag { .. } => Metric::Lag,
        Evidence::OnlyGrows { .. } => Metric::Peak,
        Evidence::Dominant { .. } | Evidence::TooSmall { .. } => Metric::Entries,
    }
}

fn cost(cost: Cost) -> String {
    let share = units::share(cost.amount, cost.whole);
    let (time, bytes) = (units::time(cost.amount), units::bytes(cost.amount));
    match cost.measure {
        Measure::SampledCpu => format!("{share} of the CPU time ({time})"),
        Measure::EstimatedCpu => format!("{share} of the CPU time ({time}, estimated from counts)"),
        Measure::MeanHeap => format!("{share} of the heap over time ({bytes} on average)"),
        Measure::PeakHeap => format!("{share} of the heap's peak ({bytes})"),
    }
}

fn evidence(profile: &Profile, evidence: &Evidence) -> String {
    let in_entries = |entries: u64| match entries {
        0 => String::new(),
        _ => format!(" in {}", units::amount(Metric::Entries, entries)),
    };
    let byte_time = |byte_ms| match profile.run.heap {
        Some(Reads::OfRust) => format!("Up to {}", units::byte_time(byte_ms)),
        _ => units::byte_time(byte_ms),
    };
    match *evidence {
        Evidence::Regrowth {
            growths,
            most_growths,
            regrown_bytes,
        } => format!(
            "{} to a larger size, up to {} of one block; they may have copied {}.",
            units::counted(growths, "reallocation", "reallocations"),
            units::count(most_growths),
            units::bytes(regrown_bytes),
        ),
        Evidence::Temporaries {
            temporaries,
            entries,
        } => format!(
            "{}{}, each freed within 10 ms and 8 allocations.",
            units::counted(temporaries, "block", "blocks"),
            in_entries(entries),
        ),
        Evidence::Allocations {
            allocs,
            bytes,
            entries,
        } => format!(
            "{}{}, of {} on average.",
            units::amount(Metric::Allocs, allocs),
            in_entries(entries),
            units::bytes(bytes / allocs.max(1)),
        ),
        Evidence::Void { byte_ms } => {
            format!("{} in blocks that nothing read.", byte_time(byte_ms))
        }
        Evidence::Lag { byte_ms } => format!(
            "{} passed before its blocks were first read.",
            units::byte_time(byte_ms)
        ),
        Evidence::Drag { byte_ms, last_read } => {
            let reader = last_read.map_or_else(String::new, |(reader, drag)| {
                let reader = text::callers(profile, reader, FRAMES);
                let share = units::share(drag, byte_ms);
                format!("; {share} of it follows a read under {reader}")
            });
            let drag = byte_time(byte_ms);
            format!("{drag} passed after its blocks were last read{reader}.")
        }
        Evidence::OnlyGrows {
            first_bytes,
            last_bytes,
            over_ns,
            rises,
            is_held_at_the_end,
        } => format!(
            "Its live bytes went from {} to {} over {}, rising at {} and never falling back. {}",
            units::bytes(first_bytes),
            units::bytes(last_bytes),
            units::time(over_ns),
            units::counted(rises, "census", "censuses"),
            match is_held_at_the_end {
                true => "They were still held at the end.",
                false => "They were freed only at the end.",
            },
        ),
        Evidence::Dominant { site, value, count } => format!(
            "It was {} in at least {} of {}.",
            match (value, site.kind) {
                (None, _) => "the stride before".into(),
                (Some(it), SiteKind::Stride) => format!("a step of {} bytes", it.value),
                (Some(it), _) => format!("`{}`", it.value),
            },
            units::share(count, site.executions),
            match site.sampled {
                true => units::counted(site.executions, "sample", "samples"),
                false => units::counted(site.executions, "execution", "executions"),
            },
        ),
        Evidence::TooSmall { entries, call_ns } => format!(
            "{} of at most {} each, to which the profiler adds about {}. A plain build does not pay this.",
            units::amount(Metric::Entries, entries),
            units::time(call_ns),
            units::time(analysis::entry_overhead_ns(profile)),
        ),
    }
}
