//! Eras, and the pause between two of them.
//!
//! A thread works on blocks only inside a [`Section`]. A
//! census waits until no thread is inside one, and so sees every count at one moment.
//!
//! To poison again the blocks that were read is the costly part of a census, so some censuses leave it out.
//! Those blocks then stay in use.

use core::cell::Cell;
use core::ptr::null_mut;
use core::sync::atomic::{AtomicPtr, AtomicU32, AtomicUsize, Ordering::Relaxed};

use super::tally::{AtomicReader, Subject};
use crate::format::State::{Drag, Use};
use crate::format::{Changes, Counter, Holding, LastUse, Link, MAX_COLUMNS, STATES};
use crate::heap::{self, Tracker, count_lost, shadow};
use crate::lifecycle::local::local;
use crate::record::{Index, Tables, tail};
use crate::sys::gate::{Gate, Pass};
use crate::sys::memory::Reserved;

/// Some months of eras, and more blocks than a thread can read in one. Both only reserve addresses.
const MAX_ERAS: usize = 1 << 28;
const MAX_READS: usize = 1 << 26;

/// Where an era starts.
#[derive(Clone, Copy)]
pub(super) struct Start {
    pub time_us: u64,
    /// The first column that it is in.
    pub column: u32,
    /// The next era that starts with every block poisoned; zero until that has come.
    next_poisoning: u32,
}

pub struct Eras {
    /// The first is 1.
    open: AtomicU32,
    /// The last era that started with every block poisoned.
    poisoned_in: AtomicU32,
    gate: Gate,
    starts: Reserved<Cell<Start>>,
}

impl Eras {
    pub fn new() -> Option<Self> {
        Some(Self {
            open: AtomicU32::new(1),
            poisoned_in: AtomicU32::new(1),
            gate: Gate::default(),
            // SAFETY: zeros are a start.
            starts: unsafe { Reserved::new(MAX_ERAS) }?,
        })
    }

    /// Under the process's lock, before the share is used.
    pub fn admit(&self, share: &'static Share) {
        self.gate.admit(&share.pass);
    }

    #[inline(always)]
    pub(super) fn start(&self, era: u32) -> Start {
        self.starts[era as usize % MAX_ERAS].get()
    }

    /// The era from which a block drags that was last read in this one.
    #[inline(always)]
    pub(super) fn next_poisoning(&self, era: u32) -> u32 {
        self.start(era).next_poisoning
    }
}

/// A block that is in use, and that a census must poison again.
pub(super) struct Read {
    /// Null once the block is gone.
    holding: Link<Holding>,
    size: AtomicUsize,
    reader: AtomicReader,
    /// Null while the block is being moved.
    block: AtomicPtr<u8>,
}

impl Read {
    pub fn detach(&self) {
        self.block.store(null_mut(), Relaxed);
    }

    fn subject(&self) -> Option<Subject> {
        Some(Subject {
            holding: self.holding.follow()?,
            size: self.size.load(Relaxed),
            reader: self.reader.get(),
        })
    }
}

/// The part of a thread's share that `--ldv` adds.
pub struct Share {
    pass: Pass,
    reads: Reserved<Read>,
    read_count: Cell<usize>,
    pub(super) changes: &'static [Counter],
    pub(super) last_uses: Index<LastUse>,
}

impl Share {
    pub fn new(tables: &mut Tables) -> Option<Self> {
        Some(Self {
            pass: Pass::default(),
            // SAFETY: zeros are an entry with no subject and no block.
            reads: unsafe { Reserved::new(MAX_READS) }?,
            read_count: Cell::new(0),
            changes: tail(
                tables
                    .log
                    .append((MAX_COLUMNS + 1) * STATES, |_: &mut Changes, _| {})?,
            ),
            last_uses: Index::new(),
        })
    }
}

/// While it lasts, the era does not change.
pub struct Section {
    pub(super) share: &'static heap::Share,
    pub(super) now: u32,
    pub(super) poisoned_in: u32,
}

impl Section {
    /// `None` in a signal handler that interrupted a section or a census.
    #[inline(always)]
    pub fn enter(share: &'static heap::Share) -> Option<Self> {
        if local().follows_blocks.replace(true) {
            return None;
        }
        let eras = &share.tracker.eras;
        eras.gate.enter(&share.lives.pass);
        Some(Self {
            share,
            now: eras.open.load(Relaxed),
            poisoned_in: eras.poisoned_in.load(Relaxed),
        })
    }

    /// Adds a block to this thread's list, and points `link` at its place there.
    #[inline(always)]
    pub(super) fn note_read(&self, subject: Subject, block: *mut u8, link: &Link<Read>) {
        let lives = &self.share.lives;
        let Some(read) = lives.reads.get(lives.read_count.get()) else {
            count_lost();
            return link.clear();
        };
        lives.read_count.set(lives.read_count.get() + 1);
        read.holding.point_at(subject.holding);
        read.size.store(subject.size, Relaxed);
        read.reader.set(subject.reader);
        read.block.store(block, Relaxed);
        link.point_at(read);
    }

    /// The entry may be another thread's, which adds to its list but does not look back.
    #[inline(always)]
    pub(super) fn cancel(&self, read: &Read) {
        read.holding.clear();
        let lives = &self.share.lives;
        let last = lives.read_count.get().wrapping_sub(1);
        if lives
            .reads
            .get(last)
            .is_some_and(|last| core::ptr::eq(last, read))
        {
            lives.read_count.set(last);
        }
    }
}

impl Drop for Section {
    #[inline(always)]
    fn drop(&mut self) {
        self.share.lives.pass.leave();
        local().follows_blocks.set(false);
    }
}

/// While it lasts, no thread is in a [`Section`]. There is one at a time, under the schedule's lock.
pub struct Pause(&'static Tracker);

impl Pause {
    pub(in crate::heap) fn begin(tracker: &'static Tracker) -> Self {
        local().follows_blocks.set(true);
        tracker.eras.gate.shut();
        Self(tracker)
    }

    /// Ends the pause. If it `poisons`, the blocks that were in use now drag, until they are read again.
    pub fn next_era(self, time_us: u64, column: usize, poisons: bool) {
        let eras = &self.0.eras;
        let next = eras.open.load(Relaxed) + 1;
        if let Some(start) = eras.starts.get(next as usize) {
            start.set(Start {
                time_us,
                column: column as u32,
                next_poisoning: 0,
            });
            eras.open.store(next, Relaxed);
            if poisons {
                self.poison_again(next);
            }
        }
        eras.gate.open();
        local().follows_blocks.set(false);
    }

    fn poison_again(&self, next: u32) {
        let eras = &self.0.eras;
        for start in &eras.starts[eras.poisoned_in.swap(next, Relaxed) as usize..next as usize] {
            start.set(Start {
                next_poisoning: next,
                ..start.get()
            });
        }
        for share in heap::Share::all(self.0) {
            for read in &share.lives.reads[..share.lives.read_count.take()] {
                let Some(subject) = read.subject() else {
                    continue;
                };
                share.shift(subject, Some(Use), Some(Drag), next);
                let block = read.block.load(Relaxed);
                if !block.is_null() {
                    shadow::poison(block, subject.size);
                }
            }
        }
    }
}
