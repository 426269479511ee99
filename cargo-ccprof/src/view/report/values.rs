//! The table of each value site, and what to do about it.

use crate::analysis::sites::{self, Action, CACHE_LINE_BYTES, RankedSite, Verdict};
use crate::analysis::{self, Cutoff};
use crate::profile::{Site, SiteKind, SiteValue};
use crate::view::cost_table::more;
use crate::view::document::{Block, Row, Section, Table};
use crate::view::{Subject, text, units};

const NO_SITES: &str = "No value site ran. Run again with `--values`, which finds indirect calls, \
    divisions and strided loads, or mark sites with `value!`, `stride!` and `icall!`.";

const NONE_FOUND: &str = "`--values` saw no indirect call, division or load in your own code. \
    Dependencies from registries and the standard library have no probes, and loads are sampled.";

const LEGEND: &str = "A value was seen between `count` less `error` and `count` times; shares and \
    verdicts rest on the lower figure. Sites are ranked by the executions that their verdicts \
    cover, weighed by what each is likely to cost.";

pub fn section(subject: &Subject, cutoff: Cutoff) -> Section {
    let ranked = sites::ranked(subject.tree.profile);
    let (shown, hidden) = choose(&ranked, cutoff);
    let mut blocks = Vec::new();
    for ranked in shown {
        blocks.extend([Block::Facts(facts(ranked)), table(ranked.site)]);
    }
    if hidden > 0 {
        let more = more(hidden, "site", "sites");
        blocks.push(Block::Paragraph(more + " `--cutoff 0` shows all."));
    }
    let closing = match ranked.is_empty() {
        false => LEGEND,
        true if subject.tree.profile.run.has_probes() => NONE_FOUND,
        true => NO_SITES,
    };
    blocks.push(Block::Paragraph(closing.into()));
    Section {
        title: "Values",
        blocks,
    }
}

/// The sites to show, and the number of the others.
fn choose<'r, 'p>(
    ranked: &'r [RankedSite<'p>],
    cutoff: Cutoff,
) -> (Vec<&'r RankedSite<'p>>, usize) {
    let executions = |ranked: &RankedSite| ranked.site.estimated_executions();
    let total = ranked.iter().map(executions).fold(0, u64::saturating_add);
    let is_shown = |&(rank, ranked): &(usize, &RankedSite)| match cutoff {
        Cutoff::Percent(least) => analysis::percent(executions(ranked), total) >= least,
        // The user asked about each annotated site, and most loads are of no interest.
        Cutoff::Rows(_) if !ranked.site.automatic => true,
        Cutoff::Rows(rows) => {
            rank < rows && !sites::is_sequential(ranked.site) && !ranked.site.has_few_samples()
        }
    };
    let shown = ranked.iter().enumerate().filter(is_shown);
    let shown = Vec::from_iter(shown.map(|(_, ranked)| ranked));
    let hidden = ranked.len() - shown.len();
    (shown, hidden)
}

fn facts(RankedSite { site, verdict, .. }: &RankedSite) -> Vec<(&'static str, String)> {
    let mut facts = vec![("site", format!("{} ({})", site.name, site.kind.name()))];
    if let Some(source) = &site.source {
        let place = match (&source.file, source.line) {
            (Some(file), Some(line)) => format!("{}:{line} in ", text::short_path(file)),
            _ => String::new(),
        };
        facts.push(("at", place + &source.function));
        facts.extend(source.text.clone().map(|text| ("line", text)));
    }
    let mut executions = units::count(site.executions);
    if site.sampled {
        let all = units::count(site.estimated_executions());
        executions += &format!(" sampled, of about {all}");
    }
    if site.kind == SiteKind::Stride {
        let repeats = units::share(site.repeats, site.executions);
        executions += &format!("; {repeats} repeat the stride before");
    }
    facts.push(("executions", executions));
    let verdict = match verdict {
        Some(verdict) => sentence(site, verdict),
        None if sites::is_sequential(site) => {
            format!("none: steps of under {CACHE_LINE_BYTES} bytes already suit the cache")
        }
        None => "none".to_owned(),
    };
    facts.push(("verdict", verdict));
    facts
}

/// What to do, and why.
pub fn sentence(site: &Site, verdict: &Verdict) -> String {
    let values = Vec::from_iter(verdict.values.iter().map(|value| label(value))).join(" and ");
    let share = units::share(verdict.covered, site.executions);
    match verdict.action {
        Action::CallDirectly => format!("call {values} directly: {share} of the calls go there"),
        Action::SpecialiseDivisor => {
            format!("specialise for the divisor {values}: {share} of the divisions")
        }
        Action::SpecialiseValue => {
            format!("specialise for the value {values}: {share} of the executions")
        }
        Action::Prefetch => {
            format!("prefetch or reorder this walk: {share} of its steps are {values} bytes")
        }
        Action::PrefetchPhases => format!(
            "prefetch or reorder this walk: its stride changes, but {share} of its steps repeat the one before"
        ),
    }
}

fn table(site: &Site) -> Block {
    let (top, unlisted) = site.shown();
    // A rare value whose count is mostly error has its place by chance.
    let is_telling =
        |value: &&SiteValue| value.error <= value.least() || value.count > site.executions / 10;
    let (top, by_chance): (Vec<_>, Vec<_>) = top.iter().partition(is_telling);
    let by_chance = by_chance.into_iter().map(|value| value.count);
    let unlisted = by_chance.fold(unlisted, u64::max);
    let row = |value: &SiteValue| Row {
        figures: vec![
            units::count(value.count),
            units::count(value.error),
            units::share(value.least(), site.executions),
        ],
        label: label(value),
    };
    let mut rows = Vec::from_iter(top.into_iter().map(row));
    if unlisted > 0 {
        let most = format!("≤ {}", units::count(unlisted));
        rows.push(Row {
            figures: vec![most, String::new(), String::new()],
            label: "(each other)".to_owned(),
        });
    }
    let title = match site.kind {
        SiteKind::Value if site.automatic => "divisor",
        SiteKind::Value => "value",
        SiteKind::Stride => "stride in bytes",
        SiteKind::Icall => "target",
    };
    Block::Table(Table::new(&["count", "error", "share"], title, rows))
}

/// Quoted if its ends would not show.
fn label(SiteValue { value, .. }: &SiteValue) -> String {
    match value.is_empty() || value.trim() != value {
        true => format!("{value:?}"),
        false => value.clone(),
    }
}
