//! How value sites changed: how often each ran, and the shares of its leading values.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::{Pair, Verdict};
use crate::analysis::{margin, percent};
use crate::profile::{Profile, Site, SiteKind};

/// The values of each side that are followed.
const LEADING: usize = 3;

/// A smaller move is of no use to an optimiser.
const LEAST_MOVE_POINTS: f64 = 1.0;

/// Executions that were estimated from a sample count as changed only beyond this.
const ESTIMATE_ERROR_PERCENT: f64 = 25.0;

pub struct SiteChange<'p> {
    pub name: &'p str,
    pub kind: SiteKind,
    /// On its executions.
    pub verdict: Option<Verdict>,
    pub executions: Pair,
    pub is_estimate: bool,
    /// Each leading value whose share surely moved, with the old share and the new; the furthest first.
    pub moves: Vec<(&'p str, Share, Share)>,
}

/// The bounds of a value's share of the executions, in percent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Share {
    pub least: f64,
    pub most: f64,
}

/// The sites that changed, the most executed first.
pub fn site_changes<'p>(old: &'p Profile, new: &'p Profile) -> Vec<SiteChange<'p>> {
    let has_text = |profile: &Profile| profile.sites.iter().any(|site| quoted_line(site).is_some());
    let by_text = has_text(old) && has_text(new);
    let mut pairs: BTreeMap<_, [Option<&Site>; 2]> = BTreeMap::new();
    for (side, profile) in [old, new].into_iter().enumerate() {
        for (identity, mut alike) in by_identity(profile, by_text) {
            // A run without `--values` did not look for them.
            alike.retain(|site| !site.automatic || old.run.has_probes() == new.run.has_probes());
            alike.sort_by_key(|site| site.source.as_ref().map(|it| it.line));
            for (rank, site) in alike.into_iter().enumerate() {
                pairs.entry((identity, rank)).or_default()[side] = Some(site);
            }
        }
    }
    let mut changes = Vec::from_iter(
        pairs
            .into_values()
            .filter_map(|[old, new]| change(old, new)),
    );
    changes.sort_by_key(|it| Reverse(it.executions.larger()));
    changes
}

/// An automatic site is named after its line's number, which any edit above it changes. So it is
/// known by its function and the line's text.
fn by_identity(profile: &Profile, by_text: bool) -> BTreeMap<(SiteKind, [&str; 2]), Vec<&Site>> {
    let mut sites: BTreeMap<_, Vec<&Site>> = BTreeMap::new();
    for site in &profile.sites {
        let identity = quoted_line(site)
            .filter(|_| by_text)
            .unwrap_or([&site.name, ""]);
        sites.entry((site.kind, identity)).or_default().push(site);
    }
    sites
}

fn quoted_line(site: &Site) -> Option<[&str; 2]> {
    let line = site.source.as_ref().filter(|_| site.automatic)?;
    Some([&line.function, line.text.as_ref()?])
}

fn change<'p>(old: Option<&'p Site>, new: Option<&'p Site>) -> Option<SiteChange<'p>> {
    if old.into_iter().chain(new).all(Site::has_few_samples) {
        return None;
    }
    let Site { name, kind, .. } = new.or(old)?;
    let count = |site: Option<&Site>| site.map_or(0, Site::estimated_executions);
    let executions = Pair {
        old: count(old),
        new: count(new),
    };
    let is_estimate = old.into_iter().chain(new).any(|site| site.unobserved > 0);
    let least_percent = if is_estimate {
        ESTIMATE_ERROR_PERCENT
    } else {
        0.0
    };
    let verdict = match (old, new) {
        (None, _) => Some(Verdict::Appeared),
        (_, None) => Some(Verdict::Vanished),
        _ if executions.growth_percent() > least_percent => Some(Verdict::Grew),
        _ if executions.growth_percent() < -least_percent => Some(Verdict::Shrank),
        _ => None,
    };
    let moves = old
        .zip(new)
        .map_or_else(Vec::new, |(old, new)| moves(old, new));
    (verdict.is_some() || !moves.is_empty()).then_some(SiteChange {
        name,
        kind: *kind,
        verdict,
        executions,
        is_estimate,
        moves,
    })
}

fn moves<'p>(old: &'p Site, new: &'p Site) -> Vec<(&'p str, Share, Share)> {
    if old.executions == 0 || new.executions == 0 {
        return Vec::new();
    }
    let leading = [old, new]
        .into_iter()
        .flat_map(|site| site.top.iter().take(LEADING));
    let values = BTreeSet::from_iter(leading.map(|it| it.value.as_str()));
    let mut moves = Vec::from_iter(
        values
            .into_iter()
            .map(|it| (it, share(old, it), share(new, it))),
    );
    let gap =
        |(_, old, new): &(&str, Share, Share)| (new.least - old.most).max(old.least - new.most);
    moves.retain(|it| gap(it) >= LEAST_MOVE_POINTS);
    moves.sort_by(|a, b| gap(b).total_cmp(&gap(a)));
    moves
}

fn share(site: &Site, value: &str) -> Share {
    let listed = site.top.iter().find(|it| it.value == value);
    let (least, most) = listed.map_or((0, site.unlisted), |it| (it.least(), it.count));
    let sampling = |count: u64| match site.sampled {
        true => margin(count.min(site.executions), site.executions),
        false => 0.0,
    };
    Share {
        least: (percent(least, site.executions) - sampling(least)).max(0.0),
        most: (percent(most, site.executions) + sampling(most)).min(100.0),
    }
}
