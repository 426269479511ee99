//! What an allocation, a reallocation and a free do to the counts.
//!
//! A block belongs to the stack that last resized it, and keeps its age.

use core::alloc::Layout;

use super::count_lost;
use super::lives::{self, Life, Section};
use super::share::Share;
use super::stamp::Stamp;
use crate::format::{Holding, SIZE_CLASSES, TEMPORARY_WITHIN};

const SHORTEST_CLASS_US: u64 = 10_000;

/// A way to keep each block's [`Stamp`]. `real` calls the program's allocator, whose result is returned.
pub trait Stamps {
    /// # Safety
    /// `real` must keep the contract of `GlobalAlloc::alloc`.
    unsafe fn alloc(layout: Layout, real: impl FnOnce(Layout) -> *mut u8) -> *mut u8;

    /// # Safety
    /// As for `GlobalAlloc::realloc`, whose contract `real` must keep.
    unsafe fn realloc(
        block: *mut u8,
        layout: Layout,
        new_size: usize,
        real: impl FnOnce(Layout, usize) -> *mut u8,
    ) -> *mut u8;

    /// Gives the layout that the allocator knows the block by.
    ///
    /// # Safety
    /// As for `GlobalAlloc::dealloc`, which must follow.
    unsafe fn before_dealloc(block: *mut u8, layout: Layout) -> Layout;
}

/// Counts a new block. `own` is [`Share::own`].
#[inline(always)]
pub(super) fn born(own: Option<&'static Share>, life: &Life, block: *mut u8, size: usize) -> Stamp {
    let entered = own.and_then(|share| Some((share, Section::enter(share)?)));
    let Some((share, section)) = entered else {
        count_lost();
        return Stamp::NONE;
    };
    let holding = share.current_holding();
    (share.total).grow(size, |peak| holding.change(peak, size as i64, 1));
    holding.count_size(size);
    share.serial.set(share.serial.get().wrapping_add(1));
    section.begin(holding, life, block, size);
    Stamp::new(share, holding)
}

/// A block, with what is remembered of it.
pub(super) struct Block {
    pub stamp: Stamp,
    pub life: &'static Life,
    pub start: *mut u8,
    pub size: usize,
}

impl Block {
    /// The calling thread's part in a block that is followed.
    #[inline(always)]
    fn followed(&self) -> Option<(&'static Share, Section, &'static Holding)> {
        let holding = self.stamp.holding()?;
        let entered = Share::own().and_then(|share| Some((share, Section::enter(share)?, holding)));
        if entered.is_none() {
            count_lost();
        }
        entered
    }

    /// Call it before the real free. `own` is the thread's share, if that is at hand.
    ///
    /// The stamp is often not in the cache. Blocks tend to be freed in runs from one stack, so the
    /// holding is taken from the last free, and no later load waits for an address from the stamp.
    #[inline(always)]
    pub fn free(self, own: Option<&'static Share>) {
        match own.map(|share| (share, share.last_freed.get())) {
            Some((share, holding)) if holding.origin == self.stamp.origin => {
                self.count_free(share, holding, true)
            }
            _ => self.free_from_another_stack(),
        }
    }

    /// For a block that was freed some time ago, and whose memory may be that of others by now.
    pub fn free_unseen(self) {
        let start = core::ptr::null_mut();
        Self { start, ..self }.free_from_another_stack();
    }

    #[inline(never)]
    fn free_from_another_stack(self) {
        let Some(maker) = self.stamp.holding() else {
            return lives::forget(self.start, self.size);
        };
        let Some(share) = Share::own() else {
            count_lost();
            return lives::forget(self.start, self.size);
        };
        let holding = share.counterpart(maker);
        let is_own = core::ptr::eq(holding, maker);
        if is_own {
            share.last_freed.set(holding);
        }
        self.count_free(share, holding, is_own);
    }

    #[inline(always)]
    fn count_free(&self, share: &'static Share, holding: &'static Holding, is_own: bool) {
        let Some(section) = Section::enter(share) else {
            count_lost();
            return lives::forget(self.start, self.size);
        };
        let size = self.size;
        (share.total).shrink(size, |peak| holding.change(peak, -(size as i64), -1));
        section.end(holding, self.life, self.start, self.size);

        let age_us = self.stamp.age_us(share.total.heap());
        holding.lifetime_us.add(age_us);
        // Each class has a branch, for the same reason.
        let [shortest, longer @ .., longest] = &holding.lifetimes;
        if age_us < SHORTEST_CLASS_US {
            shortest.add(1);
            let is_recent = share.serial.get().wrapping_sub(self.stamp.serial) < TEMPORARY_WITHIN;
            return holding.temporaries.add(u64::from(is_recent && is_own));
        }
        for (class, count) in (1..).zip(longer) {
            if age_us < SHORTEST_CLASS_US * 10u64.pow(class) {
                return count.add(1);
            }
            crate::hint::cold_path();
        }
        longest.add(1);
    }

    /// Call it before the real reallocation. The counts stay as they are meanwhile.
    #[inline]
    pub fn prepare_to_move(&self) {
        if cfg!(ccprof_ldv) {
            if let Some((_, section, _)) = self.followed() {
                section.detach(self.life);
            }
            lives::forget(self.start, self.size);
        }
    }

    /// Call it after the real reallocation, with its result. It gives the block as it is now.
    #[inline(never)]
    pub fn finish_moving(self, moved: *mut u8, new_size: usize) -> Self {
        let (start, size) = if moved.is_null() {
            (self.start, self.size)
        } else {
            (moved, new_size)
        };
        let stamp = self.followed().map(|(share, section, maker)| {
            let old = share.counterpart(maker);
            let new = if moved.is_null() {
                old
            } else {
                share.current_holding()
            };
            let change = |peak| {
                old.change(peak, -(self.size as i64), -1);
                new.change(peak, size as i64, 1);
            };
            match size.checked_sub(self.size) {
                Some(growth) => share.total.grow(growth, change),
                None => share.total.shrink(self.size - size, change),
            }
            section.resize((old, self.size), (new, size), self.life, start);
            let stamp = Stamp {
                origin: new.origin,
                growths: (self.stamp.growths).saturating_add((size > self.size).into()),
                ..self.stamp
            };
            if !moved.is_null() {
                new.count_size(size);
            }
            if size > self.size {
                new.growths.add(1);
                new.regrown_bytes.add(self.size as u64);
                new.most_growths
                    .set(new.most_growths.get().max(stamp.growths.into()));
            }
            stamp
        });
        Self {
            // A child that resizes a block of its parent's has made one of its own.
            stamp: stamp.unwrap_or_else(|| born(Share::own(), self.life, start, size)),
            start,
            size,
            ..self
        }
    }
}

impl Holding {
    #[inline(always)]
    fn count_size(&self, size: usize) {
        let class = (size.wrapping_sub(1) | 15).ilog2() as usize - 3;
        self.sizes[class.min(SIZE_CLASSES - 1)].add(1);
    }
}
