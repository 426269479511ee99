//! The table's entries, and the lists of spare ones.
//!
//! Each thread keeps up to two batches of spares, and trades whole batches with the others under a lock.
//! So a thread that only frees does not hoard them, and the lock is taken once in a batch at the most.

use core::cell::Cell;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicUsize};

use crate::heap::array::Array;
use crate::heap::blocks::Block;
use crate::heap::lives::Life;
use crate::heap::stamp::Stamp;
use crate::sys::KeptErrno;
use crate::sys::lock::Lock;

const BATCH: u32 = 256;

/// A block's [`Stamp`], size and life.
pub struct Entry {
    size: AtomicUsize,
    origin: AtomicU32,
    /// In the first entry of a batch that no thread has, the next such batch.
    born: AtomicU32,
    serial: AtomicU16,
    growths: AtomicU8,
    /// In a spare entry, the next of its batch.
    next: AtomicU32,
    pub life: Life,
}

impl Entry {
    #[inline(always)]
    pub fn set(&self, stamp: Stamp, size: usize) {
        self.size.store(size, Relaxed);
        self.origin.store(stamp.origin, Relaxed);
        self.born.store(stamp.born, Relaxed);
        self.serial.store(stamp.serial, Relaxed);
        self.growths.store(stamp.growths, Relaxed);
    }

    #[inline(always)]
    pub fn block_at(&'static self, start: *mut u8) -> Block {
        Block {
            stamp: Stamp {
                origin: self.origin.load(Relaxed),
                born: self.born.load(Relaxed),
                serial: self.serial.load(Relaxed),
                growths: self.growths.load(Relaxed),
            },
            life: &self.life,
            start,
            size: self.size.load(Relaxed),
        }
    }
}

pub struct Entries {
    array: Array<Entry>,
    batches: Lock<Batches>,
}

/// A batch is known by the number of its first entry, and zero is none.
#[derive(Default)]
struct Batches {
    returned: u32,
    newest: u32,
}

impl Entries {
    pub fn new() -> Self {
        Self {
            // SAFETY: an entry has only atomic integers and pointers.
            array: unsafe { Array::new() },
            batches: Lock::default(),
        }
    }

    /// `None` for zero.
    #[inline(always)]
    pub fn get(&self, number: u32) -> Option<&'static Entry> {
        (number != 0).then(|| self.array.get(number))?
    }

    fn take_batch(&self) -> Option<u32> {
        let _errno = KeptErrno::keep();
        let mut batches = self.batches.lock();
        if let Some(first) = self.get(batches.returned) {
            let next = first.born.load(Relaxed);
            return Some(core::mem::replace(&mut batches.returned, next));
        }
        let first = batches.newest.checked_add(BATCH)?;
        for number in first..=first + (BATCH - 1) {
            let next = number.wrapping_add(1);
            let next = if next.is_multiple_of(BATCH) { 0 } else { next };
            self.array.get_or_grow(number)?.next.store(next, Relaxed);
        }
        batches.newest = first;
        Some(first)
    }

    fn return_batch(&self, batch: u32) {
        if let Some(first) = self.get(batch) {
            let mut batches = self.batches.lock();
            first.born.store(batches.returned, Relaxed);
            batches.returned = batch;
        }
    }
}

/// One thread's.
#[derive(Default)]
pub struct Spares {
    first: Cell<u32>,
    count: Cell<u32>,
    full_batch: Cell<u32>,
}

impl Spares {
    /// `None` if memory has run out.
    #[inline(always)]
    pub fn take(&self, entries: &Entries) -> Option<(u32, &'static Entry)> {
        if self.count.get() == 0 {
            self.refill(entries)?;
        }
        let number = self.first.get();
        let entry = entries.array.get(number)?;
        self.first.set(entry.next.load(Relaxed));
        self.count.set(self.count.get() - 1);
        Some((number, entry))
    }

    #[cold]
    fn refill(&self, entries: &Entries) -> Option<()> {
        self.first.set(match self.full_batch.take() {
            0 => entries.take_batch()?,
            batch => batch,
        });
        self.count.set(BATCH);
        Some(())
    }

    #[inline(always)]
    pub fn give(&self, entries: &Entries, number: u32, entry: &Entry) {
        if self.count.get() == BATCH {
            self.set_batch_aside(entries);
        }
        entry.next.store(self.first.replace(number), Relaxed);
        self.count.set(self.count.get() + 1);
    }

    #[cold]
    fn set_batch_aside(&self, entries: &Entries) {
        entries.return_batch(self.full_batch.replace(self.first.take()));
        self.count.set(0);
    }
}
