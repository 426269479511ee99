//! Lag, use, drag and void.
//!
//! A block is counted as void until it is read, and as drag from the era after each read. A read
//! corrects the past, so no walk over the live blocks is ever needed:
//!
//! | event | from when | change |
//! |---|---|---|
//! | allocation | now | to void |
//! | first read | its allocation; now | void to lag; lag to use |
//! | later read | the era after the last | drag to use |
//! | census, if it was read in the era | the next era | use to drag |
//! | free | now | from whichever it is in |

mod eras;
mod tally;

use core::ptr::NonNull;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use self::eras::Read;
pub use self::eras::{Eras, Pause, Section, Share};
use self::tally::{Reader, Subject};
pub use super::shadow::GRANULE;
use super::trailer::Trailer;
use super::{Following, shadow, sites};
use crate::format::State::{self, Drag, Lag, Use, Void};
use crate::format::{Holding, reads};
use crate::lifecycle::detach;
use crate::lifecycle::local::{current, local};
use crate::sys::memory::{stow, unstow};

/// The part of a trailer that `--ldv` adds.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Life {
    size: usize,
    /// The era from which it has had this size and stack.
    since: u32,
    /// The era of its last read; zero if it has had none.
    read_in: u32,
    reader: Reader,
    /// If it was read in the era that is open, its [`Read`]. Otherwise, if it has been resized
    /// since `read_in`, its last [`Earlier`] form.
    link: *mut u8,
}

/// A size that a block had while it was void or drag, which a read may yet correct.
struct Earlier {
    holding: &'static Holding,
    size: usize,
    eras: core::ops::Range<u32>,
    before: *mut u8,
}

impl Life {
    pub const NONE: Self = Self {
        size: 0,
        since: 0,
        read_in: 0,
        reader: Reader::NONE,
        link: core::ptr::null_mut(),
    };

    /// Its state in the era that is open, and the era from which it has been so.
    #[inline(always)]
    fn state(&self, now: u32) -> (State, u32) {
        match self.read_in {
            0 => (Void, self.since),
            era if era == now => (Use, now),
            era => (Drag, self.since.max(era + 1)),
        }
    }

    #[inline(always)]
    fn open_read(&self, now: u32) -> Option<&Read> {
        // SAFETY: in the era of a read the link is null or its entry, which lasts until the census.
        (self.read_in == now).then(|| unsafe { self.link.cast::<Read>().as_ref() })?
    }

    #[inline(always)]
    fn last_form(&self) -> *mut u8 {
        if self.since > self.read_in {
            self.link
        } else {
            core::ptr::null_mut()
        }
    }

    /// Gives up its earlier forms, the latest first. Call it once.
    #[inline(always)]
    fn take_forms(&self) -> impl Iterator<Item = Earlier> {
        // SAFETY: each link is null or was stowed, and the list has one owner.
        let take =
            |link: *mut u8| NonNull::new(link).map(|link| unsafe { unstow::<Earlier>(link) });
        core::iter::successors(take(self.last_form()), move |form| take(form.before))
    }
}

/// Gives one of [`reads`].
pub fn prepare(following: Following) -> u32 {
    shadow::map();
    match (sites::load(), following) {
        (_, Following::Nothing | Following::Blocks) => reads::DECLARED,
        (None, _) => reads::WITH_DROPS,
        (Some(footer), _) if footer.has_foreign_code != 0 => reads::OF_RUST,
        (Some(_), _) => reads::ALL,
    }
}

/// Lets a block's memory be read without notice.
#[inline(always)]
pub fn forget(block: *mut u8, size: usize) {
    shadow::clear(block, size);
}

impl Section {
    #[inline(always)]
    pub fn begin(&self, holding: &'static Holding, block: *mut u8, size: usize) -> Life {
        self.share.shift(
            Subject {
                holding,
                size,
                reader: Reader::NONE,
            },
            None,
            Some(Void),
            self.now,
        );
        shadow::poison(block, size);
        Life {
            size,
            since: self.now,
            ..Life::NONE
        }
    }

    #[inline(always)]
    pub fn end(&self, holding: &'static Holding, life: &Life, block: *mut u8, size: usize) {
        let (state, _) = life.state(self.now);
        self.share.shift(
            Subject {
                holding,
                size,
                reader: life.reader,
            },
            Some(state),
            None,
            self.now,
        );
        life.take_forms().for_each(drop);
        match life.open_read(self.now) {
            Some(read) => self.cancel(read),
            None => forget(block, size),
        }
    }

    /// Keeps a census from poisoning the address that a block is about to leave.
    pub fn detach(&self, life: &Life) {
        if let Some(read) = life.open_read(self.now) {
            read.block.set(core::ptr::null_mut());
        }
    }

