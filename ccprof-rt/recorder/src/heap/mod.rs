//! `--heap` and `--ldv`: follows each block from its allocation to its free.
//!
//! | module | job |
//! |---|---|
//! | `stamp` | what is remembered of each block |
//! | `table`, `trailer` | where it is kept: by the block's address, or after its end |
//! | `blocks` | what an allocation, a reallocation and a free do |
//! | `share` | one thread's counts |
//! | `peak` | the total of all threads, and its peak |
//! | `census` | the clock, the columns of the chart, and `mark` |
//! | `lives` | lag, use, drag and void; all of it does nothing without `--ldv` |
//! | `shadow`, `barrier`, `sites` | how a read is seen, and told from a drop |

mod array;
#[cfg(ccprof_ldv)]
pub mod barrier;
mod blocks;
pub mod census;
#[cfg_attr(not(ccprof_ldv), path = "no_lives.rs")]
mod lives;
mod peak;
#[cfg(ccprof_ldv)]
mod shadow;
mod share;
#[cfg(ccprof_ldv)]
mod sites;
mod stamp;
mod table;
#[cfg(not(ccprof_ldv))]
mod trailer;

use core::sync::atomic::Ordering::{Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicU32};

use crate::format::{Flag, Header, Heap, Holding, Link};
use crate::lifecycle::{header, with_process};
use crate::record::Index;
use crate::sys::lock::Lock;
use crate::sys::{fence, memory};

pub use blocks::Stamps;
pub use lives::used;
pub use share::Share;
pub use table::Table;

/// Where the stamps of the system allocator's blocks are kept. `--ldv` looks at blocks that another thread
/// or C may have freed, which only the table allows.
#[cfg(ccprof_ldv)]
pub type SystemStamps = Table;
/// Where the stamps of the system allocator's blocks are kept.
#[cfg(not(ccprof_ldv))]
pub type SystemStamps = trailer::Trailers;

/// What a program follows.
#[derive(Clone, Copy, PartialEq)]
pub enum Following {
    /// No blocks.
    Nothing,
    /// Blocks, and under `--ldv` the reads that `used` declares.
    Blocks,
    /// Blocks, and the reads that the barrier sees.
    Reads,
}

/// All that one process knows of its heap. A forked child makes a new one.
struct Tracker {
    heap: &'static Heap,
    /// Tells this process's blocks from those that it inherited.
    generation: u8,
    newest_share: Link<Share>,
    /// Set once a thread could not have a share. Each later try would leave its pieces behind.
    is_full: AtomicBool,
    newest_holding: Link<Holding>,
    /// By the number in a stamp.
    holdings: array::Array<Link<Holding>>,
    holding_count: AtomicU32,
    table: Table,
    /// Each stack's first holding, and each ledger's share. Both need the process's lock.
    eldest_holdings: Index<Holding>,
    shares: Index<Share>,
    schedule: Lock<census::Schedule>,
    eras: lives::Eras,
}

/// Once set it stays so, since a block has its trailer for life.
static HAS_STARTED: AtomicBool = AtomicBool::new(false);
static TRACKER: Link<Tracker> = Link::null();

#[inline(always)]
pub fn has_started() -> bool {
    HAS_STARTED.load(Relaxed)
}

#[inline(always)]
fn tracker() -> Option<&'static Tracker> {
    TRACKER.follow()
}

/// Counts an allocation, a read or a free that the heap's figures miss.
#[cold]
fn count_lost() {
    if let Some(header) = header().filter(|_| tracker().is_some()) {
        header.lost_blocks.0.fetch_add(1, Relaxed);
    }
}

/// Call it before the process has a second thread, or any node.
pub fn start(header: &Header, following: Following) {
    if following != Following::Nothing {
        #[cfg(not(ccprof_ldv))]
        trailer::prepare();
        start_with(header, 0, lives::prepare(following));
    }
}

/// Starts again in a forked child, if that has a file.
pub fn restart(header: &Header, in_file: bool) {
    let inherited = tracker();
    TRACKER.clear();
    if let Some(parent) = inherited.filter(|_| in_file) {
        match parent.generation.checked_add(1) {
            Some(generation) => start_with(header, generation, parent.heap.reads),
            // It would take an ancestor's blocks for its own.
            None => header.raise(Flag::NoHeap),
        }
    }
}

fn start_with(header: &Header, generation: u8, reads: u32) {
    let tracker = || {
        let eras = lives::Eras::new()?;
        let heap = with_process(|process| {
            process
                .tables
                .log
                .append(0, |heap: &mut Heap, _| heap.reads = reads)
        })??;
        memory::keep(Tracker {
            heap,
            generation,
            newest_share: Link::default(),
            is_full: AtomicBool::new(false),
            newest_holding: Link::default(),
            // SAFETY: zeros are a null link.
            holdings: unsafe { array::Array::new() },
            holding_count: AtomicU32::new(0),
            table: Table::new(),
            eldest_holdings: Index::new(),
            shares: Index::new(),
            schedule: Lock::new(census::Schedule::new()),
            eras,
        })
    };
    let Some(tracker) = tracker() else {
        return header.raise(Flag::NoHeap);
    };
    fence::prepare();
    header.raise(Flag::Heap);
    TRACKER.store(tracker, Release);
    HAS_STARTED.store(true, Relaxed);
    if !census::start() {
        header.raise(Flag::NoHeap);
    }
}
