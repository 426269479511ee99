//! Eras, and the pause between two of them.
//!
//! A thread works on blocks only inside a [`Section`], which costs it one uncontended exchange. A
//! census waits until no thread is inside one, and so sees every count at one moment.

use core::cell::Cell;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::tally::Subject;
use crate::format::State::{Drag, Use};
use crate::format::{Changes, Counter, LastUse, MAX_COLUMNS, STATES};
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
    pub column: usize,
}

pub struct Eras {
    /// The first is 1.
    open: AtomicU32,
    gate: Gate,
    starts: Reserved<Cell<Start>>,
}

impl Eras {
    pub fn new() -> Option<Self> {
        Some(Self {
            open: AtomicU32::new(1),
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
}

/// A block that was read in the open era, and that the census must poison again.
pub(super) struct Read {
    /// `None` once the block is gone.
    subject: Cell<Option<Subject>>,
    pub block: Cell<*mut u8>,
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
        let now = eras.open.load(Relaxed);
        Some(Self { share, now })
    }

    /// Gives the address of the new [`Read`], or null.
    #[inline(always)]
    pub(super) fn note_read(&self, subject: Subject, block: *mut u8) -> *mut u8 {
        let lives = &self.share.lives;
        let Some(read) = lives.reads.get(lives.read_count.get()) else {
            count_lost();
            return core::ptr::null_mut();
        };
        lives.read_count.set(lives.read_count.get() + 1);
        read.subject.set(Some(subject));
        read.block.set(block);
        core::ptr::from_ref(read).cast_mut().cast()
    }

    /// The entry may be another thread's, which adds to its list but does not look back.
    #[inline(always)]
    pub(super) fn cancel(&self, read: &Read) {
        read.subject.set(None);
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

    /// Ends the pause. The blocks that were read in the era before now drag, until they are read again.
    pub fn next_era(self, time_us: u64, column: usize) {
        let eras = &self.0.eras;
        let next = eras.open.load(Relaxed) + 1;
        if let Some(start) = eras.starts.get(next as usize) {
            start.set(Start { time_us, column });
            eras.open.store(next, Relaxed);
            for share in heap::Share::all(self.0) {
                for read in &share.lives.reads[..share.lives.read_count.take()] {
                    let Some(subject) = read.subject.get() else {
                        continue;
                    };
                    share.shift(subject, Some(Use), Some(Drag), next);
                    if !read.block.get().is_null() {
                        shadow::poison(read.block.get(), subject.size);
                    }
                }
            }
        }
        eras.gate.open();
        local().follows_blocks.set(false);
    }
}
