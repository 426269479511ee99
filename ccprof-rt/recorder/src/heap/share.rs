//! One thread's counts of the heap, and the peak.
//!
//! While one thread alone has used the heap, it compares its total with the peak at every
//! allocation. After that each thread adds to a shared total only when it has drifted by the slack.
//!
//! A new peak copies nothing. It only raises a count, and a holding saves its figures when it next
//! changes and finds the count raised.

use core::cell::Cell;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};

use super::{Tracker, count_lost, lives, tracker};
use crate::format::{Heap, Holding};
use crate::lifecycle::local::{current, local};
use crate::lifecycle::{attach, with_process};
use crate::record::{Index, Link, Tables, address, tail};
use crate::sys::memory;

/// It goes with a ledger, from one thread to the next.
pub struct Share {
    pub(super) tracker: &'static Tracker,
    /// These two are the tracker's, one load nearer.
    pub(super) heap: &'static Heap,
    pub(super) generation: u8,
    owner: u64,
    /// The [`Trailer::origin`](super::trailer::Trailer::origin) of the last block of its own that the
    /// thread freed, and that block's holding.
    pub(super) last_freed: Cell<(u64, &'static Holding)>,
    /// Bytes that the shared total has not been told of.
    drift: Cell<i64>,
    pub(super) serial: Cell<u16>,
    /// By stack id.
    holdings: Index<Holding>,
    overflow: &'static Holding,
    pub(super) lives: lives::Share,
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
        let (older, heap) = (tracker.newest_share.follow(), tracker.heap);
        let overflow = new_holding(tracker, tables, owner, tables.overflow.id)?;
        let share = memory::keep(Self {
            tracker,
            heap,
            generation: tracker.generation,
            owner,
            last_freed: Cell::new((u64::MAX, overflow)),
            drift: Cell::new(0),
            serial: Cell::new(0),
            holdings: Index::new(),
            overflow,
            lives: lives::Share::new(tables)?,
            older,
        })?;
        tracker.shares.insert(owner, share);
        tracker.eras.admit(&share.lives);
        tracker
            .newest_share
            .store(core::ptr::from_ref(share).cast_mut(), SeqCst);
        heap.threads.add(1);
        heap.sole_user.set(if older.is_none() { owner } else { 0 });
        if older.is_some() {
            heap.set_slack();
        }
        Some(share)
    }

    #[cfg_attr(not(ccprof_ldv), allow(dead_code))]
    pub(super) fn all(tracker: &Tracker) -> impl Iterator<Item = &'static Self> + use<> {
        // SAFETY: it is null or was stored from a `'static` reference.
        let newest = unsafe { tracker.newest_share.load(SeqCst).as_ref() };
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
        match holding.owner == self.owner {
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
                new_holding(self.tracker, &mut process.tables, self.owner, stack_id)
            })??;
            holdings.insert(stack_id.into(), new);
            Some(new)
        })
    }

    /// `holding` is one of this thread's. Call it before the total is changed.
    #[inline(always)]
    pub(super) fn change_holding(&self, holding: &Holding, bytes: i64, blocks: i64) {
        let peaks = self.heap.peaks.get();
        if holding.peaks.get() != peaks {
            holding.peak_bytes.set(holding.bytes.get());
            holding.peak_blocks.set(holding.blocks.get());
            holding.peaks.set(peaks);
        }
        holding.bytes.add(bytes.cast_unsigned());
        holding.blocks.add(blocks.cast_unsigned());
    }

    #[inline(always)]
    pub(super) fn raise_total(&self, bytes: usize) {
        let heap = self.heap;
        if heap.sole_user.get() != self.owner {
            return self.drift_by(bytes as i64);
        }
        let total = heap.sole_bytes.get() + bytes as u64;
        heap.sole_bytes.set(total);
        if total > heap.peak_bytes.get() {
            heap.peak_bytes.set(total);
            heap.note_peak();
        }
    }

    #[inline(always)]
    pub(super) fn lower_total(&self, bytes: usize) {
        match self.heap.sole_user.get() == self.owner {
            true => self.heap.sole_bytes.add((bytes as u64).wrapping_neg()),
            false => self.drift_by(-(bytes as i64)),
        }
    }

    #[inline(always)]
    fn drift_by(&self, bytes: i64) {
        self.drift.set(self.drift.get() + bytes);
        if self.drift.get().unsigned_abs() > self.heap.slack_bytes.get() {
            crate::hint::cold_path();
            self.heap.add_shared(self.drift.take());
        }
    }
}

fn new_holding(
    tracker: &Tracker,
    tables: &mut Tables,
    owner: u64,
    stack_id: u32,
) -> Option<&'static Holding> {
    let eldest = &tracker.eldest_holdings;
    let holding = tables.log.append(0, |holding: &mut Holding, _| {
        (holding.owner, holding.stack_id) = (owner, stack_id)
    })?;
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

impl Heap {
    /// The live bytes, but for the threads' drift.
    pub(super) fn total(&self) -> u64 {
        let total = self.sole_bytes.get().wrapping_add(self.shared_bytes.get());
        total.cast_signed().max(0).cast_unsigned()
    }

    #[inline(never)]
    fn add_shared(&self, bytes: i64) {
        self.shared_bytes
            .0
            .fetch_add(bytes.cast_unsigned(), Relaxed);
        let total = self.total();
        if total > self.peak_bytes.get() && self.peak_bytes.0.fetch_max(total, Relaxed) < total {
            self.note_peak();
            self.set_slack();
        }
    }

    /// Two threads that do this at once may raise the count by one, which is enough.
    #[inline(always)]
    fn note_peak(&self) {
        self.peaks.add(1);
        self.peak_us.set(self.now_us.get());
    }

    fn set_slack(&self) {
        self.slack_bytes.set(self.slack_among(self.threads.get()));
    }
}
