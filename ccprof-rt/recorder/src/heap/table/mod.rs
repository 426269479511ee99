//! Keeps each block's stamp apart from it, by its address. The allocator is asked for just what the program
//! asked, and nothing in or near a block is ever touched.
//!
//! An address leads to a *slot*, which holds the number of the block's [`Entry`]. Only the thread that makes
//! or frees a block changes its slot, so no change is an atomic update. Slots and entries are never
//! unmapped and hold only atomics, so that a thread may look at those of a block that another is freeing.

mod entries;

use core::alloc::Layout;
use core::cell::Cell;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use core::sync::atomic::{AtomicBool, AtomicU32, compiler_fence};

use self::entries::{Entries, Entry, Spares};
use super::blocks::{self, Stamps};
use super::{Share, count_lost, lives};
use crate::record::Index;
use crate::sys::lock::Lock;
use crate::sys::{KeptErrno, memory};

/// Most allocators align every block to this. Each other remainder has leaves of its own.
const SPACING: usize = 16;
const SLOTS_IN_A_LEAF: usize = 1 << 16;

type Leaf = [AtomicU32; SLOTS_IN_A_LEAF];

pub struct Table {
    leaves: Lock<Index<Leaf>>,
    entries: Entries,
}

/// One thread's way into the table.
pub struct Access {
    table: &'static Table,
    /// The table's leaves that this thread has used, so that it takes the lock once for each.
    leaves: Index<Leaf>,
    /// The last few of those, by the low bits of their positions.
    recent_leaves: [Cell<Option<(usize, &'static Leaf)>>; 64],
    spares: Spares,
    is_in_use: AtomicBool,
}

impl Table {
    pub fn new() -> Self {
        Self {
            leaves: Lock::new(Index::new()),
            entries: Entries::new(),
        }
    }
}

impl Access {
    pub fn new(table: &'static Table) -> Self {
        Self {
            table,
            leaves: Index::new(),
            recent_leaves: [const { Cell::new(None) }; _],
            spares: Spares::default(),
            is_in_use: AtomicBool::new(false),
        }
    }

    /// Runs `work` with the calling thread's. `None` if it has none, and in a signal handler that
    /// interrupted other work.
    #[inline(always)]
    fn with<R>(work: impl FnOnce(&Self, &'static Share) -> Option<R>) -> Option<R> {
        let share = Share::own()?;
        let access = &share.table;
        if access.is_in_use.load(Relaxed) {
            return None;
        }
        access.is_in_use.store(true, Relaxed);
        compiler_fence(SeqCst);
        let result = work(access, share);
        compiler_fence(SeqCst);
        access.is_in_use.store(false, Relaxed);
        result
    }

    /// `None` if it has no leaf, and none is to be made or can be.
    #[inline(always)]
    fn slot(&self, block: *const u8, makes_leaf: bool) -> Option<&'static AtomicU32> {
        const SPAN: usize = SPACING * SLOTS_IN_A_LEAF;
        let key = block.addr() & !(SPAN - SPACING);
        let recent = &self.recent_leaves[key / SPAN % self.recent_leaves.len()];
        let leaf = match recent.get() {
            Some((found, leaf)) if found == key => leaf,
            _ => {
                let leaf = self.leaf(key as u64, makes_leaf)?;
                recent.set(Some((key, leaf)));
                leaf
            }
        };
        Some(&leaf[block.addr() % SPAN / SPACING])
    }

    #[inline(never)]
    fn leaf(&self, key: u64, makes_leaf: bool) -> Option<&'static Leaf> {
        (self.leaves.get(key)).or_else(|| self.shared_leaf(key, makes_leaf))
    }

    #[cold]
    fn shared_leaf(&self, key: u64, makes_leaf: bool) -> Option<&'static Leaf> {
        let _errno = KeptErrno::keep();
        let leaves = self.table.leaves.lock();
        let leaf = leaves.get(key).or_else(|| {
            makes_leaf.then(|| leaves.reserve())??;
            // SAFETY: the mapping is new, large enough and never unmapped, and zeros are empty slots.
            let leaf = unsafe { memory::map_private(size_of::<Leaf>())?.cast().as_ref() };
            leaves.insert(key, leaf);
            Some(leaf)
        })?;
        self.leaves.insert(key, leaf);
        Some(leaf)
    }

