//! Histograms of how long calls took: one for each frame and ledger, shared by that frame's nodes.

use super::log::tail;
use super::{Ledger, Tables};
use crate::format::{Histogram, Node};

impl Histogram {
    #[inline(always)]
    pub(crate) fn add(&'static self, duration: u64) {
        if let Some(bucket) = tail(self).get(Self::bucket(duration)) {
            bucket.add(1);
        }
        self.total.add(duration);
        self.max.set(self.max.get().max(duration));
    }
}

impl Tables {
    /// The histogram for `node`, which is in the calling thread's ledger.
    pub fn histogram(&mut self, ledger: &Ledger, node: &Node) -> Option<&'static Histogram> {
        let frame_id = node.stack()?.frame_id;
        let histograms = &ledger.histograms;
        let histogram = histograms.get(frame_id.into()).or_else(|| {
            let new = self
                .log
                .append(Histogram::BUCKETS, |histogram: &mut Histogram, _| {
                    (histogram.frame_id, histogram.thread_id) = (frame_id, ledger.record.id);
                })?;
            histograms.insert(frame_id.into(), new);
            Some(new)
        })?;
        node.histogram.point_at(histogram);
        Some(histogram)
    }
}
