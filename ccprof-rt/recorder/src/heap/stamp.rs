//! What is remembered of each block, in its trailer or in the table.

use core::sync::atomic::Ordering::Acquire;

use super::{Share, tracker};
use crate::format::{Heap, Holding};

/// A recording has no room for more holdings than this many bits can number.
const NUMBER_BITS: u32 = 24;
/// About a millisecond, which lets 32 bits span seven weeks.
const AGE_UNIT_US: u64 = 1024;

#[derive(Clone, Copy)]
pub struct Stamp {
    /// The [`Holding::origin`] of its holding.
    pub origin: u32,
    /// In units of [`AGE_UNIT_US`], wrapping.
    pub born: u32,
    /// The number of the allocation in its thread, wrapping.
    pub serial: u16,
    /// The times that the block grew.
    pub growths: u8,
}

/// Names a holding among those of a process and of its ancestors. Numbers start at 1.
pub fn origin(generation: u8, number: u32) -> Option<u32> {
    (number < (1 << NUMBER_BITS) - 1).then(|| u32::from(generation) << NUMBER_BITS | number)
}

#[inline(always)]
fn now(heap: &Heap) -> u32 {
    (heap.now_us.get() / AGE_UNIT_US) as u32
}

impl Stamp {
    /// For a block that is not followed.
    pub const NONE: Self = Self {
        origin: 0,
        born: 0,
        serial: 0,
        growths: 0,
    };

    #[inline(always)]
    pub fn new(share: &Share, holding: &Holding) -> Self {
        Self {
            origin: holding.origin,
            born: now(share.total.heap()),
            serial: share.serial.get(),
            growths: 0,
        }
    }

    #[inline(always)]
    pub fn age_us(&self, heap: &Heap) -> u64 {
        u64::from(now(heap).wrapping_sub(self.born)) * AGE_UNIT_US
    }

    /// `None` unless this process follows the block. Any stamp at all is safe to ask.
    #[inline(always)]
    pub fn holding(&self) -> Option<&'static Holding> {
        let tracker = tracker()?;
        // Another generation's number comes out too large.
        let number = self.origin ^ u32::from(tracker.generation) << NUMBER_BITS;
        tracker.holdings.get(number)?.load(Acquire)
    }
}
