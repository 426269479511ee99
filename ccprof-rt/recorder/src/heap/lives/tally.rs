//! Moves a block's bytes from one state to another, in the three places that count them.

use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::format::{Holding, LastUse, STATES, State};
use crate::heap::{Share, sites};
use crate::lifecycle::with_process;
use crate::record::scatter;

/// Where a block was last read.
#[derive(Clone, Copy)]
pub struct Reader {
    pub stack_id: u32,
    /// As [`sites::of_caller`] gives it.
    pub site: u32,
}

impl Reader {
    pub const NONE: Self = Self {
        stack_id: 0,
        site: 0,
    };
}

pub struct AtomicReader(AtomicU64);

impl AtomicReader {
    #[inline(always)]
    pub fn get(&self) -> Reader {
        let both = self.0.load(Relaxed);
        Reader {
            stack_id: both as u32,
            site: (both >> 32) as u32,
        }
    }

    #[inline(always)]
    pub fn set(&self, reader: Reader) {
        let both = u64::from(reader.site) << 32 | u64::from(reader.stack_id);
        self.0.store(both, Relaxed);
    }
}

#[derive(Clone, Copy)]
pub struct Subject {
    /// One of the share that counts it.
    pub holding: &'static Holding,
    pub size: usize,
    pub reader: Reader,
}

impl Share {
    /// From the start of `era` on, the subject is in the state `to` and not in `from`.
    #[inline(always)]
    pub(super) fn shift(&self, subject: Subject, from: Option<State>, to: Option<State>, era: u32) {
        let (start, size) = (self.tracker.eras.start(era), subject.size as i64);
        for (state, bytes) in [(from, -size), (to, size)] {
            let Some(state) = state else { continue };
            subject.holding.states[state as usize].add(bytes, start.time_us);
            if let Some(change) = self
                .lives
                .changes
                .get(start.column as usize * STATES + state as usize)
            {
                change.add(bytes.cast_unsigned());
            }
            if state == State::Drag
                && let Some(last_use) = self.last_use(subject.holding.stack_id, subject.reader)
            {
                last_use.drag.add(bytes, start.time_us);
            }
        }
    }

    #[inline(never)]
    fn last_use(&self, stack_id: u32, reader: Reader) -> Option<&'static LastUse> {
        let stacks = u64::from(stack_id) << 32 | u64::from(reader.stack_id);
        let key = (scatter(stacks) as u64).wrapping_add(reader.site.into());
        let last_uses = &self.lives.last_uses;
        last_uses.get(key).or_else(|| {
            last_uses.reserve()?;
            let fill = |new: &mut LastUse, _: &mut [u8]| {
                (new.stack_id, new.reader_id, new.address) =
                    (stack_id, reader.stack_id, sites::address(reader.site));
            };
            let new = with_process(|process| process.tables.log.append(0, fill))??;
            last_uses.insert(key, new);
            Some(new)
        })
    }
}
