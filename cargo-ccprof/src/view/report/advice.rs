//! What to change, the dearest first, and what the run could not show.

use crate::analysis::advice::{self, Evidence, Finding};
use crate::analysis::{self, Cutoff, ENOUGH_TICKS, Metric};
use crate::view::document::{Block, Section};
use crate::view::finding::Advice;
use crate::view::{Subject, units};

pub const NO_FINDINGS: &str = "None of the faults that ccprof looks for has a cost that matters. \
    That takes at least 2% of the CPU time in one centre, or 5% of the heap, which counts as 4 MiB or more.";

pub const RANKING: &str = "Findings are ranked by their share of the run's CPU time or of its heap. \
    A run counts as at least 10 ms, and a heap as at least 4 MiB.";

/// A centre that has a third of the time.
pub struct HotCentre<'p> {
    pub name: &'p str,
    share: String,
    /// A sentence, after a space, about the package that has much of that; or nothing.
    dependency: String,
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
        blocks.push(block(Advice::new(subject.tree.profile, finding), index));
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

fn block(advice: Advice, index: usize) -> Block {
    let facts = [
        ("Finding", Some(format!("{}. {}", index + 1, advice.title))),
        ("  cost", Some(advice.cost)),
        ("  evidence", Some(advice.evidence)),
        ("  stack", advice.callers),
        ("  line", advice.place),
        ("", advice.source.map(|line| format!("| {line}"))),
        ("  fix", Some(advice.fix.to_owned())),
    ];
    let known = |(name, value): (_, Option<String>)| Some((name, value?));
    Block::Facts(facts.into_iter().filter_map(known).collect())
}
