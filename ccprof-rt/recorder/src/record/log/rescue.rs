//! Keeps the program alive when the recording's file fails it.
//!
//! If the disk cannot take a write, as when one that copies on write is full, the log goes on in private
//! memory and the file is renamed as cut short. If the file is truncated, the records are gone, while
//! guards and futures still point at them. The log is then replaced by memory in which counting does no harm.

use core::mem::offset_of;
use core::ptr::NonNull;
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::{Extent, MAX_EXTENTS};
use crate::format::{CUT_SHORT_EXTENSION, EXTENSION, Edge, Flag, Header, Node, Tag};
use crate::record::{Index, address};
use crate::sys::faults::{self, OnFault};
use crate::sys::lock::Lock;
use crate::sys::{Path, memory, with_signals_blocked};

/// A copy of what the log knows, since a fault may come while its lock is held.
struct Mapping {
    path: Path,
    /// Here and not on the stack, which may be a small one.
    new_path: Path,
    extents: [Option<Extent>; MAX_EXTENTS],
    is_blank: bool,
}

// SAFETY: the extents are mappings that belong to no thread.
unsafe impl Send for Mapping {}

/// Its holder takes no signal, and does not touch the log.
static MAPPING: Lock<Mapping> = Lock::new(Mapping {
    path: Path::new(),
    new_path: Path::new(),
    extents: [None; MAX_EXTENTS],
    is_blank: false,
});
static HAS_FAILED: AtomicBool = AtomicBool::new(false);
/// The records that hold nodes and edges, by the address of their end.
static COUNTERS: Index<Tag> = Index::new();

/// Whether the log has left its file.
pub fn has_failed() -> bool {
    HAS_FAILED.load(Relaxed)
}

/// Call it before the next extent of the file is touched. `None` if the log has left the file.
pub fn watch(path: &Path, index: usize, extent: Extent) -> Option<()> {
    if index == 0 {
        faults::handle_faults::<Mapping>();
    }
    with_signals_blocked(|| {
        let mut mapping = MAPPING.lock();
        (!has_failed()).then_some(())?;
        mapping.set_path(path);
        mapping.extents[index] = Some(extent);
        Some(())
    })
}

pub fn note_counters(start: NonNull<u8>, len: usize) {
    // SAFETY: the log has just made a record there.
    COUNTERS.insert((start.addr().get() + len) as u64, unsafe {
        start.cast().as_ref()
    });
}

/// Frees the lock from a thread that a fork has left behind.
///
/// # Safety
/// The process must have no other thread, and take no signal.
pub unsafe fn restart_in_child() {
    // SAFETY: the caller's promise.
    drop(
        MAPPING
            .try_lock()
            .unwrap_or_else(|| unsafe { MAPPING.assume_held() }),
    );
}

/// In a forked child, whose extents are now of this file.
pub fn watch_instead(path: &Path) {
    MAPPING.lock().set_path(path);
}

impl OnFault for Mapping {
    fn mend(address: usize) -> bool {
        let mut mapping = MAPPING.lock();
        let holds = |it: Extent| address.wrapping_sub(it.start.addr().get()) < it.len;
        if !mapping.extents().any(holds) {
            return false;
        }
        if !HAS_FAILED.swap(true, Relaxed) && mapping.detach().is_none() {
            return mapping.make_blank().is_some();
        }
        // Another thread may have mended it since the fault.
        memory::is_readable(core::ptr::without_provenance(address & !15))
            || mapping.make_blank().is_some()
    }
}

impl Mapping {
    fn set_path(&mut self, path: &Path) {
        self.path.truncate(0);
        self.path.push(path);
    }

    fn extents(&self) -> impl Iterator<Item = Extent> {
        self.extents.iter().flatten().copied()
    }

    fn detach(&mut self) -> Option<()> {
        self.new_path
            .push(self.path.strip_suffix(EXTENSION.as_bytes())?);
        self.new_path.push(CUT_SHORT_EXTENSION.as_bytes());
        let mappings = self.extents().map(|extent| (extent.start, extent.len));
        // SAFETY: the extents are the file's mappings, in its order.
        unsafe { faults::detach(self.path.as_c_str(), self.new_path.as_c_str(), mappings) }
    }

    /// Zeros are valid for every record but for two pointers that the hot path follows without a check. Those
    /// get the address of a node that has no stack and no edges, and so every entry takes the slow path.
    fn make_blank(&mut self) -> Option<()> {
        const STRIDE: usize = size_of::<Edge>();
        const POINTER: usize = offset_of!(Edge, target);
        const _: () = assert!(offset_of!(Node, edges) == POINTER);
        // In the rest of a node, those places hold counters.
        const _: () = assert!(offset_of!(Node, words) == STRIDE + POINTER);
        const _: () = assert!(offset_of!(Node, ticks) == 2 * STRIDE + POINTER);
        const _: () = assert!(offset_of!(Node, suspended) == 3 * STRIDE + POINTER);

        (!core::mem::replace(&mut self.is_blank, true)).then_some(())?;
        // A thread may have read the mask of the largest table.
        let sink = memory::map_private(self.extents().map(|it| it.len).max()?)?;
        // SAFETY: the places that are written are aligned and within new mappings, and zeros are a header.
        // An extent is a whole mapping, whose users can bear these contents.
        unsafe {
            sink.add(POINTER).cast().write(sink);
            for (index, extent) in self.extents().enumerate() {
                let blank = memory::map_private(extent.len)?;
                for (end, start) in COUNTERS.entries() {
                    let offset = |at: u64| (at as usize).wrapping_sub(extent.start.addr().get());
                    if offset(address(start)) < extent.len {
                        for place in (offset(address(start))..offset(end)).step_by(STRIDE) {
                            blank.add(place + POINTER).cast().write(sink);
                        }
                    }
                }
                if index == 0 {
                    let header = blank.cast::<Header>().as_mut();
                    header.tick_ns = 1_000_000;
                    header.raise(Flag::NoSpace);
                }
                memory::replace(extent.start, blank, extent.len)?;
            }
        }
        Some(())
    }
}
