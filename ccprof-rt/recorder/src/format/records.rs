//! The kinds of record. Private fields serve the running process and mean nothing to a reader.

use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicPtr, AtomicU16, AtomicU32};

use super::heap::*;
use super::{Counter, Link, Plain, ValueTable};

/// The start of every record.
#[repr(C)]
pub struct Tag {
    kind: AtomicU16,
    /// The [`Record::VERSION`] of that kind.
    pub version: u16,
    /// The bytes from this record to the next.
    pub len: u32,
}

impl Tag {
    /// The kind of a record that holds nothing.
    pub const PADDING: u16 = 0;

    pub(crate) const fn new(kind: u16, version: u16, len: usize) -> Self {
        Self {
            kind: AtomicU16::new(kind),
            version,
            len: len as u32,
        }
    }

    /// A [`Record::KIND`], or [`Tag::PADDING`]. Readers pass over kinds that they do not know.
    pub fn kind(&self) -> u16 {
        self.kind.load(Relaxed)
    }

    /// Turns the record into padding. References to it stay valid.
    pub(crate) fn retire(&self) {
        self.kind.store(Self::PADDING, Relaxed);
    }
}

/// A record's fixed part, which may be followed by a tail of items.
///
/// # Safety
/// The type must be `repr(C)` and start with a [`Tag`].
pub unsafe trait Record: Plain {
    /// Tells the kinds of record apart.
    const KIND: u16;
    /// Changes with the layout of this kind.
    const VERSION: u16 = 1;
    /// What the tail is made of.
    type Item: Plain;
}

/// The tail is the program's arguments, each ended by a NUL.
#[repr(C)]
pub struct Command {
    pub(crate) tag: Tag,
    /// The length of the tail.
    pub text_len: u64,
}

/// The tail is a sentence from the build, for the report.
#[repr(C)]
pub struct Note {
    pub(crate) tag: Tag,
    /// The length of the tail.
    pub text_len: u64,
}

/// The tail has a line for each piece of code that `--auto` gave no centres.
#[repr(C)]
pub struct Gaps {
    pub(crate) tag: Tag,
    /// The length of the tail.
    pub text_len: u64,
}

/// The tail is the folder in which the program was compiled.
#[repr(C)]
pub struct Workspace {
    pub(crate) tag: Tag,
    /// The length of the tail.
    pub text_len: u64,
}

/// The tail says how the program was built, in a form that only the tool reads.
#[repr(C)]
pub struct Build {
    pub(crate) tag: Tag,
    /// The length of the tail.
    pub text_len: u64,
}

/// One segment of a loaded executable or library. The tail is the path.
#[repr(C)]
pub struct Module {
    pub(crate) tag: Tag,
    /// The length of the tail.
    pub text_len: u64,
    /// What was added to the addresses in the file.
    pub bias: u64,
    /// The segment's first address.
    pub start: u64,
    /// The address after it.
    pub end: u64,
}

/// What a [`Frame`] stands for.
pub mod frame_kind {
    /// `MAIN`.
    pub const ROOT: u32 = 0;
    /// A cost centre.
    pub const CENTRE: u32 = 1;
    /// `CAF`.
    pub const CAF: u32 = 2;
    /// `OVERFLOW`.
    pub const OVERFLOW: u32 = 3;
    /// A pool's own work, or a thread that starts under its name.
    pub const THREAD: u32 = 4;
}

/// A name that stacks are made of. The tail is the name.
#[repr(C)]
pub struct Frame {
    pub(crate) tag: Tag,
    /// The length of the tail.
    pub text_len: u64,
    /// Counts up from zero.
    pub id: u32,
    /// One of [`frame_kind`].
    pub kind: u32,
}

/// One of the places where a frame's centre is written. The tail is the module, a NUL and the file.
#[repr(C)]
pub struct Source {
    pub(crate) tag: Tag,
    /// The length of the tail.
    pub text_len: u64,
    /// A [`Frame::id`].
    pub frame: u32,
    /// The first line of the function.
    pub first_line: u32,
    /// Its last line.
    pub last_line: u32,
}

/// A cost-centre stack, the same for every thread and for the life of the process.
///
/// There can be several roots, since `measure` works in a tree of its own. All of them are `MAIN`.
#[repr(C)]
pub struct Stack {
    pub(crate) tag: Tag,
    /// Counts up from zero.
    pub id: u32,
    /// A root is its own parent.
    pub parent_id: u32,
    /// The innermost [`Frame::id`].
    pub frame_id: u32,
    pub(crate) depth: u32,
    pub(crate) frame: Link<Frame>,
    pub(crate) parent: Link<Stack>,
    pub(crate) root: Link<Stack>,
    /// For a root of `measure`, the root that was current when it was called.
    pub(crate) within: Link<Stack>,
    /// For a root, not zero once deferred work has captured one of its stacks.
    pub(crate) captured: AtomicU32,
}

