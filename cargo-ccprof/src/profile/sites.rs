//! Value sites: the most frequent values that each saw, with bounds on their counts.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::Line;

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
    /// Whether only some of its executions were observed.
    pub sampled: bool,
    pub executions: u64,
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

impl Site {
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
        self.sampled |= other.sampled;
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
