//! What to change, the dearest first: the findings in words.

use serde::Serialize;

use super::heap::FRAMES;
use crate::analysis::advice::{self, Cost, Evidence, Finding, Measure};
use crate::analysis::{self, Cutoff, ENOUGH_TICKS, Metric};
use crate::profile::{Profile, Reads, SiteKind};
use crate::view::document::{Block, Section};
use crate::view::{Subject, text, units};

pub const NO_FINDINGS: &str = "None of the faults that ccprof looks for has a cost that matters. \
    That takes at least 2% of the CPU time in one centre, or 5% of the heap, which counts as 4 MiB or more.";

pub const RANKING: &str = "Findings are ranked by their share of the run's CPU time or of its heap. \
    A run counts as at least 10 ms, and a heap as at least 4 MiB.";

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

/// A centre that has a third of the time.
pub struct HotCentre<'p> {
    pub name: &'p str,
    share: String,
    /// A sentence, after a space, about the package that has much of that; or nothing.
    dependency: String,
}

/// Every finding, the dearest first.
pub fn worded(subject: &Subject) -> Vec<Advice> {
    let findings = advice::findings(&subject.tree, &subject.centres);
    let words = |finding| Advice::new(subject.tree.profile, finding);
    findings.iter().map(words).collect()
}

/// For `report --advice`.
pub fn section(subject: &Subject, cutoff: Cutoff) -> Section {
    let findings = advice::findings(&subject.tree, &subject.centres);
    listing(subject, &findings, cutoff)
}

fn listing(subject: &Subject, findings: &[Finding], cutoff: Cutoff) -> Section {
    let (shown, hidden) = cutoff.split(findings, |finding| finding.cost.weight());
    let mut blocks = Vec::new();
    for (index, finding) in shown.into_iter().enumerate() {
        blocks.push(Advice::new(subject.tree.profile, finding).block(index));
    }
    if !hidden.is_empty() {
        let more = units::counted(hidden.len() as u64, "more finding", "more findings");
        let rest = format!("({more}: `cargo ccprof report --advice --cutoff 0`)");
        blocks.push(Block::Paragraph(rest));
    }
    let closing = if findings.is_empty() {
        NO_FINDINGS
    } else {
        RANKING
    };
    blocks.push(Block::Paragraph(closing.into()));
    let hot = HotCentre::of(subject).map(|hot| {
        let hint = "; `report --flat` shows on which lines";
        format!("{} {}", hot.name, hot.predicate(hint))
    });
    let notes = hot.into_iter().chain(blind_spots(subject));
    blocks.push(Block::Notes(notes.collect()));
    Section {
        title: "Advice",
        blocks,
    }
}

/// For the full report; `None` if the program has no fault.
pub fn leading(subject: &Subject) -> Option<Section> {
    let findings = advice::findings(&subject.tree, &subject.centres);
    (findings.iter().any(is_the_programs)).then(|| listing(subject, &findings, Cutoff::Rows(3)))
}

/// For the summary after a run; `None` if the program has no fault.
pub fn headline(subject: &Subject) -> Option<String> {
    let findings = advice::findings(&subject.tree, &subject.centres);
    let first = Advice::new(
        subject.tree.profile,
        findings.iter().find(|it| is_the_programs(it))?,
    );
    let more = match findings.len() - 1 {
        0 => "the fix".to_owned(),
        others => format!("the fix, and {others} more"),
    };
    Some(format!(
        "{}: {}. `cargo ccprof report --advice` has {more}.",
        first.title, first.cost
    ))
}

/// The profiler's own overhead already has a note.
fn is_the_programs(finding: &Finding) -> bool {
    !matches!(finding.evidence, Evidence::TooSmall { .. })
}

/// What this run could not show, and how to see it.
pub fn blind_spots(subject: &Subject) -> Vec<String> {
    let (tree, profile) = (&subject.tree, subject.tree.profile);
    let spots = [
        (
            profile.run.heap.is_none(),
            "Run with `--heap` to look for regrown collections, temporaries and memory that only grows.",
        ),
        (
            !Metric::Use.is_measured(&profile.run),
            "Run with `--ldv` to look for memory that is never read, kept too long or made too early.",
        ),
        (
            Metric::Use.is_measured(&profile.run),
            "Run with `--heap` alone to look for small costs in time, which `--ldv`'s own time hides.",
        ),
        (
            !profile.sites.iter().any(|site| site.automatic),
            "Run with `--values` to look for dominant values and call targets.",
        ),
        (
            tree.total().ticks < ENOUGH_TICKS,
            "With so few ticks, small costs in time are missed or estimated. Give the program more work, or use `--repeat N`.",
        ),
    ];
    let spots = spots.into_iter().filter(|(applies, _)| *applies);
    spots.map(|(_, sentence)| sentence.to_owned()).collect()
}

impl<'p> HotCentre<'p> {
    /// A poor algorithm is none of the known faults, so the place to look for one is named.
    pub fn of(subject: &Subject<'p>) -> Option<Self> {
        let total = subject.tree.total().ticks;
        let centre = (subject.centres.iter()).max_by_key(|centre| centre.individual.ticks)?;
        let ticks = centre.individual.ticks;
        if total < ENOUGH_TICKS || ticks < total / 3 {
            return None;
        }
        let dependency = analysis::hottest_dependency(subject.tree.profile, centre.id);
        let inside = dependency.filter(|&(_, inside)| inside >= ticks / 3);
        let inside = inside.map_or_else(String::new, |(package, inside)| {
            format!(
                " {} of that is in {package}, whose calls `--auto-deps {package}` counts.",
                units::share(inside, ticks)
            )
        });
        Some(Self {
            name: &centre.frame.name,
            share: units::share(ticks, total),
            dependency: inside,
        })
    }

    /// What follows its name. `hint` ends the first sentence.
    pub fn predicate(&self, hint: &str) -> String {
        format!(
            "has {} of the CPU ticks{hint}.{}",
            self.share, self.dependency
        )
    }
}

impl Advice {
    fn new(profile: &Profile, finding: &Finding) -> Self {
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

    fn block(self, index: usize) -> Block {
        let facts = [
            ("Finding", Some(format!("{}. {}", index + 1, self.title))),
            ("  cost", Some(self.cost)),
            ("  evidence", Some(self.evidence)),
            ("  stack", self.callers),
            ("  line", self.place),
            ("", self.source.map(|line| format!("| {line}"))),
            ("  fix", Some(self.fix.to_owned())),
        ];
        let known = |(name, value): (_, Option<String>)| Some((name, value?));
        Block::Facts(facts.into_iter().filter_map(known).collect())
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
