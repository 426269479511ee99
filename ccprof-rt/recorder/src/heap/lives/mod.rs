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
//!
//! A read may be counted while another thread frees the block, since `used` follows any word that looks
//! like an address. That may spoil the block's figures, but no memory: the block is never touched, all that
//! is shared is atomic, and a list of earlier forms goes to whoever swaps it out.

mod eras;
mod tally;

use core::ptr::{NonNull, null_mut};
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicPtr, AtomicU32};

use self::eras::Read;
pub use self::eras::{Eras, Pause, Section, Share};
use self::tally::{AtomicReader, Reader, Subject};
use super::blocks::Block;
use super::shadow::{self, GRANULE};
use super::{Following, sites, table};
use crate::format::State::{self, Drag, Lag, Use, Void};
use crate::format::{Holding, Link, reads};
use crate::lifecycle::detach;
use crate::lifecycle::local::{current, local};
use crate::sys::memory::{stow, unstow};

/// The part of a block's entry that `--ldv` adds.
pub struct Life {
    /// The era from which it has had this size and stack.
    since: AtomicU32,
    /// The era of its last read that was seen; zero if it has had none.
    read_in: AtomicU32,
    reader: AtomicReader,
    /// While it is in use, its place in a list of reads, or null.
    read: Link<Read>,
    /// If it has been resized since `read_in`, its last [`Earlier`] form.
    last_form: AtomicPtr<u8>,
}

/// A size that a block had while it was void or drag, which a read may yet correct.
struct Earlier {
    holding: &'static Holding,
    size: usize,
    eras: core::ops::Range<u32>,
    before: *mut u8,
}

impl Life {
    /// Takes its earlier forms, the latest first.
    #[inline(always)]
    fn take_forms(&self) -> impl Iterator<Item = Earlier> {
        // SAFETY: each link is null or was stowed, and a swap gives the list one owner.
        let take =
            |link: *mut u8| NonNull::new(link).map(|link| unsafe { unstow::<Earlier>(link) });
        core::iter::successors(take(self.take_last_form()), move |form| take(form.before))
    }

    #[inline(always)]
    fn take_last_form(&self) -> *mut u8 {
        match self.last_form.load(Relaxed).is_null() {
            true => null_mut(),
            false => self.last_form.swap(null_mut(), Acquire),
        }
    }

    #[inline(always)]
    fn subject(&self, holding: &'static Holding, size: usize) -> Subject {
        let reader = self.reader.get();
        Subject {
            holding,
            size,
            reader,
        }
    }
}

/// Gives one of [`reads`].
pub fn prepare(following: Following) -> u32 {
    shadow::map();
    match (sites::load(), following) {
        (_, Following::Nothing | Following::Blocks) => reads::DECLARED,
        (seen, Following::Reads) => seen,
    }
}

/// Lets a block's memory be read without notice. A null block has none.
#[inline(always)]
pub fn forget(block: *mut u8, size: usize) {
    if !block.is_null() {
        shadow::clear(block, size);
    }
}

impl Section {
    /// The state of a block whose last read was in the era `read_in`, and the era from which it has been so.
    #[inline(always)]
    fn state(&self, life: &Life, read_in: u32) -> (State, u32) {
        let since = life.since.load(Relaxed);
        match read_in {
            0 => (Void, since),
            era if era >= self.poisoned_in => (Use, self.now),
            era => (Drag, since.max(self.share.tracker.eras.next_poisoning(era))),
        }
    }

    #[inline(always)]
    fn open_read(&self, life: &Life) -> Option<&'static Read> {
        let is_in_use = life.read_in.load(Relaxed) >= self.poisoned_in;
        is_in_use.then(|| life.read.follow())?
    }

    #[inline(always)]
    pub fn begin(&self, holding: &'static Holding, life: &Life, block: *mut u8, size: usize) {
        life.since.store(self.now, Relaxed);
        life.read_in.store(0, Relaxed);
        life.reader.set(Reader::NONE);
        (self.share).shift(life.subject(holding, size), None, Some(Void), self.now);
        self.watch(block, size);
    }

    #[inline(always)]
    fn watch(&self, block: *mut u8, size: usize) {
        if !block.addr().is_multiple_of(GRANULE) {
            self.share.total.heap().has_unaligned_blocks.set(1);
        }
        shadow::poison(block, size);
    }

    #[inline(always)]
    pub fn end(&self, holding: &'static Holding, life: &Life, block: *mut u8, size: usize) {
        let (state, _) = self.state(life, life.read_in.load(Relaxed));
        (self.share).shift(life.subject(holding, size), Some(state), None, self.now);
        life.take_forms().for_each(drop);
        match self.open_read(life) {
            Some(read) => self.cancel(read),
            None => forget(block, size),
        }
    }

    /// Keeps a census from poisoning the address that a block is about to leave.
    pub fn detach(&self, life: &Life) {
        self.open_read(life).inspect(|read| read.detach());
    }

    /// Each form is a holding of this thread's and a size.
    pub fn resize(
        &self,
        old: (&'static Holding, usize),
        new: (&'static Holding, usize),
        life: &Life,
        block: *mut u8,
    ) {
        let [old, new] = [old, new].map(|(holding, size)| life.subject(holding, size));
        let (state, from) = self.state(life, life.read_in.load(Relaxed));
        self.share.shift(old, Some(state), None, self.now);
        self.share.shift(new, None, Some(state), self.now);
        life.since.store(self.now, Relaxed);
        if state == Use {
            self.open_read(life).inspect(|read| self.cancel(read));
            return self.note_read(new, block, &life.read);
        }
        self.watch(block, new.size);
        if from < self.now {
            let before = life.take_last_form();
            let form = Earlier {
                holding: old.holding,
                size: old.size,
                eras: from..self.now,
                before,
            };
            (life.last_form).store(stow(form).map_or(before, NonNull::as_ptr), Release);
        }
    }

    /// Counts the first read of a block since it was poisoned.
    #[inline(always)]
    fn read(&self, block: &Block, maker: &'static Holding, site: u32) {
        let (share, life) = (self.share, block.life);
        let read_in = life.read_in.load(Relaxed);
        // Another thread may be reading the block too, and the one that changes `read_in` counts it.
        if read_in >= self.poisoned_in || life.read_in.swap(self.now, Relaxed) != read_in {
            return;
        }
        let subject = life.subject(share.counterpart(maker), block.size);
        let (was, from) = self.state(life, read_in);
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

        let reader = Reader {
            stack_id: current().stack_id,
            site,
        };
        life.reader.set(reader);
        self.note_read(Subject { reader, ..subject }, block.start, &life.read);
        shadow::clear(block.start, block.size);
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
    let Some(aligned) = shadow::start_of_block(address) else {
        return;
    };
    let starts = match share.total.heap().has_unaligned_blocks.get() {
        0 => 1,
        _ => GRANULE,
    };
    for before in 0..starts {
        let Some(found) = table::find(aligned.wrapping_sub(before)) else {
            return;
        };
        let is_watched = |block: &Block| {
            shadow::granules(block.start, block.size).contains(&(address.addr() / GRANULE))
        };
        if let Some(block) = found.filter(is_watched)
            && let Some(maker) = block.stamp.holding()
        {
            // The rest of its last granule may be the start of another block.
            if address.addr() - block.start.addr() < block.size {
                section.read(&block, maker, site);
            }
            return;
        }
    }
    // It was poisoned for a block of a parent process's, or for one that C has freed.
    shadow::clear_one(address);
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
