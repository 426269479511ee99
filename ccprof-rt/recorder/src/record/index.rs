//! A hash table from integers to records, in private memory.
//!
//! It has one writer at a time. A `get` may come at any moment, from another thread or from a signal handler.
//! It then stays within the slots, and at worst misses; its callers look again under the lock.

use core::ptr::dangling_mut;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicPtr, AtomicU64, AtomicUsize};

use crate::format::{Flag, Header, Link};
use crate::sys::memory;

struct Slot<T> {
    key: AtomicU64,
    value: Link<T>,
}

pub struct Index<T: 'static> {
    slots: AtomicPtr<Slot<T>>,
    /// Zero, or a power of two that is at least twice `len`.
    slot_count: AtomicUsize,
    len: AtomicUsize,
}

/// Spreads keys that differ only in a few bits, such as addresses.
#[inline(always)]
pub fn scatter(key: u64) -> usize {
    let product = u128::from(key) * 0x9e37_79b9_7f4a_7c15;
    (product as u64 ^ (product >> 64) as u64) as usize
}

/// The slot that holds `key`, or where it would go, and its value. `None` if there are no slots.
#[inline]
fn probe<T>(slots: &[Slot<T>], key: u64) -> Option<(&Slot<T>, Option<&'static T>)> {
    let mask = slots.len().wrapping_sub(1);
    let home = scatter(key);
    // A part of a newer table, which a `get` may take for the whole, need not have an empty slot.
    (0..slots.len()).find_map(|step| {
        let slot = slots.get(home.wrapping_add(step) & mask)?;
        let value = slot.value.load(Acquire);
        (value.is_none() || slot.key.load(Relaxed) == key).then_some((slot, value))
    })
}

impl<T> Slot<T> {
    fn fill(&self, key: u64, value: &'static T) {
        self.key.store(key, Relaxed);
        self.value.store(value, Release);
    }
}

impl<T> Index<T> {
    pub const fn new() -> Self {
        Self {
            slots: AtomicPtr::new(dangling_mut()),
            slot_count: AtomicUsize::new(0),
            len: AtomicUsize::new(0),
        }
    }

    #[inline]
    fn slots(&self) -> &[Slot<T>] {
        let count = self.slot_count.load(Acquire);
        // SAFETY: the count is read first and written last, and each table is larger than the one
        // before and is never unmapped.
        unsafe { core::slice::from_raw_parts(self.slots.load(Acquire), count) }
    }

    #[inline]
    pub fn get(&self, key: u64) -> Option<&'static T> {
        probe(self.slots(), key)?.1
    }

    #[cfg(target_os = "linux")]
    pub(super) fn entries(&self) -> impl Iterator<Item = (u64, &'static T)> {
        self.slots().iter().filter_map(|slot| {
            let value = slot.value.load(Acquire)?;
            Some((slot.key.load(Relaxed), value))
        })
    }

    /// Makes sure that the next `insert` succeeds.
    pub fn reserve(&self) -> Option<()> {
        let old = self.slots();
        if self.len.load(Relaxed) * 2 < old.len() {
            return Some(());
        }
        let count = (old.len() * 2).max(256);
        let start = memory::map_private(count * size_of::<Slot<T>>())?
            .cast()
            .as_ptr();
        // SAFETY: the mapping is new, large enough and never unmapped, and zeros are empty slots.
        let new = unsafe { core::slice::from_raw_parts(start, count) };
        for slot in old {
            let key = slot.key.load(Relaxed);
            if let Some(value) = slot.value.follow() {
                probe(new, key)?.0.fill(key, value);
            }
        }
        self.slots.store(start, Release);
        self.slot_count.store(count, Release);
        Some(())
    }

    /// The same for an index without which the recording is as good as full.
    pub(super) fn reserve_for(&self, header: &Header) -> Option<()> {
        let reserved = self.reserve();
        if reserved.is_none() {
            header.raise(Flag::NoSpace);
        }
        reserved
    }

    /// Does nothing if memory has run out.
    pub fn insert(&self, key: u64, value: &'static T) {
        if let Some((slot, earlier)) = self.reserve().and_then(|()| probe(self.slots(), key)) {
            let len = self.len.load(Relaxed) + usize::from(earlier.is_none());
            self.len.store(len, Relaxed);
            slot.fill(key, value);
        }
    }

    /// Not while a `get` may be under way.
    pub fn clear(&self) {
        self.slot_count.store(0, Relaxed);
        self.len.store(0, Relaxed);
    }
}

/// A key for a text. Two texts may share one: see [`Index::find_text`].
fn text_key(text: &[u8]) -> u64 {
    text.iter().fold(0, |key, &byte| {
        scatter(key ^ u64::from(byte) ^ 0x100) as u64
    })
}

impl<T> Index<T> {
    /// The value for `text` that `matches` accepts, or else the key under which to insert one.
    pub fn find_text(
        &self,
        text: &[u8],
        matches: impl Fn(&'static T) -> bool,
    ) -> Result<&'static T, u64> {
        let mut key = text_key(text);
        while let Some(value) = self.get(key) {
            if matches(value) {
                return Ok(value);
            }
            key = key.wrapping_add(1);
        }
        Err(key)
    }
}
