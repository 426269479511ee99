//! One thread's counts of the heap.

use core::cell::Cell;
use core::sync::atomic::Ordering::{Relaxed, Release, SeqCst};

use super::peak::Part;
use super::{Tracker, count_lost, lives, stamp, table, tracker};
use crate::format::Holding;
use crate::lifecycle::local::{current, local};
use crate::lifecycle::{attach, with_process};
use crate::record::{Index, Tables, address, tail};
use crate::sys::memory;

/// It goes with a ledger, from one thread to the next.
pub struct Share {
    pub(super) tracker: &'static Tracker,
    pub(super) total: Part,
    /// The holding of the last block of its own that the thread freed.
    pub(super) last_freed: Cell<&'static Holding>,
    pub(super) serial: Cell<u16>,
    /// By stack id.
    holdings: Index<Holding>,
    overflow: &'static Holding,
    pub(super) lives: lives::Share,
    pub(super) table: table::Access,
    older: Option<&'static Share>,
}

// SAFETY: only the ledger's tenant uses it, or a census while that thread is held back.
unsafe impl Sync for Share {}

impl Share {
    /// The calling thread's. If it has one, its current node is in its ledger.
    #[inline(always)]
    pub(super) fn own() -> Option<&'static Self> {
        local().share.get().or_else(Self::find)
    }

    #[cold]
    fn find() -> Option<&'static Self> {
        let (tracker, owner) = (tracker()?, address(attach()?));
        let share = with_process(|process| {
            let known = tracker.shares.get(owner);
            if known.is_some() || tracker.is_full.load(Relaxed) {
                return known;
            }
            let new = Self::new(tracker, owner, &mut process.tables);
            tracker.is_full.store(new.is_none(), Relaxed);
            new
        })?;
        local().share.set(share);
        share
    }

    fn new(tracker: &'static Tracker, owner: u64, tables: &mut Tables) -> Option<&'static Self> {
        let overflow = new_holding(tracker, tables, owner, tables.overflow.id)?;
        let share = memory::keep(Self {
            tracker,
            last_freed: Cell::new(overflow),
            serial: Cell::new(0),
            holdings: Index::new(),
            overflow,
            lives: lives::Share::new(tables)?,
            table: table::Access::new(&tracker.table),
            older: tracker.newest_share.follow(),
            total: Part::join(tracker.heap, owner),
        })?;
        tracker.shares.insert(owner, share);
        tracker.eras.admit(&share.lives);
        tracker.newest_share.store(share, SeqCst);
        Some(share)
    }

    #[cfg_attr(not(ccprof_ldv), allow(dead_code))]
    pub(super) fn all(tracker: &Tracker) -> impl Iterator<Item = &'static Self> + use<> {
        let newest = tracker.newest_share.load(SeqCst);
        core::iter::successors(newest, |share| share.older)
    }

    /// That of the current stack.
    #[inline(always)]
    pub(super) fn current_holding(&self) -> &'static Holding {
        let node = current();
        let Some(link) = tail(node).first() else {
            return self.overflow;
        };
        if link.get() == 0 {
            link.set(address(self.first_holding(node.stack_id)));
        }
        // SAFETY: the link holds the address of a record.
        unsafe { &*core::ptr::with_exposed_provenance(link.get() as usize) }
    }

    /// Out of line, or every allocation would save one more register.
    #[inline(never)]
    fn first_holding(&self, stack_id: u32) -> &'static Holding {
        self.holding_of(stack_id).unwrap_or(self.overflow)
    }

    /// This thread's holding of the same stack.
    #[inline(always)]
    pub(super) fn counterpart(&self, holding: &'static Holding) -> &'static Holding {
        match holding.owner == self.total.owner() {
            true => holding,
            false => {
                (self.holding_of(holding.stack_id)).unwrap_or_else(|| self.lose_track(holding))
            }
        }
    }

    /// The block then stays in the figures of the stack that made it.
    #[cold]
    fn lose_track(&self, maker: &Holding) -> &'static Holding {
        if maker.stack_id != self.overflow.stack_id {
            count_lost();
        }
        self.overflow
    }

    #[inline(never)]
    fn holding_of(&self, stack_id: u32) -> Option<&'static Holding> {
        let holdings = &self.holdings;
        holdings.get(stack_id.into()).or_else(|| {
            holdings.reserve()?;
            let new = with_process(|process| {
                new_holding(
                    self.tracker,
                    &mut process.tables,
                    self.total.owner(),
                    stack_id,
                )
            })??;
            holdings.insert(stack_id.into(), new);
            Some(new)
        })
    }
}

fn new_holding(
    tracker: &Tracker,
    tables: &mut Tables,
    owner: u64,
    stack_id: u32,
) -> Option<&'static Holding> {
    let eldest = &tracker.eldest_holdings;
    let number = tracker.holding_count.load(Relaxed) + 1;
    let origin = stamp::origin(tracker.generation, number)?;
    let numbered = tracker.holdings.get_or_grow(number)?;
    let holding = tables.log.append(0, |holding: &mut Holding, _| {
        (holding.owner, holding.stack_id, holding.origin) = (owner, stack_id, origin)
    })?;
    numbered.store(holding, Release);
    tracker.holding_count.store(number, Relaxed);
    match eldest.get(stack_id.into()) {
        Some(eldest) => holding.eldest.point_at(eldest),
        None => eldest.insert(stack_id.into(), holding),
    }
    if let Some(older) = tracker.newest_holding.follow() {
        holding.older.point_at(older);
    }
    tracker.newest_holding.point_at(holding);
    Some(holding)
}
