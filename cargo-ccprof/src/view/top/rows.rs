//! The rows of a page, in order.

use std::cmp::Reverse;

use super::{Reading, Screen};
use crate::analysis::dearest_first;
use crate::analysis::interval::{Share, Span};
use crate::profile::{Costs, FrameId};

/// What a row is about. A centre may be both a caller and a callee of another.
#[derive(Clone, Copy, PartialEq)]
pub struct Key {
    pub frame: FrameId,
    pub is_caller: bool,
}

pub enum Row {
    Heading(&'static str),
    Centre(Key, Costs),
    /// The page's centre, without its callees.
    Own(FrameId, Costs),
}

impl Row {
    /// `None` if it cannot be chosen.
    pub fn key(&self) -> Option<Key> {
        match self {
            Self::Centre(key, _) => Some(*key),
            _ => None,
        }
    }

    pub fn costs(&self) -> Option<&Costs> {
        match self {
            Self::Centre(_, costs) | Self::Own(_, costs) => Some(costs),
            Self::Heading(_) => None,
        }
    }
}

pub fn of(screen: &Screen, reading: &Reading) -> Vec<Row> {
    let activity = &reading.activity;
    let span = screen.rated(reading).map_or(Span::Total, |_| Span::Latest);
    let filter = screen.page.filter.to_lowercase();
    let sorted = |mut shares: Vec<Share>, is_caller| {
        let name = |share: &Share| &activity.outline.frames[share.frame.index()].name;
        shares.retain(|share| filter.is_empty() || name(share).to_lowercase().contains(&filter));
        shares.sort_by_cached_key(|share| {
            let first = Reverse(screen.order.of(&share.costs));
            (first, dearest_first(&share.costs), name(share))
        });
        (shares.into_iter())
            .map(move |Share { frame, costs }| Row::Centre(Key { frame, is_caller }, costs))
    };
    let Some(centre) = screen.page.centre else {
        return sorted(activity.centres(span, screen.with_callees), false).collect();
    };

    let neighbours = activity.neighbours(span, centre);
    let mut rows = Vec::new();
    if !neighbours.callers.is_empty() {
        rows.push(Row::Heading("Callers, with its costs under each"));
        rows.extend(sorted(neighbours.callers, true));
    }
    rows.extend([
        Row::Heading("Its own costs"),
        Row::Own(centre, neighbours.own),
    ]);
    if !neighbours.callees.is_empty() {
        rows.push(Row::Heading("Callees, with all that they call"));
        rows.extend(sorted(neighbours.callees, false));
    }
    rows
}
