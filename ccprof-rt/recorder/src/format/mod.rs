//! The layout of a recording: a [`Header`], then records, each of which opens with a [`Tag`].
//!
//! Records are only appended, start on a multiple of [`ALIGN`], and refer only to older ones.
//! One is filled before [`Header::used`] or its [`Chunk::used`] covers it, so a kill at any instruction
//! leaves a readable file.
//!
//! Counts are never moved: a table that outgrows its record goes on in a new one, and the
//! reader adds them up. Integers are in the byte order of the machine.

mod heap;
mod link;
mod records;
mod sites;

use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
#[cfg(not(loom))]
use core::sync::atomic::{AtomicU64, fence};

#[cfg(loom)]
use crate::primitives::{AtomicU64, fence};

pub use heap::*;
pub(crate) use link::Link;
pub use records::*;
pub use sites::*;

/// The first bytes of a recording. They are zeros until it has begun.
pub const MAGIC: [u8; 8] = *b"ccprofR\n";
/// Changes with the header or the tag. Each kind of record has a version of its own.
pub const VERSION: u32 = 3;
/// The version of the tool that carries this recorder.
pub const RELEASE: &str = "0.1.0";
/// The file name extension of recordings.
pub const EXTENSION: &str = "ccrec";
/// Replaces that in the name of a recording that its process could no longer write.
pub const CUT_SHORT_EXTENSION: &str = "cut-short.ccrec";
/// A cache line, so that no two threads write to the same one.
pub const ALIGN: usize = 64;

/// The variable that names the folder for recordings. Without it nothing is written.
pub const DIR_VARIABLE: &core::ffi::CStr = c"CCPROF_DIR";
/// The variable that replaces [`DEFAULT_MAX_STACKS`].
pub const MAX_STACKS_VARIABLE: &core::ffi::CStr = c"CCPROF_MAX_STACKS";
/// The tool's hidden command that prints the tick table of a recording.
pub const TICK_TABLE_COMMAND: &core::ffi::CStr = c"__tick-table";
/// The number of stacks past which costs go to `MAIN;OVERFLOW`.
pub const DEFAULT_MAX_STACKS: u32 = 1 << 21;

/// A figure with one writer at a time: a plain load and store, yet readable from anywhere.
#[derive(Debug, Default)]
#[repr(transparent)]
pub struct Counter(pub(crate) AtomicU64);

impl Counter {
    pub(crate) const fn new(value: u64) -> Self {
        Self(AtomicU64::new(value))
    }

    /// The present value.
    #[inline(always)]
    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }

    #[inline(always)]
    pub(crate) fn set(&self, value: u64) {
        self.0.store(value, Relaxed);
    }

    /// The same, and what this thread reads afterwards is no older than what was published with it.
    pub fn acquire(&self) -> u64 {
        let value = self.get();
        fence(Acquire);
        value
    }

    /// A store that follows all earlier ones, for a reader that may come at any instruction.
    #[inline]
    pub(crate) fn publish(&self, value: u64) {
        self.0.store(value, Release);
    }

    #[inline(always)]
    pub(crate) fn add(&self, amount: u64) {
        self.set(self.get().wrapping_add(amount));
    }
}

/// What [`Header::has`] can be asked.
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum Flag {
    /// The global allocator is one that counts.
    AllocatorCounted = 1,
    /// Wall-clock time is sampled.
    Wall = 1 << 1,
    /// [`Header::max_stacks`] was reached.
    StackLimit = 1 << 2,
    /// The file could not grow.
    NoSpace = 1 << 3,
    /// A thread could not get a CPU timer.
    NoTimer = 1 << 4,
    /// Ticks count towards the table that `flat::print` shows.
    FlatEngaged = 1 << 5,
    /// Threads start under their own names.
    ThreadRoots = 1 << 6,
    /// The process was forked from another that recorded.
    Forked = 1 << 7,
    /// A thread ended with ticks whose signal had not arrived.
    TicksWithheld = 1 << 8,
    /// Live blocks are followed.
    Heap = 1 << 9,
    /// They should have been, but the memory or the thread for that was not to be had.
    NoHeap = 1 << 10,
    /// The main thread ended before the process, and the recorder's own threads with it.
    SamplingEnded = 1 << 11,
    /// Wall-clock time should have been sampled, but the thread for that was not to be had.
    NoWall = 1 << 12,
    /// A signal handler needed a new stack while its thread was inside the recorder.
    Interrupted = 1 << 13,
    /// The process has called `exit`.
    Exited = 1 << 14,
    /// And [`Header::exit_status`] holds its status.
    HasStatus = 1 << 15,
    /// A thread counted in another's ledger, as a stackful coroutine does that moves inside a centre.
    Migrated = 1 << 16,
    /// A cycle of calls went so deep that its centres were entered without guards.
    CentresNotLeft = 1 << 24,
}