    #[inline(always)]
    fn entry_in(&self, slot: &AtomicU32) -> Option<(u32, &'static Entry)> {
        let number = slot.load(Acquire);
        Some((number, self.table.entries.get(number)?))
    }

    /// The slot for a block that the allocator has just given. If that still has an entry, its block
    /// was freed unseen, as by C.
    #[inline(always)]
    fn empty_slot(&self, block: *mut u8) -> Option<&'static AtomicU32> {
        let slot = self.slot(block, true)?;
        if let Some((number, stale)) = self.entry_in(slot) {
            self.evict(number, stale, block);
        }
        Some(slot)
    }

    #[cold]
    fn evict(&self, number: u32, stale: &'static Entry, block: *mut u8) {
        stale.block_at(block).free_unseen();
        self.spares.give(&self.table.entries, number, stale);
    }

    /// Empties a block's slot.
    #[inline(always)]
    fn remove(&self, block: *mut u8) -> Option<(u32, &'static Entry)> {
        let slot = self.slot(block, false)?;
        let found = self.entry_in(slot)?;
        slot.store(0, Relaxed);
        Some(found)
    }
}

/// The block that starts at this address, if any, which another thread may be freeing. The outer `None` is
/// for a thread that cannot look now.
#[cfg(ccprof_ldv)]
#[inline(always)]
pub fn find(start: *mut u8) -> Option<Option<blocks::Block>> {
    Access::with(|access, _| {
        let found = (access.slot(start, false)).and_then(|slot| access.entry_in(slot));
        Some(found.map(|(_, entry)| entry.block_at(start)))
    })
}

#[inline(never)]
fn insert(block: *mut u8, size: usize) {
    let inserted = Access::with(|access, share| {
        let (number, entry) = access.spares.take(&access.table.entries)?;
        let Some(slot) = access.empty_slot(block) else {
            access.spares.give(&access.table.entries, number, entry);
            return None;
        };
        entry.set(blocks::born(Some(share), &entry.life, block, size), size);
        slot.store(number, Release);
        Some(())
    });
    if inserted.is_none() {
        count_lost();
    }
}

#[inline(never)]
fn free(block: *mut u8, size: usize) {
    let was_followed = Access::with(|access, share| {
        let removed = access.remove(block).map(|(number, entry)| {
            entry.block_at(block).free(Some(share));
            access.spares.give(&access.table.entries, number, entry);
        });
        Some(removed.is_some())
    });
    if was_followed != Some(true) {
        lives::forget(block, size);
    }
    if was_followed.is_none() {
        count_lost();
    }
}

/// Call it before the real reallocation, since another thread may get the address at once.
#[inline(never)]
fn prepare_to_move(block: *mut u8, size: usize) -> Option<(u32, &'static Entry)> {
    let removed = Access::with(|access, _| access.remove(block));
    match removed {
        Some((_, entry)) => entry.block_at(block).prepare_to_move(),
        None => lives::forget(block, size),
    }
    removed
}

#[inline(never)]
fn finish_moving((number, entry): (u32, &'static Entry), from: *mut u8, to: *mut u8, size: usize) {
    let inserted = Access::with(|access, _| {
        let slot = access.empty_slot(if to.is_null() { from } else { to })?;
        let now = entry.block_at(from).finish_moving(to, size);
        entry.set(now.stamp, now.size);
        slot.store(number, Release);
        Some(())
    });
    if inserted.is_none() {
        count_lost();
    }
}

impl Stamps for Table {
    #[inline(always)]
    unsafe fn alloc(layout: Layout, real: impl FnOnce(Layout) -> *mut u8) -> *mut u8 {
        let block = real(layout);
        if !block.is_null() {
            insert(block, layout.size());
        }
        block
    }

    #[inline(always)]
    unsafe fn realloc(
        block: *mut u8,
        layout: Layout,
        new_size: usize,
        real: impl FnOnce(Layout, usize) -> *mut u8,
    ) -> *mut u8 {
        let removed = prepare_to_move(block, layout.size());
        let moved = real(layout, new_size);
        match removed {
            Some(removed) => finish_moving(removed, block, moved, new_size),
            // Whoever resizes a block of C's, or of a parent process's, has made one of its own.
            None if !moved.is_null() => insert(moved, new_size),
            None => {}
        }
        moved
    }

    #[inline(always)]
    unsafe fn before_dealloc(block: *mut u8, layout: Layout) -> Layout {
        free(block, layout.size());
        layout
    }
}
