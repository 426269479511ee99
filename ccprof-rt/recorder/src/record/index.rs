//! A hash table from integers to records, in private memory.

use crate::sys::memory;

struct Slot<T: 'static> {
    key: u64,
    value: Option<&'static T>,
}

pub struct Index<T: 'static> {
    /// Empty, or a power of two that is at most half full.
    slots: &'static mut [Slot<T>],
    len: usize,
}

/// Spreads keys that differ only in a few bits, such as addresses.
#[inline(always)]
pub fn scatter(key: u64) -> usize {
    let product = u128::from(key) * 0x9e37_79b9_7f4a_7c15;
    (product as u64 ^ (product >> 64) as u64) as usize
}

impl<T> Index<T> {
    pub const fn new() -> Self {
        Self {
            slots: &mut [],
            len: 0,
        }
    }

    #[inline]
    pub fn get(&self, key: u64) -> Option<&'static T> {
        self.slots.get(self.position(key))?.value
    }

    /// The slot that holds `key`, or where it would go.
    #[inline]
    fn position(&self, key: u64) -> usize {
        let mask = self.slots.len().wrapping_sub(1);
        let mut at = scatter(key) & mask;
        while self
            .slots
            .get(at)
            .is_some_and(|slot| slot.value.is_some() && slot.key != key)
        {
            at = (at + 1) & mask;
        }
        at
    }

    /// Makes sure that the next `insert` succeeds.
    pub fn reserve(&mut self) -> Option<()> {
        if self.len * 2 < self.slots.len() {
            return Some(());
        }
        let count = (self.slots.len() * 2).max(256);
        let start = memory::map_private(count * size_of::<Slot<T>>())?;
        // SAFETY: the mapping is new, large enough and never unmapped, and zeros are empty slots.
        let slots = unsafe { core::slice::from_raw_parts_mut(start.cast().as_ptr(), count) };
        // The old slots stay mapped: this may be a signal handler that interrupted a `get`.
        for old in core::mem::replace(&mut self.slots, slots) {
            if old.value.is_some() {
                self.slots[self.position(old.key)] = Slot {
                    key: old.key,
                    value: old.value,
                };
            }
        }
        Some(())
    }

    /// Does nothing if memory has run out.
    pub fn insert(&mut self, key: u64, value: &'static T) {
        if self.reserve().is_some() {
            let slot = &mut self.slots[self.position(key)];
            self.len += usize::from(slot.value.is_none());
            *slot = Slot {
                key,
                value: Some(value),
            };
        }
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
