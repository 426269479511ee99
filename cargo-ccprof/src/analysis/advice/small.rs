//! Costs of a nanosecond or so, which tell by their number.

use super::{Cost, Evidence, Finding, Measure, Place};
use crate::analysis::{self, CallTree, Centre, Metric, percent};
use crate::profile::{Site, SiteKind};

/// Sites at which one value is nearly always seen.
pub fn dominant_values<'p>(tree: &CallTree<'p>) -> Vec<Finding<'p>> {
    let finding = |site: &'p Site| {
        let value = site.top.first()?;
        let count = value.count - value.error;
        let cost = Cost::of_cpu(tree, Measure::EstimatedCpu, count);
        let is_dominant = site.kind != SiteKind::Stride && percent(count, site.executions) >= 80.0;
        (is_dominant && cost.weight() >= 1.0).then(|| Finding {
            evidence: Evidence::Dominant { site, value },
            cost,
            centre: None,
            stack: None,
            place: site.source.as_ref().and_then(Place::of),
        })
    };
    tree.profile.sites.iter().filter_map(finding).collect()
}

/// Centres whose entries cost the profiler much of what is measured.
pub fn centres<'p>(tree: &CallTree<'p>, centres: &[Centre<'p>]) -> Vec<Finding<'p>> {
    /// In percent.
    const LEAST_SHARE: f64 = 2.0;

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
