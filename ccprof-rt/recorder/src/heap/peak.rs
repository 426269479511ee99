//! The heap's total and its peak.
//!
//! A new peak copies nothing. It only raises a figure, and a holding saves its own when it next
//! changes and finds that figure raised. So the holdings must have all of the peak's bytes at the
//! moment that it rises. Two rules see to it: a holding grows before the total does and shrinks after
//! it, and whoever lowers the total first raises the peak to it.
//!
//! While one thread alone has used the heap, it keeps the total with plain stores. After that each
//! thread adds to a shared total, and only when it has drifted by the slack.

use core::cell::Cell;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

use crate::format::{Heap, Holding};
use crate::hint::cold_path;
use crate::sys::primitives::{heavy_fence, light_fence};

/// One thread's part in the total.
pub struct Part {
    heap: &'static Heap,
    owner: u64,
    /// Bytes that the shared total has not been told of.
    drift: Cell<i64>,
}

/// The peak as a thread has seen it.
#[derive(Clone, Copy)]
pub struct Seen(u64);

impl Part {
    /// For one thread at a time. `owner` is not zero.
    pub fn join(heap: &'static Heap, owner: u64) -> Self {
        heap.threads.add(1);
        if heap.threads.get() == 1 {
            heap.sole_user.set(owner);
        } else {
            heap.set_slack();
            if heap.threads.get() == 2 {
                heap.sole_user.set(0);
                heavy_fence();
            }
        }
        let drift = Cell::new(0);
        Self { heap, owner, drift }
    }

    #[inline(always)]
    pub fn heap(&self) -> &'static Heap {
        self.heap
    }

    #[inline(always)]
    pub fn owner(&self) -> u64 {
        self.owner
    }

    #[inline(always)]
    fn is_sole(&self) -> bool {
        self.heap.sole_user.get() == self.owner
    }

    /// Changes the sole user's total, and gives it. If a second thread has come meanwhile, that one
    /// may not have seen the change, so it is taken back.
    #[inline(always)]
    fn add_alone(&self, bytes: i64) -> Option<u64> {
        let before = self.heap.sole_bytes.get();
        let total = before.wrapping_add_signed(bytes);
        self.heap.sole_bytes.set(total);
        light_fence();
        if self.is_sole() {
            return Some(total);
        }
        cold_path();
        // Only the shared total may rise now: a thread that is lowering it must notice.
        match bytes < 0 {
            true => self.heap.raise_shared(bytes.unsigned_abs()),
            false => self.heap.sole_bytes.set(before),
        }
        None
    }

    /// Adds `bytes` to the total, after `change` has added them to this thread's holdings.
    #[inline(always)]
    pub fn grow(&self, bytes: usize, change: impl FnOnce(Seen)) {
        let (heap, bytes, is_sole) = (self.heap, bytes as i64, self.is_sole());
        let peak = match is_sole {
            true => heap.sole_peak.get(),
            false => heap.peak(),
        };
        change(Seen(peak));
        if is_sole && let Some(total) = self.add_alone(bytes) {
            if total > heap.sole_highest.get() {
                heap.sole_highest.set(total);
                if total > peak {
                    heap.sole_peak.set(total);
                    heap.peak_us.set(heap.now_us.get());
                }
            }
            return;
        }
        self.drift.set(self.drift.get() + bytes);
        if self.drift.get() > heap.slack_bytes.get().cast_signed() {
            cold_path();
            heap.raise_shared(self.drift.take().unsigned_abs());
        }
    }

    /// Takes `bytes` from the total, before `change` takes them from this thread's holdings.
    #[inline(always)]
    pub fn shrink(&self, bytes: usize, change: impl FnOnce(Seen)) {
        let (heap, bytes) = (self.heap, bytes as i64);
        let peak = if self.is_sole() && self.add_alone(-bytes).is_some() {
            heap.sole_peak.get()
        } else {
            self.drift.set(self.drift.get() - bytes);
            if -self.drift.get() > heap.slack_bytes.get().cast_signed() {
                cold_path();
                heap.lower_shared(self.drift.take().unsigned_abs());
            }
            heap.peak()
        };
        change(Seen(peak));
    }
}

impl Holding {
    #[inline(always)]
    pub(crate) fn change(&self, Seen(peak): Seen, bytes: i64, blocks: i64) {
        if self.peak.get() != peak {
            self.peak_bytes.set(self.bytes.get());
            self.peak_blocks.set(self.blocks.get());
            self.peak.set(peak);
        }
        self.bytes.add(bytes.cast_unsigned());
        self.blocks.add(blocks.cast_unsigned());
    }
}

impl Heap {
    /// Gives [`Heap::highest`], and starts again for the next column.
    pub(crate) fn take_highest(&self) -> u64 {
        let [sole, shared] =
            [&self.sole_highest, &self.shared_highest].map(|it| it.0.swap(0, Relaxed));
        sole.max(shared)
    }

    fn total_with(&self, shared: u64) -> u64 {
        let total = self.sole_bytes.get().wrapping_add(shared);
        total.cast_signed().max(0).cast_unsigned()
    }

    #[inline(never)]
    fn raise_shared(&self, bytes: u64) {
        let before = self.shared_bytes.0.fetch_add(bytes, AcqRel);
        let after = before.wrapping_add(bytes);
        let total = self.total_with(after);
        self.raise_peak(total);
        if total > self.shared_highest.get() {
            self.shared_highest.0.fetch_max(total, Relaxed);
        }
    }

    #[inline(never)]
    fn lower_shared(&self, bytes: u64) {
        let shared = &self.shared_bytes.0;
        let mut before = shared.load(Acquire);
        loop {
            self.raise_peak(self.total_with(before));
            match shared.compare_exchange(before, before.wrapping_sub(bytes), AcqRel, Acquire) {
                Ok(_) => return,
                Err(other) => before = other,
            }
        }
    }

    fn raise_peak(&self, total: u64) {
        if total > self.peak() && self.shared_peak.0.fetch_max(total, Relaxed) < total {
            self.peak_us.set(self.now_us.get());
            self.set_slack();
        }
    }

    fn set_slack(&self) {
        self.slack_bytes.set(self.slack_among(self.threads.get()));
    }
}