/// A set of counters, used by one thread of a name after another. The tail is that name.
#[repr(C)]
pub struct Thread {
    pub(crate) tag: Tag,
    /// The length of the tail.
    pub text_len: u64,
    /// Counts up from zero.
    pub id: u32,
    /// The threads' CPU clocks, summed.
    pub cpu_ns: Counter,
    /// The kernel ticks that fell on them, whether or not the signal arrived.
    pub due_ticks: Counter,
}

/// The CPU clock of the whole process, against which those of the threads are checked.
#[repr(C)]
pub struct ProcessClock {
    pub(crate) tag: Tag,
    /// The same in all recordings of one process, before and after `exec`.
    pub process_key: Counter,
    /// The clock as this recording began.
    pub first_ns: Counter,
    /// Its latest reading.
    pub last_ns: Counter,
    /// When that was taken, since 1970: at exit, or else at one of the last ticks.
    pub read_at_ns: Counter,
    /// The time of the recorder's own threads, as of that reading.
    pub recorder_ns: Counter,
    /// The number of threads that the recorder has met.
    pub threads: Counter,
}

/// A stretch of the recording in which one thread adds its nodes and edges without the lock. The tail
/// is those records, which may refer to stacks that come later in the file.
#[repr(C, align(64))]
pub struct Chunk {
    pub(crate) tag: Tag,
    /// The bytes of the tail that hold finished records.
    pub used: Counter,
}

/// What one [`Thread`] has charged to one [`Stack`]. The hot path stays within the first cache line.
/// Under `--heap` the tail starts with the address of its [`Holding`].
#[repr(C, align(64))]
pub struct Node {
    pub(crate) tag: Tag,
    /// Picks, from a key, the byte offset of its home in `edges`.
    pub(crate) edge_mask: Counter,
    pub(crate) edges: AtomicPtr<Edge>,
    /// The address of the ledger that holds this node.
    pub(crate) owner: u64,
    /// Calls of `alloc`, `alloc_zeroed` and `realloc` that succeeded.
    pub allocs: Counter,
    /// The sizes that they asked for.
    pub bytes: Counter,
    /// The same, each rounded up to whole words.
    pub words: Counter,
    pub(crate) stack: Link<Stack>,

    /// A [`Stack::id`].
    pub stack_id: u32,
    /// A [`Thread::id`].
    pub thread_id: u32,
    /// Entries for which no [`Edge`] could be made.
    pub entries: Counter,
    /// CPU ticks.
    pub ticks: Counter,
    /// Over this stack's futures, the times at which they resumed less those at which they were
    /// suspended, wrapping. A future may be suspended in one thread and resume in another.
    pub suspended_ns: Counter,
    pub(crate) edge_count: Counter,
    pub(crate) histogram: Link<Histogram>,
    /// Suspensions less resumptions, wrapping.
    pub suspended: Counter,
    pub(crate) wall: Link<Wall>,
}

/// A hash table of the ways out of a [`Node`]. The tail is its slots.
#[repr(C, align(32))]
pub struct Edges {
    pub(crate) tag: Tag,
    /// The [`Stack::id`] that the edges leave.
    pub stack_id: u32,
    /// A [`Thread::id`].
    pub thread_id: u32,
    pub(crate) node: Link<Node>,
}

/// Where entering a centre leads, and how often it was entered.
#[repr(C, align(32))]
pub struct Edge {
    /// The address of the centre, or of the stack that a closure captured; zero in an empty slot.
    pub(crate) key: Counter,
    /// Entries made through this edge.
    pub count: Counter,
    pub(crate) target: Link<Node>,
    /// The [`Stack::id`] reached: a child, the stack itself, an ancestor, or the overflow bucket.
    pub target_id: Counter,
}

/// What the recorder itself knows of a tick.
pub mod activity {
    /// The program's own code or a library's; the program counter tells which.
    pub const PROGRAM: u32 = 1;
    /// The global allocator.
    pub const ALLOCATOR: u32 = 2;
    /// The recorder.
    pub const PROFILER: u32 = 3;
}

/// A hash table of the places where ticks fell. The tail is its slots.
#[repr(C, align(32))]
pub struct Samples {
    pub(crate) tag: Tag,
    /// A [`Thread::id`].
    pub thread_id: u32,
}

/// The ticks at one program counter under one stack. They are also in [`Node::ticks`].
#[repr(C)]
pub struct Sample {
    /// The program counter.
    pub address: Counter,
    /// A [`Stack::id`].
    pub stack_id: AtomicU32,
    /// One of [`activity`].
    pub activity: AtomicU32,
    /// Zero in an empty slot.
    pub ticks: Counter,
    /// The [`Header::flat_generation`](super::Header::flat_generation) of `flat_ticks`.
    pub flat_generation: AtomicU32,
    /// The ticks that fell while the flat profiler was engaged.
    pub flat_ticks: AtomicU32,
}

