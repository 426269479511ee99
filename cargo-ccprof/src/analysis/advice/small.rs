//! Costs of a nanosecond or so, which tell by their number.

use super::{Cost, Evidence, Finding, Measure, Place};
use crate::analysis::sites::{self, RankedSite};
use crate::analysis::{self, CallTree, Centre, Metric, percent};

/// In percent.
const LEAST_SHARE: f64 = 2.0;

/// The sites that have a verdict, and see one thing most of the time.
pub fn dominant_values<'p>(tree: &CallTree<'p>) -> Vec<Finding<'p>> {
    const DOMINANT_PERCENT: f64 = 60.0;
    /// A gain is roughly in cycles.
    const GAIN_PER_NS: u64 = 5;

    let finding = |ranked: RankedSite<'p>| {
        let (site, verdict) = (ranked.site, ranked.verdict?);
        let value = verdict.values.first().copied();
        let count = value.map_or(verdict.covered, |value| value.least());
        let cost = Cost::of_cpu(tree, Measure::EstimatedCpu, ranked.gain / GAIN_PER_NS);
        // The user asked about an annotated site, whatever it costs.
        let matters = !site.automatic || cost.weight() >= LEAST_SHARE;
        (matters && percent(count, site.executions) >= DOMINANT_PERCENT).then(|| Finding {
            evidence: Evidence::Dominant { site, value, count },
            cost,
            centre: None,
            stack: None,
            place: site.source.as_ref().and_then(Place::of),
        })
    };
    let ranked = sites::ranked(tree.profile);
    ranked.into_iter().filter_map(finding).collect()
}

/// Centres whose entries cost the profiler much of what is measured.
pub fn centres<'p>(tree: &CallTree<'p>, centres: &[Centre<'p>]) -> Vec<Finding<'p>> {
    // Under `--ldv` no time is that of a plain build.
    if Metric::Use.is_measured(&tree.profile.run) {
        return Vec::new();
    }
    let overhead_ns = analysis::entry_overhead_ns(tree.profile);
    let finding = |centre: analysis::Distorted<'p>| {
        let evidence = Evidence::TooSmall {
            entries: centre.entries,
            call_ns: centre.call_ns,
        };
        let added_ns = centre.entries.saturating_mul(overhead_ns);
        let cost = Cost::of_cpu(tree, Measure::EstimatedCpu, added_ns);
        Finding::in_centre(centre.frame, evidence, cost)
    };
    (analysis::distorted(tree, centres).into_iter().map(finding))
        .filter(|finding| finding.cost.weight() >= LEAST_SHARE)
        .collect()
}
