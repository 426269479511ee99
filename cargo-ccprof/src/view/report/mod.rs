//! The text report, a file for each section.

pub(super) mod advice;
mod callers;
pub(super) mod centres;
pub(super) mod heap;
mod hot_spots;
pub(super) mod latency;
pub(super) mod ldv;
pub(super) mod overview;
pub(super) mod threads;
pub(super) mod ticks;
mod tree;
pub(super) mod uninstrumented;
pub(super) mod values;
pub(super) mod wall;

use super::Subject;
use super::document::spaced;
use crate::analysis::{Cutoff, Metric};

/// What a report covers. With no part chosen, it has every part for which there is data.
#[derive(Clone, Copy, Debug, Default)]
pub struct Contents {
    pub flat: bool,
    pub tree: bool,
    pub heap: bool,
    pub ldv: bool,
    pub advice: bool,
    pub values: bool,
    pub latency: bool,
    pub threads: bool,
    /// Shows callers in place of the call tree. The other tables have no direction.
    pub invert: bool,
    /// Without one, each table shows a number of rows that suits it.
    pub cutoff_percent: Option<f64>,
}

pub(super) fn render(subject: &Subject, contents: Contents) -> String {
    let profile = subject.tree.profile;
    let everything = !(contents.flat
        || contents.tree
        || contents.heap
        || contents.ldv
        || contents.advice
        || contents.values
        || contents.latency
        || contents.threads);
    let cutoff = |rows| {
        contents
            .cutoff_percent
            .map_or(Cutoff::Rows(rows), Cutoff::Percent)
    };
    let (flat, tree) = (everything || contents.flat, everything || contents.tree);

    let mut sections = vec![overview::section(subject)];
    if contents.advice {
        sections.push(advice::section(subject, cutoff(20)));
    } else if everything {
        sections.extend(advice::leading(subject));
    }
    if flat {
        sections.push(centres::section(subject, cutoff(centres::ROWS)));
    }
    if contents.invert {
        sections.push(callers::section(profile, cutoff(200)));
    } else if tree {
        sections.push(tree::section(subject, cutoff(200)));
        if subject.tree.has_data(Metric::Wall) {
            sections.push(wall::by_stack(subject, cutoff(100)));
        }
    }
    if flat || tree {
        sections.extend(wall::async_centres(subject, cutoff(50)));
    }
    if flat {
        sections.extend(ticks::section(subject, cutoff(50)));
        sections.extend(hot_spots::section(subject, cutoff(10)));
    }
    if contents.heap || everything && profile.run.heap.is_some() {
        sections.extend(heap::sections(subject, cutoff(20)));
    }
    if contents.ldv || everything && Metric::Use.is_measured(&profile.run) {
        sections.push(ldv::section(subject, cutoff(20)));
    }
    if contents.values || everything && !profile.sites.is_empty() {
        sections.push(values::section(subject, cutoff(20)));
    }
    if contents.latency || everything && !profile.latencies.is_empty() {
        sections.push(latency::section(profile, cutoff(50)));
    }
    if contents.threads || everything && profile.threads.len() > 1 {
        sections.push(threads::section(&subject.tree, cutoff(20)));
    }
    if everything {
        sections.extend(uninstrumented::section(&profile.run));
    }
    spaced(&sections)
}
