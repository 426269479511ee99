//! What the value sites advise, at the thresholds of Open64's feedback-directed optimiser.
//!
//! Every threshold is tested on what is certain: on counts less their errors, and at a sampled
//! site on the executions that were observed, never on an estimate of the rest.

use std::cmp::Reverse;

use serde::Serialize;

use super::is_same_file;
use crate::profile::{Profile, Site, SiteKind, SiteValue};

/// A walk in shorter steps stays within a cache line, and the hardware prefetches it.
pub const CACHE_LINE_BYTES: u64 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    CallDirectly,
    SpecialiseDivisor,
    SpecialiseValue,
    /// Prefetch or reorder a walk that has one stride.
    Prefetch,
    /// The same for one whose stride changes, but seldom.
    PrefetchPhases,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Verdict<'p> {
    pub action: Action,
    /// The one or two that it concerns, the more certain first. None for `PrefetchPhases`.
    pub values: Vec<&'p SiteValue>,
    /// The observed executions that it covers for certain.
    pub covered: u64,
}

pub struct RankedSite<'p> {
    pub site: &'p Site,
    pub verdict: Option<Verdict<'p>>,
    /// The executions that the verdict covers, weighed by its action; zero without one. It orders
    /// sites, and is no prediction.
    pub gain: u64,
}

/// The sites with the most to gain first, then those that ran most. A found one that only repeats
/// a marked one is left out.
pub fn ranked(profile: &Profile) -> Vec<RankedSite<'_>> {
    let marked = Vec::from_iter(profile.sites.iter().filter(|site| !site.automatic));
    let is_news = |site: &&Site| !site.automatic || !marked.iter().any(|it| is_twin(site, it));
    let mut sites = Vec::from_iter(profile.sites.iter().filter(is_news).map(|site| {
        let verdict = Verdict::on(site);
        RankedSite {
            site,
            gain: verdict.as_ref().map_or(0, |verdict| verdict.gain(site)),
            verdict,
        }
    }));
    // The user asked about an annotated site, however seldom it ran.
    sites.sort_by_key(|ranked| {
        let site = ranked.site;
        Reverse((ranked.gain, !site.automatic, site.estimated_executions()))
    });
    sites
}

/// Whether the two are on one line and saw the same. Exact sites are compared by their counts,
/// since a marked call names an object's type where a found one names its method.
fn is_twin(found: &Site, marked: &Site) -> bool {
    let saw_the_same = |(a, b): (&SiteValue, &SiteValue)| match found.sampled {
        true => a.value == b.value,
        false => (found.executions, a.count) == (marked.executions, b.count),
    };
    let places = place(found).zip(place(marked));
    found.kind == marked.kind
        && places.is_some_and(|((a, a_line), (b, b_line))| a_line == b_line && is_same_file(a, b))
        && (found.top.first().zip(marked.top.first())).is_some_and(saw_the_same)
}

fn place(site: &Site) -> Option<(&str, u32)> {
    let source = site.source.as_ref()?;
    source.file.as_deref().zip(source.line)
}

impl Action {
    /// Roughly the cycles that are at stake in one execution.
    fn weight(self) -> u64 {
        match self {
            Self::CallDirectly | Self::SpecialiseValue => 5,
            Self::SpecialiseDivisor => 10,
            Self::Prefetch | Self::PrefetchPhases => 20,
        }
    }
}

impl<'p> Verdict<'p> {
    pub fn on(site: &'p Site) -> Option<Self> {
        match site.kind {
            SiteKind::Icall => Self::of_top_two(site, Action::CallDirectly, 200, 30),
            SiteKind::Value if site.automatic => {
                Self::of_top_two(site, Action::SpecialiseDivisor, 40_000, 50)
            }
            SiteKind::Value => Self::of_top_two(site, Action::SpecialiseValue, 40_000, 50),
            SiteKind::Stride => Self::on_walk(site),
        }
    }

    fn of_top_two(site: &'p Site, action: Action, executions: u64, percent: u64) -> Option<Self> {
        let is_dominant = |value: &&SiteValue| compare(value.least(), site, percent).is_ge();
        let mut values = Vec::from_iter(site.top.iter().filter(is_dominant));
        values.sort_by_key(|value| Reverse(value.least()));
        // Half of each is no skew.
        if action == Action::SpecialiseValue && values.len() > 1 {
            return None;
        }
        values.truncate(2);
        (site.executions >= executions && !values.is_empty()).then(|| Self {
            action,
            covered: least_of(values.iter().copied()),
            values,
        })
    }

    fn on_walk(site: &'p Site) -> Option<Self> {
        if is_sequential(site) {
            return None;
        }
        let is_dominant = |stride: &&SiteValue| {
            stride.least() > 1000 && compare(stride.least(), site, 70).is_gt()
        };
        if let Some(stride) = site.top.iter().find(is_dominant) {
            return Some(Self {
                action: Action::Prefetch,
                values: vec![stride],
                covered: stride.least(),
            });
        }
        (site.executions > 10_000 && compare(site.repeats, site, 80).is_gt()).then(|| Self {
            action: Action::PrefetchPhases,
            values: Vec::new(),
            covered: site.repeats,
        })
    }

    fn gain(&self, site: &Site) -> u64 {
        let covered = u128::from(self.covered) * u128::from(site.estimated_executions())
            / u128::from(site.executions.max(1));
        let covered = u64::try_from(covered).unwrap_or(u64::MAX);
        covered.saturating_mul(self.action.weight())
    }
}

