//! The tables of a profile. Ids are indices into them.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Ending, Heap, Held, Loss, Reads, Site};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub u32);

        impl $name {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids! {
    /// An index into [`Profile::frames`].
    FrameId,
    /// An index into [`Profile::stacks`].
    StackId,
    /// An index into [`Profile::threads`].
    ThreadId,
    /// An index into [`Profile::locations`].
    LocationId,
}

impl StackId {
    /// `MAIN`.
    pub const ROOT: StackId = StackId(0);
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    pub run: Run,
    /// Names are unique.
    pub frames: Vec<Frame>,
    /// The root comes first, and a parent before its children. No two have the same parent and frame.
    pub stacks: Vec<Stack>,
    /// Thread names. Threads of one name are summed.
    pub threads: Vec<String>,
    /// At most one for each stack and thread.
    pub records: Vec<Record>,
    pub back_edges: Vec<BackEdge>,
    /// A stack's samples add up to its `ticks`.
    pub samples: Vec<Sample>,
    pub locations: Vec<Location>,
    /// At most one for each frame and thread. Empty without `--latency`.
    pub latencies: Vec<Latency>,
    /// Empty without `--heap` or `--ldv`.
    pub heap: Heap,
    /// In order of name and kind, which no two share.
    pub sites: Vec<Site>,
}

/// What was run, and what is known to be missing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// The program's name; under `--keep-args`, its path and its arguments.
    pub command: Vec<String>,
    /// How many recordings were summed: repeats and child processes.
    pub processes: u32,
    /// How the program ended, such as "exited with status 3"; unknown if ccprof did not start it.
    pub ending: Option<String>,
    /// Each way in which it did. Empty only in an earlier release's file: see [`Run::infer_outcome`].
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub endings: BTreeSet<Ending>,
    /// Each has a note too.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub losses: BTreeSet<Loss>,
    /// False if every process's global allocator was out of reach: `allocs`, `bytes` and `words` are then unknown, not zero.
    pub allocations_seen: bool,
    /// Whether wall-clock time was sampled.
    pub wall: bool,
    /// `None` unless live blocks were followed.
    #[serde(default)]
    pub heap: Option<Reads>,
    /// The threads' CPU clocks, summed. Known even if no tick fell.
    pub cpu_ns: u64,
    /// Whole sentences on what is missing or approximate. Every report shows them.
    pub notes: Vec<String>,
    /// The code that `--auto` left without centres: each file, its lines and the cause.
    #[serde(default)]
    pub uninstrumented: Vec<String>,
    /// One, or in a merged profile one for each run, the earliest first.
    #[serde(default)]
    pub origins: Vec<Origin>,
}

/// One run of one build.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Origin {
    /// Since 1970.
    pub started_ns: u64,
    pub command: Vec<String>,
    pub ending: Option<String>,
    #[serde(flatten)]
    pub build: Build,
    /// When its costs end, since 1970.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ended_ns: Option<u64>,
    /// The wall-clock time before that which they cover: all of the run, or its window.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub duration_ns: Option<u64>,
    /// How many times ccprof ran the command, if it was ccprof that did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repeats: Option<u32>,
}

impl Origin {
    /// For costs from the start of the run.
    pub fn end_at(&mut self, ended_ns: Option<u64>) {
        self.ended_ns = ended_ns;
        self.duration_ns = ended_ns.and_then(|end| end.checked_sub(self.started_ns));
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Build {
    /// Git's id, and `-dirty` if a tracked file had changed.
    pub commit: Option<String>,
    /// What `rustc --version` says, and the target.
    pub toolchain: String,
    /// Their flags, without the dashes.
    pub modes: Vec<String>,
    /// Whether its runs keep their arguments. Those of the first releases always did.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub keep_args: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    pub name: String,
    pub kind: FrameKind,
    /// Where the centre is written; `None` for frames that ccprof makes.
    pub source: Option<Source>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FrameKind {
    /// `MAIN`.
    Root,
    /// A cost centre of the program.
    Centre,
    /// `CAF`: the initialisers of lazy statics.
    Caf,
    /// `OVERFLOW`: whatever came after the limit on stacks.
    Overflow,
    /// A pool's own work, or a thread whose starter is unknown.
    Thread,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Source {
    /// As `module_path!()` gives it; the first segment is the crate.
    pub module: String,
    pub file: String,
    pub first_line: u32,
    pub last_line: u32,
    /// Its lines from `first_line` on, as many as are quoted. None under `--no-source`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stack {
    /// `None` for the root alone.
    pub parent: Option<StackId>,
    pub frame: FrameId,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub stack: StackId,
    pub thread: ThreadId,
    pub costs: Costs,
}

/// A stack's individual costs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Costs {
    /// Entries through back edges included.
    pub entries: u64,
    pub allocs: u64,
    pub bytes: u64,
    pub words: u64,
    pub cpu_ns: u64,
    /// The samples behind `cpu_ns`.
    pub ticks: u64,
    /// Time for which a thread had this stack current, running or not.
    pub wall_ns: u64,
    /// The samples behind `wall_ns`.
    pub wall_ticks: u64,
    /// The part of `wall_ns` for which the thread was asleep.
    pub blocked_ns: u64,
    /// For an async centre, the time between its polls, summed over its futures. It covers the
    /// centres that it awaits, so it is never inherited.
    pub suspended_ns: u64,
    /// From [`Profile::heap`], in a call tree. It is zero in a [`Record`].
    #[serde(skip)]
    pub held: Held,
}

/// Recursion: `count` entries were made from `from` to `to`, which is `from` or one of its ancestors.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct BackEdge {
    pub from: StackId,
    pub to: StackId,
    pub thread: ThreadId,
    pub count: u64,
}

/// The CPU ticks that fell on one stack at one place.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    pub stack: StackId,
    pub thread: ThreadId,
    pub category: Category,
    pub location: Option<LocationId>,
    pub ticks: u64,
}

/// What a thread was doing at a CPU tick. Blocked time has no CPU tick: see [`Costs::blocked_ns`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Category {
    /// In the innermost centre's function, or in code inlined into it.
    Own,
    /// In a function that has no centre.
    Callee,
    Allocator,
    Profiler,
    /// Outside every centre, or at a place that was not recorded.
    Unknown,
}

/// A sampled program counter, resolved.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Location {
    /// Innermost inlined function first; the last is the function that holds the machine code. Never empty.
    pub inlined: Vec<Line>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Line {
    /// Demangled; for code without symbols, the file that holds it, as in `[libc.so.6]`.
    pub function: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    /// The source line, trimmed; `None` under `--no-source` or if the file cannot be read.
    pub text: Option<String>,
}

/// How long the calls of one centre took, from entry to return (async: from first poll to completion).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Latency {
    pub frame: FrameId,
    pub thread: ThreadId,
    pub total_ns: u64,
    pub max_ns: u64,
    /// The middle of each occupied bucket in nanoseconds, ascending, and its number of calls.
    pub buckets: Vec<(u64, u64)>,
}
