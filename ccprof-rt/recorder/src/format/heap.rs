//! The records of `--heap` and `--ldv`.
//!
//! Each thread counts its own allocations, frees and reads, whichever thread made the block. So one
//! record's figure may have wrapped below zero, and only the sum over a stack's records means anything.
//!
//! Time is cut into *eras*, each closed by a census. Some censuses are kept, as the columns of a
//! chart. The recording holds the four states as if every live block died now, and corrects them
//! when a block is read again, so it is complete at every moment.

use super::{Counter, Link, Tag};

/// The variable that fixes the time between censuses, in milliseconds.
pub const CENSUS_VARIABLE: &core::ffi::CStr = c"CCPROF_CENSUS_MS";
/// Later calls of `mark` are only counted.
pub const MAX_MARKS: u64 = 256;
/// Enough for those marks and some years of censuses, which come ever more rarely.
pub const MAX_COLUMNS: usize = 2600;
/// A size class holds blocks of up to 16 bytes, 32, 64 and so on; the last holds the rest.
pub const SIZE_CLASSES: usize = 23;
/// A lifetime class holds blocks that lived for less than 10 ms, 100 ms and so on; the last holds the rest.
pub const LIFETIME_CLASSES: usize = 5;
/// A temporary is freed by the thread that made it, within 10 ms and this many allocations.
pub const TEMPORARY_WITHIN: u16 = 8;

/// Instrumented code tests the byte at `(address >> SHADOW_SCALE) + SHADOW_OFFSET`.
pub const SHADOW_SCALE: u32 = 3;
/// See [`SHADOW_SCALE`].
pub const SHADOW_OFFSET: usize = 0x7fff_8000;
/// The C library's functions that read memory, which the linker sends through the barrier.
pub const WRAPPED: &[&str] = &[
    "memcpy",
    "memmove",
    "memcmp",
    "bcmp",
    "memchr",
    "memrchr",
    "strlen",
    "write",
    "pwrite",
    "pwrite64",
    "writev",
    "pwritev",
    "send",
    "sendto",
    "sendmsg",
    "poll",
    "sched_setaffinity",
];

/// What a block is doing at a census.
#[derive(Clone, Copy, PartialEq)]
pub enum State {
    /// Waiting for its first read.
    Lag,
    /// Between its first and its last read.
    Use,
    /// Past its last read.
    Drag,
    /// Never read.
    Void,
}

/// The number of [`State`]s.
pub const STATES: usize = 4;

/// Which reads of the heap are seen.
pub mod reads {
    /// None: the mode is `--heap`.
    pub const NONE: u32 = 0;
    /// Those that `used` declares.
    pub const DECLARED: u32 = 1;
    /// All that the program makes.
    pub const ALL: u32 = 2;
    /// Those of Rust code, and there may be others.
    pub const OF_RUST: u32 = 3;
    /// Those of Rust code, its drops among them, since the program has no map of its code.
    pub const WITH_DROPS: u32 = 4;
}

/// What the code at an address does, in the map that the tool appends to an `--ldv` program.
pub mod site {
    /// It is not Rust, and may keep no frame pointer.
    pub const UNKNOWN: u8 = 0;
    /// It is the standard library's or a dependency's, and its caller decides.
    pub const LIBRARY: u8 = 1;
    /// It is the program's own.
    pub const OWN: u8 = 2;
    /// It drops or moves what it reads, which is no use.
    pub const UPKEEP: u8 = 3;
    /// It does real work, even for a drop, as flushing a buffer does.
    pub const WORK: u8 = 5;
    /// It is the barrier's.
    pub const RECORDER: u8 = 4;
}

/// Ends the program's file, after one [`site`] for each byte of its code.
#[repr(C)]
pub struct SiteFooter {
    /// The address in the file of the first byte of code.
    pub start: u64,
    /// The number of bytes.
    pub len: u64,
    /// Not zero if the file may make reads that the barrier does not see.
    pub misses_reads: u64,
    /// [`SiteFooter::MAGIC`].
    pub magic: u64,
}

impl SiteFooter {
    /// Tells a footer from whatever else a file may end in.
    pub const MAGIC: u64 = u64::from_le_bytes(*b"ccprofS1");
}

/// The process's heap as a whole. Every allocation reads the first cache line.
#[repr(C, align(64))]
pub struct Heap {
    pub(crate) tag: Tag,
    /// The ledger of the only thread that has used the heap; zero once another has.
    pub(crate) sole_user: Counter,
    pub(crate) sole_bytes: Counter,
    /// How far a thread's count may run ahead of `shared_bytes`; zero while there is one thread.
    pub(crate) slack_bytes: Counter,
    /// The highest total that the sole user found, and that any thread found afterwards.
    pub(crate) sole_peak: Counter,
    pub(crate) shared_peak: Counter,
    /// The highest total that the sole user has found since the last column. It is never above `sole_peak`.
    pub(crate) sole_highest: Counter,
    /// The time since the start, as of the last census or so.
    pub now_us: Counter,

    pub(crate) shared_bytes: Counter,
    /// The highest total that other threads have found since the last column.
    pub(crate) shared_highest: Counter,
    /// When the peak last rose.
    pub peak_us: Counter,
    /// The threads that have had a count of their own.
    pub threads: Counter,
    /// The resident set at the last column, or at exit.
    pub resident_bytes: Counter,
    /// Calls of `mark`.
    pub marks: Counter,
    /// Censuses taken.
    pub censuses: Counter,
    /// Not zero once the allocator has given a block that shares its first byte of shadow with another.
    pub has_unaligned_blocks: Counter,
    /// One of [`reads`].
    pub reads: u32,
}