/// Whether it is a walk of which most steps are shorter than a cache line.
pub fn is_sequential(site: &Site) -> bool {
    let is_short = |stride: &&SiteValue| {
        let bytes = stride.value.parse::<i64>();
        bytes.is_ok_and(|bytes| bytes.unsigned_abs() < CACHE_LINE_BYTES)
    };
    site.kind == SiteKind::Stride
        && compare(least_of(site.top.iter().filter(is_short)), site, 50).is_gt()
}

fn least_of<'p>(values: impl Iterator<Item = &'p SiteValue>) -> u64 {
    values.map(SiteValue::least).fold(0, u64::saturating_add)
}

/// Compares a count with a percentage of the site's executions, exactly.
fn compare(count: u64, site: &Site, percent: u64) -> std::cmp::Ordering {
    (u128::from(count) * 100).cmp(&(u128::from(site.executions) * u128::from(percent)))
}

#[cfg(test)]
mod tests {
    use super::Action::*;
    use super::SiteKind::{Icall, Stride, Value};
    use super::*;
    use crate::profile::Line;

    /// Each of `top` is a value, its count and its error.
    fn site(kind: SiteKind, executions: u64, top: &[(&str, u64, u64)]) -> Site {
        let top = top.iter().map(|&(value, count, error)| SiteValue {
            value: value.to_owned(),
            count,
            error,
        });
        Site {
            name: format!("{kind:?} {executions}"),
            kind,
            source: None,
            automatic: false,
            sampled: false,
            executions,
            unobserved: 0,
            repeats: 0,
            unlisted: 0,
            top: top.collect(),
        }
    }

    fn action(site: Site) -> Option<Action> {
        Verdict::on(&site).map(|verdict| verdict.action)
    }

    #[test]
    fn each_threshold_is_tested_on_the_count_less_its_error() {
        for (kind, executions, count, error, expected) in [
            (Icall, 200, 60, 0, Some(CallDirectly)),
            (Icall, 200, 60, 1, None),
            (Icall, 199, 199, 0, None),
            (Value, 40_000, 20_000, 0, Some(SpecialiseValue)),
            (Value, 40_000, 20_000, 1, None),
            (Value, 39_999, 39_999, 0, None),
            (Stride, 10_000, 7001, 0, Some(Prefetch)),
            (Stride, 10_000, 7001, 1, None),
            (Stride, 1001, 1001, 0, Some(Prefetch)),
            (Stride, 1000, 1000, 0, None),
        ] {
            let site = site(kind, executions, &[("-4096", count, error)]);
            assert_eq!(action(site.clone()), expected, "{site:?}");
        }
    }

    #[test]
    fn a_call_gets_two_targets_at_most() {
        let site = site(Icall, 300, &[("a", 105, 10), ("b", 100, 0), ("c", 94, 0)]);
        let verdict = Verdict::on(&site).unwrap();
        let targets = Vec::from_iter(verdict.values.iter().map(|target| &target.value));
        assert_eq!(targets, ["b", "a"]);
        assert_eq!(verdict.covered, 195);
    }

    #[test]
    fn repeats_count_only_for_a_long_walk_in_long_steps() {
        let walk = |executions, repeats, strides: [&str; 2]| Site {
            repeats,
            ..site(Stride, executions, &strides.map(|it| (it, 5000, 0)))
        };
        assert_eq!(
            action(walk(10_001, 8001, ["64", "512"])),
            Some(PrefetchPhases)
        );
        assert_eq!(action(walk(10_001, 8000, ["64", "512"])), None);
        assert_eq!(action(walk(10_000, 9998, ["64", "512"])), None);
        assert_eq!(action(walk(10_001, 9998, ["0", "-63"])), None);
    }

    #[test]
    fn a_found_site_that_repeats_a_marked_one_is_left_out() {
        let at = |file: &str, line, automatic, site| Site {
            automatic,
            source: Some(Line {
                function: "f".into(),
                file: Some(file.into()),
                line: Some(line),
                text: None,
            }),
            ..site
        };
        let calls = |count| site(Icall, 100, &[("Square::area", count, 0)]);
        let walk = |stride| site(Stride, 99, &[(stride, 99, 0)]);
        let sampled = |stride| Site {
            sampled: true,
            ..site(Stride, 3, &[(stride, 3, 0)])
        };
        for (marked, (file, line, found), listed) in [
            (calls(90), ("/app/src/a.rs", 7, calls(90)), 1),
            (calls(90), ("src/a.rs", 8, calls(90)), 2),
            (calls(90), ("src/b.rs", 7, calls(90)), 2),
            (calls(90), ("src/a.rs", 7, calls(60)), 2),
            (walk("64"), ("src/a.rs", 7, sampled("64")), 1),
            (walk("64"), ("src/a.rs", 7, sampled("8")), 2),
        ] {
            let profile = Profile {
                sites: vec![
                    at("src/a.rs", 7, false, marked),
                    at(file, line, true, found),
                ],
                ..Profile::default()
            };
            let ranked = ranked(&profile);
            assert_eq!(ranked.len(), listed, "{:?}", profile.sites);
            assert!(ranked.iter().any(|it| !it.site.automatic));
        }
    }

    #[test]
    fn an_estimate_ranks_a_sampled_site_but_meets_no_threshold() {
        let sampled = |executions| Site {
            sampled: true,
            unobserved: 31 * executions,
            ..site(Stride, executions, &[("4096", executions, 0)])
        };
        let exact = site(Stride, 10_000, &[("4096", 10_000, 0)]);
        let profile = Profile {
            sites: vec![sampled(900), exact, sampled(2000)],
            ..Profile::default()
        };
        let order = ranked(&profile).into_iter();
        let order = order.map(|it| (it.site.executions, it.verdict.is_some()));
        assert_eq!(
            Vec::from_iter(order),
            [(2000, true), (10_000, true), (900, false)]
        );
    }
}