    /// Each form is a holding of this thread's and a size.
    pub fn resize(
        &self,
        old: (&'static Holding, usize),
        new: (&'static Holding, usize),
        life: &Life,
        block: *mut u8,
    ) -> Life {
        let [old, new] = [old, new].map(|(holding, size)| Subject {
            holding,
            size,
            reader: life.reader,
        });
        let (state, from) = life.state(self.now);
        self.share.shift(old, Some(state), None, self.now);
        self.share.shift(new, None, Some(state), self.now);
        let link = if state == Use {
            life.open_read(self.now).inspect(|read| self.cancel(read));
            self.note_read(new, block)
        } else {
            shadow::poison(block, new.size);
            let before = life.last_form();
            let form = Earlier {
                holding: old.holding,
                size: old.size,
                eras: from..self.now,
                before,
            };
            (from < self.now)
                .then(|| stow(form).ok())
                .flatten()
                .map_or(before, NonNull::as_ptr)
        };
        Life {
            size: new.size,
            since: self.now,
            link,
            ..*life
        }
    }

    /// Counts the first read in this era of the block that ends at `place`.
    ///
    /// # Safety
    /// `place` must hold the trailer of a live block.
    #[inline(always)]
    unsafe fn read(&self, place: *mut Trailer, maker: &'static Holding, life: Life, site: u32) {
        // SAFETY: the caller's promise. Another thread may be reading the block too, and the one
        // that changes `read_in` has the rest of the trailer to itself.
        let is_first = life.read_in != self.now
            && unsafe {
                AtomicU32::from_ptr(&raw mut (*place).life.read_in).swap(self.now, Relaxed)
                    != self.now
            };
        if !is_first {
            return;
        }
        let (share, size) = (self.share, life.size);
        let subject = Subject {
            holding: share.counterpart(maker),
            size,
            reader: life.reader,
        };
        let (was, from) = life.state(self.now);
        let truly = if was == Void && from < self.now {
            Lag
        } else {
            Use
        };
        share.shift(subject, Some(was), Some(truly), from);
        if truly == Lag {
            share.shift(subject, Some(Lag), Some(Use), self.now);
        }
        for form in life.take_forms() {
            let subject = Subject {
                holding: share.counterpart(form.holding),
                size: form.size,
                ..subject
            };
            let truly = if was == Void { Lag } else { Use };
            share.shift(subject, Some(was), Some(truly), form.eras.start);
            share.shift(subject, Some(truly), Some(was), form.eras.end);
        }

        let block = place
            .cast::<u8>()
            .wrapping_sub(size.next_multiple_of(GRANULE));
        let reader = Reader {
            stack_id: current().stack_id,
            site,
        };
        let link = self.note_read(Subject { reader, ..subject }, block);
        // SAFETY: as above.
        unsafe { ((*place).life.reader, (*place).life.link) = (reader, link) };
        shadow::clear(block, size);
    }
}

/// Handles a read at a poisoned address. If it `is_certain`, it is a use even while a value is dropped.
#[inline(never)]
pub(super) extern "C" fn on_read(address: *const u8, is_certain: bool) {
    let local = local();
    if crate::lifecycle::local::is_in_allocator() || local.busy.load(Relaxed) {
        return;
    }
    let Some(site) = sites::of_caller(is_certain) else {
        return;
    };
    // A new thread reads its closure before it sets its name.
    let was_attached = local.ledger.get().is_some();
    count_read(address, site);
    if !was_attached {
        detach();
    }
}

#[inline(always)]
fn count_read(address: *const u8, site: u32) {
    let Some(share) = super::Share::own() else {
        return shadow::clear_one(address);
    };
    let Some(section) = Section::enter(share) else {
        return;
    };
    let Some(place) = shadow::end_of_block(address) else {
        return;
    };
    let place = place.cast::<Trailer>();
    // SAFETY: the program is reading the block, or has told `used` so, and so it is live. If C has freed
    // it instead, this counts on its old end being mapped still; that fails the check once it is used again.
    unsafe {
        match Trailer::read(place).and_then(|trailer| Some((trailer.holding()?.1, trailer.life))) {
            Some((maker, life)) => section.read(place, maker, life, site),
            None => shadow::clear_one(address),
        }
    }
}

/// Declares a use of the block that holds the `size` bytes at `value`. A value of a few words may
/// be a `Vec`, a `Box` or a pointer, so the blocks that those lead to are used too.
#[inline(never)]
pub fn used(value: *const u8, size: usize) {
    const WORD: usize = size_of::<usize>();
    const LARGEST_HANDLE: usize = 6 * WORD;

    if size == 0 || super::tracker().is_none() {
        return;
    }
    let words = if size <= LARGEST_HANDLE && value.addr().is_multiple_of(WORD) {
        size / WORD
    } else {
        0
    };
    let targets = (0..words).map(|word| {
        let target: *const u8;
        // SAFETY: the word is inside the value. Assembly may read it even if it is padding.
        unsafe { core::arch::asm!("mov {}, [{}]", out(reg) target, in(reg) value.wrapping_add(word * WORD), options(nostack, readonly, preserves_flags)) };
        target
    });
    for address in targets
        .chain([value])
        .filter(|address| shadow::covers(*address) && shadow::is_poisoned(*address))
    {
        on_read(address, true);
    }
}
