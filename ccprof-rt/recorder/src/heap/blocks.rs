//! What an allocation, a reallocation and a free do to the counts.
//!
//! A block belongs to the stack that last resized it, and keeps its age.

use super::share::Share;
use super::trailer::Trailer;
pub use super::trailer::{padded, padded_before};
use super::{count_lost, lives};
use crate::format::{Holding, SIZE_CLASSES, TEMPORARY_WITHIN};
use crate::lifecycle::local::local;

const SHORTEST_CLASS_US: u64 = 10_000;

/// # Safety
/// `block` must be new, and [`padded`] from `size`.
#[inline(always)]
pub unsafe fn born(block: *mut u8, size: usize) {
    let entered = Share::own().and_then(|share| Some((share, lives::Section::enter(share)?)));
    let trailer = if let Some((share, section)) = entered {
        let holding = share.current_holding();
        (share.total).grow(size, |peak| holding.change(peak, size as i64, 1));
        holding.count_size(size);
        share.serial.set(share.serial.get().wrapping_add(1));
        let life = section.begin(holding, block, size);
        Trailer::new(share, holding, life)
    } else {
        count_lost();
        Trailer::EMPTY
    };
    // SAFETY: the caller's promise.
    unsafe { trailer.write(Trailer::place(block, size)) };
}

/// A padded block that is about to be freed or resized. Another thread may then get its address.
pub struct Lifted {
    trailer: Trailer,
    block: *mut u8,
    size: usize,
}

/// `None` if the block is not padded.
///
/// # Safety
/// `block` must be live, and of this size.
#[inline(always)]
pub unsafe fn lift(block: *mut u8, size: usize) -> Option<Lifted> {
    let place = Trailer::place(block, size);
    Trailer::is_mapped(place, size).then_some(())?;
    // SAFETY: the caller's promise, and the check above.
    unsafe {
        let trailer = Trailer::read(place)?;
        Trailer::erase(place);
        Some(Lifted {
            trailer,
            block,
            size,
        })
    }
}

impl Lifted {
    /// The calling thread's part in a block that is followed.
    #[inline(always)]
    fn followed(&self) -> Option<(&'static Share, lives::Section, &'static Holding)> {
        let (_, holding) = self.trailer.holding()?;
        let entered =
            Share::own().and_then(|share| Some((share, lives::Section::enter(share)?, holding)));
        if entered.is_none() {
            count_lost();
        }
        entered
    }

    /// Call it before the real free.
    ///
    /// The trailer is often not in the cache. Blocks tend to be freed in runs from one stack, so the
    /// holding is taken from the last free, and no later load waits for an address from the trailer.
    #[inline(always)]
    pub fn free(self) {
        match local()
            .share
            .get()
            .map(|share| (share, share.last_freed.get()))
        {
            Some((share, (origin, holding))) if origin == self.trailer.origin() => {
                self.count_free(share, holding, true)
            }
            _ => self.free_from_another_stack(),
        }
    }

    #[inline(never)]
    fn free_from_another_stack(self) {
        let Some((_, maker)) = self.trailer.holding() else {
            return lives::forget(self.block, self.size);
        };
        let Some(share) = Share::own() else {
            count_lost();
            return lives::forget(self.block, self.size);
        };
        let holding = share.counterpart(maker);
        let is_own = core::ptr::eq(holding, maker);
        if is_own {
            share.last_freed.set((self.trailer.origin(), holding));
        }
        self.count_free(share, holding, is_own);
    }

    #[inline(always)]
    fn count_free(&self, share: &'static Share, holding: &'static Holding, is_own: bool) {
        let Some(section) = lives::Section::enter(share) else {
            count_lost();
            return lives::forget(self.block, self.size);
        };
        let size = self.size;
        (share.total).shrink(size, |peak| holding.change(peak, -(size as i64), -1));
        section.end(holding, &self.trailer.life, self.block, self.size);

        let age_us = self.trailer.age_us(share.total.heap());
        holding.lifetime_us.add(age_us);
        // Each class has a branch, for the same reason.
        let [shortest, longer @ .., longest] = &holding.lifetimes;
        if age_us < SHORTEST_CLASS_US {
            shortest.add(1);
            let is_recent = share.serial.get().wrapping_sub(self.trailer.serial) < TEMPORARY_WITHIN;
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
                section.detach(&self.trailer.life);
            }
            lives::forget(self.block, self.size);
        }
    }

    /// Call it after the real reallocation, with its result.
    ///
    /// # Safety
    /// Unless it is null, `moved` must be the block, now [`padded`] from `new_size`.
    #[inline(never)]
    pub unsafe fn settle(self, moved: *mut u8, new_size: usize) {
        let (block, size) = if moved.is_null() {
            (self.block, self.size)
        } else {
            (moved, new_size)
        };
        let trailer = self.followed().map(|(share, section, maker)| {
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
            let life = section.resize((old, self.size), (new, size), &self.trailer.life, block);
            let trailer = self.trailer.resized(new, size > self.size, life);
            if !moved.is_null() {
                new.count_size(size);
            }
            if size > self.size {
                new.growths.add(1);
                new.regrown_bytes.add(self.size as u64);
                new.most_growths
                    .set(new.most_growths.get().max(trailer.growths().into()));
            }
            trailer
        });
        // SAFETY: the caller's promise; a failure leaves the old block.
        unsafe {
            match trailer {
                Some(trailer) => trailer.write(Trailer::place(block, size)),
                // A child that resizes a block of its parent's has made one of its own.
                None => born(block, size),
            }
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
