//! Space-Saving, behind a filter (Homem and Carvalho's refinement).
//!
//! A value with a slot is counted there. Any other is counted in the cell that it hashes to, until
//! that cell reaches the *level*. Then it takes the slot of the least count, and the cell's count
//! becomes its error; or, if no count is far below the level, the level rises instead. So nearly
//! every observation is one increment, chosen without a branch.
//!
//! Ten times the level, plus all that the counts have above it, never exceeds the executions. That
//! keeps every value above a tenth in a slot, and among the top ten of any sum of summaries.

use core::hint::select_unpredictable;
use core::sync::atomic::Ordering::Relaxed;

use crate::format::{Counter, Slot, Summary};
use crate::hint::cold_path;

/// The inverse of the share above which a value is sure of a slot.
const GUARANTEE: u64 = 10;

#[inline(always)]
fn cell_of<const WORDS: usize>(key: [u64; WORDS]) -> usize {
    const FACTORS: [u64; 4] = [
        0x9e37_79b9_7f4a_7c15,
        0xbf58_476d_1ce4_e5b9,
        0x94d0_49bb_1331_11eb,
        0xd6e8_feb8_6659_fd93,
    ];
    let products = (key.into_iter().zip(FACTORS)).map(|(word, factor)| word.wrapping_mul(factor));
    (products.fold(0, u64::wrapping_add) >> (u64::BITS - Summary::CELLS.ilog2())) as usize
}

impl Slot {
    #[inline(always)]
    fn words<const WORDS: usize>(&self) -> [u64; WORDS] {
        core::array::from_fn(|word| self.key[word].get())
    }

    #[inline(always)]
    fn holds<const WORDS: usize>(&self, key: [u64; WORDS]) -> bool {
        let pairs = self.words::<WORDS>().into_iter().zip(key);
        pairs.fold(0, |difference, (a, b)| difference | a ^ b) == 0
    }
}

impl Summary {
    /// Counts a value, given the first words of its key; the same number of them at every call.
    /// The last store is the one that counts it, in the executions too.
    #[inline(always)]
    pub fn observe<const WORDS: usize>(&self, key: [u64; WORDS]) {
        let cell = cell_of(key);
        let home = self.home(cell);
        let is_hit = home.holds(key);
        let counter = select_unpredictable(is_hit, &home.hits, &self.cells[cell]);
        let limit = select_unpredictable(is_hit, u64::MAX, self.level.get());
        let count = counter.get();
        if count < limit {
            counter.set(count + 1);
        } else {
            cold_path();
            self.observe_away_from_home(key);
        }
    }

    /// Counts an execution that has no value.
    pub(crate) fn observe_nothing(&self) {
        self.adjustment.add(1);
    }

    #[inline(always)]
    fn home(&self, cell: usize) -> &Slot {
        // SAFETY: only this thread writes a home, and each is zero or what `set_home` stored. An
        // atomic load and a checked index would add a quarter to the instructions of `observe`.
        unsafe {
            let words = usize::from(self.homes[cell].as_ptr().read());
            &*self.slots.as_ptr().byte_add(words * size_of::<Counter>())
        }
    }

    fn set_home(&self, cell: usize, index: usize) {
        let words = index * size_of::<Slot>() / size_of::<Counter>();
        self.homes[cell].store(words as u8, Relaxed);
    }

    #[inline(never)]
    fn observe_away_from_home<const WORDS: usize>(&self, key: [u64; WORDS]) {
        let cell = cell_of(key);
        let is_listed = |slot: &Slot| slot.holds(key) && slot.hits.get() > 0;
        if let Some(index) = self.slots.iter().position(is_listed) {
            let hits = &self.slots[index].hits;
            hits.add(1);
            if hits.get() > self.home(cell).hits.get() {
                self.set_home(cell, index);
            }
        } else if self.misses_in(cell) < self.level.get() || self.raise_level() {
            self.cells[cell].add(1);
        } else {
            self.replace_least(key);
        }
    }

    fn misses_in(&self, cell: usize) -> u64 {
        self.cells[cell].get() & !Self::CROWDED
    }

    fn least(&self) -> &Slot {
        let least = self.slots.iter().min_by_key(|slot| slot.count());
        least.unwrap_or(&self.slots[0])
    }

    /// Plain Space-Saving stops at the least count. A quarter more, where the guarantee has room
    /// for it, makes the number of replacements logarithmic on all but contrived streams.
    fn raise_level(&self) -> bool {
        let (level, least) = (self.level.get(), self.least().count());
        let above = self.slots.iter().map(|it| it.count().saturating_sub(level));
        let room = self.executions().saturating_sub(above.sum()) / GUARANTEE;
        let raised = room.clamp(least, least + least / 4);
        self.level.set(raised.max(level));
        raised > level
    }

    /// Every bound holds between any two of its stores.
    fn replace_least<const WORDS: usize>(&self, key: [u64; WORDS]) {
        let (slot, executions) = (self.least(), self.executions());
        let (old_cell, cell) = (cell_of(slot.words::<WORDS>()), cell_of(key));
        let error = self.misses_in(cell);
        self.frozen.publish(executions);
        let misses = self.misses_in(old_cell).max(slot.count());
        self.cells[old_cell].publish(misses | Self::CROWDED);
        slot.hits.publish(0);
        slot.error.publish(error);
        for (stored, word) in slot.key.iter().zip(key) {
            stored.publish(word);
        }
        self.adjustment
            .publish(executions.wrapping_sub(self.tallies()));
        self.frozen.publish(0);
        slot.hits.publish(1);
        self.choose_home::<WORDS>(old_cell);
        self.choose_home::<WORDS>(cell);
    }

    /// A crowded cell is above every level, so a value that is not at home there is searched for.
    fn choose_home<const WORDS: usize>(&self, cell: usize) {
        let dwellers = || {
            let slots = self.slots.iter().enumerate();
            slots.filter(|(_, slot)| slot.hits.get() > 0 && cell_of(slot.words::<WORDS>()) == cell)
        };
        if let Some((index, _)) = dwellers().max_by_key(|(_, slot)| slot.hits.get()) {
            self.set_home(cell, index);
        }
        let crowded = dwellers().nth(1).map_or(0, |_| Self::CROWDED);
        self.cells[cell].set(self.misses_in(cell) | crowded);
    }
}