/// The wall-clock samples of one [`Node`].
#[repr(C)]
pub struct Wall {
    pub(crate) tag: Tag,
    /// A [`Stack::id`].
    pub stack_id: u32,
    /// A [`Thread::id`].
    pub thread_id: u32,
    /// The number of samples.
    pub ticks: Counter,
    /// The time that they stand for.
    pub wall_ns: Counter,
    /// The part of that for which the thread's state was asked.
    pub asked_ns: Counter,
    /// The part of that for which it was asleep.
    pub asleep_ns: Counter,
    /// The part of `wall_ns` for which the flat profiler was engaged.
    pub flat_wall_ns: Counter,
    /// As in a [`Sample`].
    pub flat_generation: AtomicU32,
}

/// The durations of one frame's calls in one [`Thread`], in units of the latency clock. The tail is
/// a count for each bucket.
#[repr(C)]
pub struct Histogram {
    pub(crate) tag: Tag,
    /// A [`Frame::id`].
    pub frame_id: u32,
    /// A [`Thread::id`].
    pub thread_id: u32,
    /// The sum of the durations.
    pub total: Counter,
    /// The longest.
    pub max: Counter,
}

impl Histogram {
    /// With 32 buckets for each doubling, the middle of one is within 1.6% of all that it holds.
    const STEP_BITS: u32 = 5;
    /// Enough for any `u64`.
    pub const BUCKETS: usize = Self::bucket(u64::MAX) + 1;

    #[inline(always)]
    pub(crate) const fn bucket(duration: u64) -> usize {
        let shift = (duration | 1 << Self::STEP_BITS).ilog2() - Self::STEP_BITS;
        ((shift as usize) << Self::STEP_BITS) + (duration >> shift) as usize
    }

    /// The middle of the durations that fall into a bucket below [`Self::BUCKETS`].
    pub fn middle(bucket: usize) -> u64 {
        let shift = (bucket >> Self::STEP_BITS).saturating_sub(1);
        let least = ((bucket - (shift << Self::STEP_BITS)) as u64) << shift;
        least + (1 << shift >> 1)
    }
}

macro_rules! plain {
    ($($name:ident: $size:literal,)*) => {$(
        // SAFETY: these hold integers and raw pointers only.
        unsafe impl Plain for $name {}
        const _: () = assert!(size_of::<$name>() == $size);
    )*};
}

macro_rules! records {
    ($($kind:literal $(version $version:literal)? => $name:ident: $size:literal + [$item:ty],)*) => {$(
        plain!($name: $size,);
        // SAFETY: each is `repr(C)`, and the assertion below finds its tag at the start.
        unsafe impl Record for $name {
            const KIND: u16 = $kind;
            $(const VERSION: u16 = $version;)?
            type Item = $item;
        }
        const _: () = assert!(core::mem::offset_of!($name, tag) == 0);
    )*};
}

plain! { u8: 1, Tag: 8, Edge: 32, Sample: 32, Band: 16, SiteFooter: 32, }

records! {
    1 => Command: 16 + [u8],
    2 => Module: 40 + [u8],
    3 => Frame: 24 + [u8],
    4 => Source: 32 + [u8],
    5 => Stack: 64 + [u8],
    6 => Thread: 40 + [u8],
    7 => Node: 128 + [Counter],
    8 => Edges: 32 + [Edge],
    9 => Samples: 32 + [Sample],
    10 => Wall: 64 + [u8],
    11 => Histogram: 32 + [Counter],
    12 => Note: 16 + [u8],
    13 => Workspace: 16 + [u8],
    14 => Gaps: 16 + [u8],
    15 version 3 => Heap: 192 + [u8],
    16 version 2 => Holding: 448 + [u8],
    17 => Census: 40 + [Band],
    18 => Mark: 24 + [u8],
    19 => Changes: 8 + [Counter],
    20 => LastUse: 48 + [u8],
    21 => Build: 16 + [u8],
    28 => ProcessClock: 56 + [u8],
    29 => Chunk: 64 + [u8],
    30 => ValueTable: 2016 + [u8],
}

#[cfg(test)]
mod tests {
    use super::Histogram;

    #[test]
    fn a_bucket_is_within_a_sixty_fourth_of_its_durations() {
        let edges =
            (0..64).flat_map(|bit| [(1u64 << bit) - 1, 1 << bit, (1 << bit) + (1 << bit) / 3]);
        for duration in (0..5000).chain(edges).chain([u64::MAX]) {
            let middle = Histogram::middle(Histogram::bucket(duration));
            assert!(
                middle.abs_diff(duration) <= duration / 64,
                "{duration} became {middle}"
            );
        }
    }
}
