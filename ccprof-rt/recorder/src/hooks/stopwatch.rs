//! The duration of one call. Only a `--latency` build reads the clock, or has room for it.

use crate::format::{Histogram, Node};
use crate::lifecycle::local::local;
use crate::lifecycle::with_process;
use crate::sys::clock;

/// The start time, zero if it is not running; or nothing.
pub(super) struct Stopwatch([u64; cfg!(ccprof_latency) as usize]);

impl Stopwatch {
    pub const STOPPED: Self = Self([0; _]);

    #[inline(always)]
    pub fn start() -> Self {
        Self(core::array::from_fn(|_| clock::fast_now()))
    }

    /// Adds the time since the start to the histogram of `node`, which is this thread's.
    #[inline(always)]
    pub fn stop(&mut self, node: &'static Node) {
        let Some(started @ 1..) = self.0.first_mut().map(core::mem::take) else {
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