impl Heap {
    /// The highest total so far, but for the threads' drift.
    #[inline(always)]
    pub(crate) fn peak(&self) -> u64 {
        self.sole_peak.get().max(self.shared_peak.get())
    }

    /// The highest total since the last column, but for the threads' drift.
    pub fn highest(&self) -> u64 {
        self.sole_highest.get().max(self.shared_highest.get())
    }

    pub(crate) fn slack_among(&self, threads: u64) -> u64 {
        (self.peak() / 1024 / threads.max(2)).max(1024)
    }

    /// How far the true peak may be above the one found. At both, each thread may have drifted by
    /// as much slack as there was when it came.
    pub fn peak_error(&self) -> u64 {
        match self.threads.get().min(1 << 20) {
            ..=1 => 0,
            threads => 2 * (1..=threads).map(|nth| self.slack_among(nth)).sum::<u64>(),
        }
    }
}

/// Bytes that are in some state from one time to another.
#[repr(C)]
pub struct Span {
    pub(crate) bytes: Counter,
    /// The halves of a sum of bytes times microseconds, at entering less at leaving.
    pub(crate) weighted: [Counter; 2],
}

impl Span {
    #[inline(always)]
    fn weighted(&self) -> i128 {
        let [low, high] = &self.weighted;
        i128::from(high.get().cast_signed()) << 64 | i128::from(low.get())
    }

    /// From `time_us` on, the state holds `bytes` more.
    #[inline(always)]
    #[cfg_attr(not(ccprof_ldv), allow(dead_code))]
    pub(crate) fn add(&self, bytes: i64, time_us: u64) {
        let weighted = self
            .weighted()
            .wrapping_add(i128::from(bytes) * i128::from(time_us));
        self.bytes.add(bytes.cast_unsigned());
        self.weighted[0].set(weighted as u64);
        self.weighted[1].set((weighted >> 64) as u64);
    }

    /// Byte-microseconds, if whatever is still in the state leaves it at `end_us`.
    pub fn until(&self, end_us: u64) -> i128 {
        (i128::from(self.bytes.get().cast_signed()) * i128::from(end_us))
            .wrapping_sub(self.weighted())
    }
}

/// What one thread has done with the blocks of one allocating stack.
#[repr(C, align(64))]
pub struct Holding {
    pub(crate) tag: Tag,
    /// The address of the thread's ledger.
    pub(crate) owner: u64,
    /// Bytes allocated less bytes freed.
    pub bytes: Counter,
    /// The same in blocks.
    pub blocks: Counter,
    /// The heap's peak at the last change, and `bytes` and `blocks` at that peak.
    pub(crate) peak: Counter,
    pub(crate) peak_bytes: Counter,
    pub(crate) peak_blocks: Counter,
    /// A [`Stack::id`](super::Stack::id).
    pub stack_id: u32,
    /// Names this holding in its blocks' stamps. It is never zero.
    pub(crate) origin: u32,

    /// Blocks that were freed at once: see [`TEMPORARY_WITHIN`].
    pub temporaries: Counter,
    /// The lifetimes of the freed blocks, summed.
    pub lifetime_us: Counter,
    /// Freed blocks, by lifetime class.
    pub lifetimes: [Counter; LIFETIME_CLASSES],
    /// Allocations and reallocations, by size class.
    pub sizes: [Counter; SIZE_CLASSES],
    /// Reallocations to a larger size.
    pub growths: Counter,
    /// The sizes that the blocks had before those.
    pub regrown_bytes: Counter,
    /// The most times that one block grew, up to 255.
    pub most_growths: Counter,
    /// By [`State`].
    pub states: [Span; STATES],

    /// The first holding of this stack, in which a census adds them all up.
    pub(crate) eldest: Link<Holding>,
    pub(crate) sum: Counter,
    pub(crate) older: Link<Holding>,
}

impl Holding {
    /// Its bytes and blocks at the heap's peak.
    pub fn at_peak(&self, heap: &Heap) -> [u64; 2] {
        match self.peak.get() < heap.peak() {
            true => [self.bytes.get(), self.blocks.get()],
            false => [self.peak_bytes.get(), self.peak_blocks.get()],
        }
    }
}

/// A census that is a column of the chart. The tail is the stacks that held the most.
#[repr(C)]
pub struct Census {
    pub(crate) tag: Tag,
    /// Since the start.
    pub time_us: u64,
    /// The live bytes of all stacks.
    pub bytes: u64,
    /// The most that there were since the column before.
    pub highest_bytes: u64,
    /// The resident set.
    pub resident_bytes: u64,
}

/// One stack in a [`Census`].
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Band {
    /// A [`Stack::id`](super::Stack::id).
    pub stack_id: u64,
    /// Zero in an empty slot.
    pub bytes: u64,
}

/// A call of `mark`. The tail is its text.
#[repr(C)]
pub struct Mark {
    pub(crate) tag: Tag,
    /// The length of the tail.
    pub text_len: u64,
    /// That of the column that it made.
    pub time_us: u64,
}

/// One thread's changes to the four states. The tail has, for each column and [`State`], the bytes
/// that enter the state there.
#[repr(C)]
pub struct Changes {
    pub(crate) tag: Tag,
}

/// The drag of one stack's blocks that were last read at one place.
#[repr(C)]
pub struct LastUse {
    pub(crate) tag: Tag,
    /// The [`Stack::id`](super::Stack::id) that allocated them.
    pub stack_id: u32,
    /// The one that read them.
    pub reader_id: u32,
    /// Inside the call, in the program's own code if possible, that led to the read; zero if unknown.
    pub address: u64,
    /// Their drag.
    pub drag: Span,
}