/// The start of a recording.
#[repr(C, align(64))]
pub struct Header {
    /// [`MAGIC`].
    pub(crate) magic: Counter,
    /// [`VERSION`].
    pub version: u32,
    /// The limit on stacks that was in force.
    pub max_stacks: u32,
    /// The writer's [`RELEASE`], filled up with zeros. It has this place in every [`VERSION`].
    pub release: [u8; 16],
    /// The bytes that hold finished records, this header included.
    pub used: Counter,
    pub(crate) flags: AtomicU32,
    /// Samples of an earlier generation have been reset out of the flat table.
    pub flat_generation: AtomicU32,
    /// Entries and allocations that had no counter to go to.
    pub lost: Counter,
    /// Executions of value sites that had no table to go to.
    pub lost_values: Counter,
    /// When the process started, since 1970.
    pub started_ns: u64,
    /// The period of the kernel's tick.
    pub tick_ns: u64,
    /// The time of the latest wall-clock sample, on the monotonic clock.
    pub wall_now_ns: Counter,
    /// The bits of an `f64`: nanoseconds for each unit of a [`Histogram`].
    pub latency_unit_ns: Counter,
    /// Allocations and frees that the heap's figures miss.
    pub lost_blocks: Counter,
    /// Forked children that could not have a file.
    pub lost_forks: AtomicU32,
    /// Forks whose child has yet to leave this file. One that failed stays in the count.
    pub forks_under_way: AtomicU32,
    /// See [`Flag::HasStatus`].
    pub exit_status: AtomicU32,
}

impl Header {
    /// Whether it starts with [`MAGIC`].
    pub fn has_magic(&self) -> bool {
        self.magic.get().to_ne_bytes() == MAGIC
    }

    /// Whether the flag is raised.
    pub fn has(&self, flag: Flag) -> bool {
        self.flags.load(Relaxed) & flag as u32 != 0
    }

    /// `None` unless the flat profiler is engaged. Otherwise moves a tally's `generation` to the
    /// present one, and says whether the tally is from before a reset.
    pub(crate) fn flat_tally_is_stale(&self, generation: &AtomicU32) -> Option<bool> {
        let present = self.flat_generation.load(Relaxed);
        self.has(Flag::FlatEngaged)
            .then(|| generation.swap(present, Relaxed) != present)
    }

    pub(crate) fn raise(&self, flag: Flag) {
        self.flags.fetch_or(flag as u32, Relaxed);
    }

    pub(crate) fn lower(&self, flag: Flag) {
        self.flags.fetch_and(!(flag as u32), Relaxed);
    }
}

/// A part of a recording.
///
/// # Safety
/// Every bit pattern must be a valid value of the type.
pub unsafe trait Plain: Sized {
    /// Copies a value from the start of `bytes`, if there are enough.
    fn read(bytes: &[u8]) -> Option<Self> {
        // SAFETY: the length is checked first, and the trait promises that any bytes are a value.
        (bytes.len() >= size_of::<Self>())
            .then(|| unsafe { bytes.as_ptr().cast::<Self>().read_unaligned() })
    }
}

// SAFETY: it holds integers only.
unsafe impl Plain for Header {}
// SAFETY: it is an integer.
unsafe impl Plain for Counter {}

const _: () = assert!(size_of::<Header>() == 128 && core::mem::offset_of!(Header, release) == 16);

#[test]
fn the_release_is_that_of_the_package() {
    assert_eq!(RELEASE, env!("CARGO_PKG_VERSION"));
}
