//! Value sites: the most frequent values that each saw, with bounds on their counts.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::Line;

const SHOWN: usize = 10;
/// About as many as one burst of sampling can give a site.
const FEW_SAMPLES: u64 = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SiteKind {
    Value,
    Stride,
    Icall,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Site {
    pub name: String,
    pub kind: SiteKind,
    pub source: Option<Line>,
    /// Whether `--values` found it. Such a site of the kind `Value` sees the divisors of a division.
    #[serde(default)]
    pub automatic: bool,
    /// Whether only some of its executions were observed.
    pub sampled: bool,
    /// Those that were observed, which all counts are of.
    pub executions: u64,
    /// An estimate of the others; zero unless it is sampled.
    #[serde(default)]
    pub unobserved: u64,
    /// Strides that equal the one before.
    pub repeats: u64,
    /// The most times that any one value which is not in `top` can have been seen.
    pub unlisted: u64,
    /// By descending count, then by value.
    pub top: Vec<SiteValue>,
}

/// The true count lies between `count - error` and `count`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SiteValue {
    pub value: String,
    pub count: u64,
    pub error: u64,
}

impl SiteKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Value => "value",
            Self::Stride => "stride",
            Self::Icall => "icall",
        }
    }
}

impl SiteValue {
    /// How often it was seen for certain.
    pub fn least(&self) -> u64 {
        self.count.saturating_sub(self.error)
    }
}

impl super::Run {
    /// Whether any of its programs was built with `--values`.
    pub fn has_probes(&self) -> bool {
        let mut modes = self.origins.iter().flat_map(|origin| &origin.build.modes);
        modes.any(|mode| mode == "values")
    }
}

impl Site {
    /// The top ten values, and the most times that any other can have been seen. Every value
    /// above a tenth of the executions is among them.
    pub fn shown(&self) -> (&[SiteValue], u64) {
        let may_exceed_a_tenth = |value: &SiteValue| value.count > self.executions / 10;
        let len = self.top.partition_point(may_exceed_a_tenth).max(SHOWN);
        let (shown, rest) = self.top.split_at(len.min(self.top.len()));
        let next = rest.first().map_or(0, |value| value.count);
        (shown, self.unlisted.max(next))
    }

    /// With an estimate of those that sampling passed over.
    pub fn estimated_executions(&self) -> u64 {
        self.executions.saturating_add(self.unobserved)
    }

    /// Whether its figures are mostly a matter of where the bursts of sampling fell.
    pub fn has_few_samples(&self) -> bool {
        self.sampled && self.executions < FEW_SAMPLES
    }

    /// Adds a table of the same site. The union of the values is kept, so neither order nor
    /// grouping matters; a value that one table lacks may have been among its unlisted ones.
    pub fn absorb(&mut self, other: Site) {
        let unlisted = [self.unlisted, other.unlisted];
        let mut parts = BTreeMap::new();
        for (side, top) in [std::mem::take(&mut self.top), other.top]
            .into_iter()
            .enumerate()
        {
            for SiteValue {
                value,
                count,
                error,
            } in top
            {
                parts
                    .entry(value)
                    .or_insert(unlisted.map(|most| (most, most)))[side] = (count, error);
            }
        }
        self.top = Vec::from_iter(parts.into_iter().map(
            |(value, [a, b]): (_, [(u64, u64); 2])| SiteValue {
                value,
                count: a.0.saturating_add(b.0),
                error: a.1.saturating_add(b.1),
            },
        ));
        self.top.sort_by_key(|value| std::cmp::Reverse(value.count));
        self.source = self.source.take().into_iter().chain(other.source).min();
        self.automatic |= other.automatic;
        self.sampled |= other.sampled;
        self.unobserved = self.unobserved.saturating_add(other.unobserved);
        self.executions = self.executions.saturating_add(other.executions);
        self.repeats = self.repeats.saturating_add(other.repeats);
        self.unlisted = self.unlisted.saturating_add(other.unlisted);
    }

    pub(super) fn validate(&self) -> Result<()> {
        ensure!(
            self.top.iter().all(|value| value.error <= value.count),
            "an error of the site {:?} exceeds its count",
            self.name
        );
        Ok(())
    }
}
