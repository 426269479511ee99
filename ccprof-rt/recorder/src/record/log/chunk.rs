//! The part of the log in which one ledger adds records without the lock.

use core::cell::Cell;
use core::ptr::NonNull;

use super::{Log, len_of, write_record};
use crate::format::{Chunk, Record};

/// A chunk is half as long as its ledger's earlier ones together, within these bounds. So a thread that
/// does little wastes little, and one that does much seldom takes the lock.
const SHORTEST: usize = 512;
const LONGEST: usize = 64 << 10;

/// Where a ledger's next record goes. The chunk has a copy of `used`, but after a fork that is the parent's.
#[derive(Default)]
pub struct Cursor {
    chunk: Cell<Option<NonNull<Chunk>>>,
    /// These two are of the chunk's tail.
    len: Cell<usize>,
    used: Cell<usize>,
    /// The length of all its chunks.
    total: Cell<usize>,
}

impl Cursor {
    pub fn has_room_for<R: Record>(&self, items: usize) -> bool {
        len_of::<R>(items) <= self.len.get() - self.used.get()
    }

    /// Moves to a new chunk that has room for such a record.
    pub fn renew<R: Record>(&self, log: &mut Log, items: usize) -> Option<()> {
        let wanted = (self.total.get() / 2).clamp(SHORTEST, LONGEST);
        let len = len_of::<Chunk>(wanted.max(len_of::<R>(items))) - size_of::<Chunk>();
        let chunk = log.append(len, |_: &mut Chunk, _| {})?;
        // `append` has exposed the whole record.
        let chunk = core::ptr::with_exposed_provenance_mut(core::ptr::from_ref(chunk).addr());
        self.chunk.set(NonNull::new(chunk));
        self.len.set(len);
        self.used.set(0);
        self.total.set(self.total.get() + len);
        Some(())
    }

    /// As [`Log::append`], if the chunk has room.
    pub fn append<R: Record>(
        &self,
        items: usize,
        fill: impl FnOnce(&mut R, &mut [R::Item]),
    ) -> Option<&'static R> {
        let chunk = self.chunk.get().filter(|_| self.has_room_for::<R>(items))?;
        let used = self.used.get() + len_of::<R>(items);
        // SAFETY: the record fits in the rest of the chunk, which is aligned, zeroed and this cursor's alone.
        unsafe {
            let record = write_record(chunk.add(1).cast().byte_add(self.used.get()), items, fill);
            chunk.as_ref().used.publish(used as u64);
            self.used.set(used);
            Some(record)
        }
    }

    /// In a forked child's copy of the log, takes out what the parent has added since the fork.
    pub fn undo_later_records(&self) {
        let Some(chunk) = self.chunk.get() else {
            return;
        };
        let (used, len) = (self.used.get(), self.len.get());
        // SAFETY: it is the rest of the chunk, to which nothing in this process refers.
        unsafe {
            chunk.as_ref().used.set(used as u64);
            chunk
                .add(1)
                .cast::<u8>()
                .add(used)
                .write_bytes(0, len - used);
        }
    }
}
