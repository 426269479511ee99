//! The duration of one call. Only a `--latency` build reads the clock, or has room for it.

use crate::format::{Histogram, Node};
use crate::lifecycle::local::local;
use crate::lifecycle::with_process;
use crate::record::Link;
use crate::sys::clock;

/// The start time, or nothing.
pub(super) struct Stopwatch([u64; cfg!(ccprof_latency) as usize]);

impl Stopwatch {
    #[inline(always)]
    pub fn start() -> Self {
        Self(core::array::from_fn(|_| clock::fast_now()))
    }

    /// Adds the time since the start to the histogram of `node`, which is this thread's.
    #[inline(always)]
    pub fn stop(&self, node: &'static Node) {
        let Some(&started) = self.0.first() else {
            return;
        };
        let duration = clock::fast_now().saturating_sub(started);
        if let Some(histogram) = node.histogram.follow().or_else(|| first_histogram(node)) {
            histogram.add(duration);
        }
    }
}

#[cold]
fn first_histogram(node: &Node) -> Option<&'static Histogram> {
    let ledger = local().ledger.get()?;
    with_process(|process| process.tables.histogram(ledger, node))?
}
