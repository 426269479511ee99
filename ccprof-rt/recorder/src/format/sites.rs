//! The tables of value sites. `record/summary.rs` has the algorithm that fills them.

use core::sync::atomic::AtomicU8;

use super::{Counter, Plain, Tag};

/// The tables that one thread keeps for annotated sites.
pub const MAX_ANNOTATED_TABLES: u32 = 4096;
/// The tables that one thread keeps for the sites of `--values`.
pub const MAX_FOUND_TABLES: u32 = 8192;
/// `--values` observes one load in so many.
pub const LOAD_SAMPLING: u64 = 32;
/// The longest string that a [`Key`] holds whole, in bytes.
pub const SHORT_TEXT: usize = 31;
/// The bytes of a longer string that its key keeps.
pub const TEXT_PREFIX: usize = 16;

/// A value, as [`class`] describes it. Unused words are zero.
pub type Key = [u64; 4];

/// What the keys of a [`ValueTable`] are.
pub mod class {
    /// An unsigned integer of one word.
    pub const UNSIGNED: u32 = 0;
    /// A signed one.
    pub const SIGNED: u32 = 1;
    /// An unsigned integer of two words, the low one first.
    pub const WIDE_UNSIGNED: u32 = 2;
    /// A signed one.
    pub const WIDE_SIGNED: u32 = 3;
    /// The bits of an `f32`. Every NaN is the same one.
    pub const F32: u32 = 4;
    /// The same for an `f64`.
    pub const F64: u32 = 5;
    /// Zero or one.
    pub const BOOL: u32 = 6;
    /// A Unicode scalar value.
    pub const CHAR: u32 = 7;
    /// Little-endian bytes, and their number in the last byte. A longer string than
    /// [`SHORT_TEXT`](super::SHORT_TEXT) has its start, a hash and its length, a word each for these two.
    pub const TEXT: u32 = 8;
    /// A signed number of bytes.
    pub const STRIDE: u32 = 9;
    /// The address of a function.
    pub const FUNCTION: u32 = 10;
    /// The address of a vtable.
    pub const VTABLE: u32 = 11;
    /// Zero: the table's type is the target, as for a function item or a closure.
    pub const CALLEE: u32 = 12;
    /// Zero: the table's type has no value that can be recorded.
    pub const OPAQUE: u32 = 13;
    /// A divisor of 32 bits, which may be signed or not.
    pub const DIVISOR_32: u32 = 14;
    /// One of 64 bits.
    pub const DIVISOR_64: u32 = 15;
    /// The highest of these.
    pub const LAST: u32 = DIVISOR_64;
}

/// What one thread saw at one site, of one [`class`].
///
/// For an annotated site the tail is its function, file, type and name, with a NUL between each two.
#[repr(C)]
pub struct ValueTable {
    pub(crate) tag: Tag,
    /// The length of the tail.
    pub text_len: u64,
    /// For a site that `--values` found, the address after the call that reports it; otherwise zero.
    pub address: u64,
    /// One of [`class`].
    pub class: u16,
    /// Not zero if the site's name is its function's, followed by the name in the tail.
    pub is_named_after_function: u16,
    /// The line of an annotated site.
    pub line: u32,
    /// What its thread finds it by.
    pub(crate) place: u64,
    /// Strides that equal the one before.
    pub repeats: Counter,
    /// The walk that `last_address` is part of.
    pub(crate) walk: Counter,
    pub(crate) last_address: Counter,
    pub(crate) last_stride: Counter,
    /// The values.
    pub summary: Summary,
}

/// The most frequent values of a stream, in fixed space.
#[repr(C)]
pub struct Summary {
    /// No cell is above it.
    pub(crate) level: Counter,
    /// Added to the slots' hits and the cells, wrapping, it gives the executions.
    pub(crate) adjustment: Counter,
    /// Not zero while a slot changes hands: the executions, which that sum then is not.
    pub(crate) frozen: Counter,
    /// For each cell, the slot to try first: its offset in `slots`, in words.
    pub(crate) homes: [AtomicU8; Self::CELLS],
    /// The most times that any value which hashes there, and has no slot, can have been seen.
    pub(crate) cells: [Counter; Self::CELLS],
    pub(crate) slots: [Slot; Self::SLOTS],
}

/// One value of a [`Summary`].
#[repr(C)]
pub(crate) struct Slot {
    /// The times that it was seen since it got the slot; zero in an empty one.
    pub hits: Counter,
    /// The most times that it can have been seen before.
    pub error: Counter,
    pub key: [Counter; 4],
}

/// A value that was seen between `count - error` and `count` times.
pub struct Listed {
    /// The value.
    pub key: Key,
    /// The upper bound.
    pub count: u64,
    /// The distance to the lower one.
    pub error: u64,
}

impl Slot {
    pub fn count(&self) -> u64 {
        match self.hits.get() {
            0 => 0,
            hits => hits.saturating_add(self.error.get()),
        }
    }
}

impl Summary {
    pub(crate) const SLOTS: usize = 16;
    pub(crate) const CELLS: usize = 128;
    /// Set in a cell to which the values of several slots hash.
    pub(crate) const CROWDED: u64 = 1 << 63;

    /// The length of the stream.
    pub fn executions(&self) -> u64 {
        match self.frozen.get() {
            0 => self.tallies().wrapping_add(self.adjustment.get()),
            frozen => frozen,
        }
    }

    pub(crate) fn tallies(&self) -> u64 {
        let hits = self.slots.iter().map(|slot| slot.hits.get());
        hits.chain(self.misses()).fold(0, u64::wrapping_add)
    }

    fn misses(&self) -> impl Iterator<Item = u64> {
        self.cells.iter().map(|cell| cell.get() & !Self::CROWDED)
    }

    /// The values that have slots, in no order.
    pub fn listed(&self) -> impl Iterator<Item = Listed> {
        let occupied = self.slots.iter().filter(|slot| slot.count() > 0);
        occupied.map(|slot| Listed {
            key: slot.key.each_ref().map(Counter::get),
            count: slot.count(),
            error: slot.error.get(),
        })
    }

    /// The most times that any other can have been seen: a tenth of the executions at worst.
    pub fn unlisted(&self) -> u64 {
        self.misses().max().unwrap_or(0)
    }
}

// SAFETY: it holds integers only.
unsafe impl Plain for Summary {}
