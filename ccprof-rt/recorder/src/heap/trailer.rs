//! Keeps a block's stamp after its end. This is the quickest way and takes the least memory, but the
//! allocator is asked for more than the program did, so it is only for the system's.
//!
//! Programs also hand that allocator blocks that have no trailer: those from C's `malloc`, and from before
//! the recorder started. The word that follows such a block is read, but only where that cannot fault.
//! The chance that it passes for a key is 1 in 2³¹, and even then no address is taken from it.

use core::alloc::Layout;
use core::arch::asm;
use core::ptr::null_mut;
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::blocks::{self, Block, Stamps};
use super::lives::Life;
use super::stamp::Stamp;
use super::{Share, TRACKER};
use crate::lifecycle::local::local;
use crate::record::address;
use crate::sys::memory::{self, SMALLEST_PAGE};

pub struct Trailers;

#[repr(C, packed)]
struct Trailer {
    /// The stamp's origin in the low half, and a check in the high half.
    key: u64,
    born: u32,
    serial: u16,
    growths: u16,
}

static IS_MALLOC_GLIBCS: AtomicBool = AtomicBool::new(false);

pub fn prepare() {
    IS_MALLOC_GLIBCS.store(memory::is_malloc_glibcs(), Relaxed);
}

impl Stamps for Trailers {
    #[inline(always)]
    unsafe fn alloc(layout: Layout, real: impl FnOnce(Layout) -> *mut u8) -> *mut u8 {
        let block = padded(layout.size(), layout.align()).map_or(null_mut(), real);
        if !block.is_null() {
            let stamp = blocks::born(Share::own(), &Life, block, layout.size());
            // SAFETY: the block is new, and padded.
            unsafe { write(stamp, block.add(layout.size())) };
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
        // SAFETY: the caller's promise.
        let Some((taken, before)) = (unsafe { take(block, layout) }) else {
            return real(layout, new_size);
        };
        taken.prepare_to_move();
        let moved =
            padded(new_size, layout.align()).map_or(null_mut(), |it| real(before, it.size()));
        let now = taken.finish_moving(moved, new_size);
        // SAFETY: the block is padded, whether it was resized or the allocator refused.
        unsafe { write(now.stamp, now.start.add(now.size)) };
        moved
    }

    #[inline(always)]
    unsafe fn before_dealloc(block: *mut u8, layout: Layout) -> Layout {
        // SAFETY: the caller's promise.
        let Some((taken, padded)) = (unsafe { take(block, layout) }) else {
            return layout;
        };
        taken.free(local().share.get());
        padded
    }
}

/// `None` if that is too large to ask for.
#[inline(always)]
fn padded(size: usize, align: usize) -> Option<Layout> {
    Layout::from_size_align(size + size_of::<Trailer>(), align).ok()
}

/// The check is never zero. It differs between places, and between two recorders in one process, as
/// a program and its plug-in have.
#[inline(always)]
fn check(origin: u32, end: *mut u8) -> u32 {
    let mixed = (end.addr() as u64 ^ u64::from(origin)).wrapping_add(address(&TRACKER));
    (mixed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32 | 1
}

/// # Safety
/// `end` must be where the program's part of a live, padded block ends.
#[inline(always)]
unsafe fn write(stamp: Stamp, end: *mut u8) {
    let trailer = Trailer {
        key: u64::from(check(stamp.origin, end)) << 32 | u64::from(stamp.origin),
        born: stamp.born,
        serial: stamp.serial,
        growths: stamp.growths.into(),
    };
    // SAFETY: the caller's promise.
    unsafe { end.cast::<Trailer>().write(trailer) };
}

/// Erases a block's trailer, and gives the layout that the allocator knows. `None` if it has none.
///
/// # Safety
/// As for `dealloc`.
#[inline(always)]
unsafe fn take(start: *mut u8, layout: Layout) -> Option<(Block, Layout)> {
    let size = layout.size();
    let end = start.wrapping_add(size);
    let leaves_the_page =
        (end.addr() + size_of::<Trailer>() - 1) % SMALLEST_PAGE < size_of::<Trailer>();
    if leaves_the_page && !is_followed_by_memory(end, size) {
        return None;
    }
    // SAFETY: the word is in the page of the block's last byte, or has been found readable.
    let key = unsafe { load_word(end) };
    let origin = key as u32;
    if (key >> 32) as u32 != check(origin, end) {
        return None;
    }
    // SAFETY: `write` put the key at this very place. So this is the block's trailer, or else that of
    // one which C freed, in bytes that nobody has used since. No padded block is near the largest size.
    unsafe {
        let trailer = end.cast::<Trailer>().read();
        // A later block must not be taken for this one. The optimiser would drop a plain store before a free.
        #[repr(C, packed)]
        struct Key(u64);
        end.cast::<Key>().write_volatile(Key(0));
        let block = Block {
            stamp: Stamp {
                origin,
                born: trailer.born,
                serial: trailer.serial,
                growths: trailer.growths as u8,
            },
            life: &Life,
            start,
            size,
        };
        let padded = Layout::from_size_align_unchecked(size + size_of::<Trailer>(), layout.align());
        Some((block, padded))
    }
}

/// Whether a trailer's bytes can be read at `end`.
#[cold]
#[inline(never)]
fn is_followed_by_memory(end: *mut u8, size: usize) -> bool {
    // glibc keeps a header after each block in its heap, and gives any other a page at the least.
    let is_before_header = size < SMALLEST_PAGE / 2 && IS_MALLOC_GLIBCS.load(Relaxed);
    is_before_header || memory::is_readable(end.cast())
}

/// Rust's own loads may not leave a block, but assembly may.
///
/// # Safety
/// The eight bytes must be mapped.
#[inline(always)]
unsafe fn load_word(at: *const u8) -> u64 {
    let word;
    // SAFETY: the caller's promise.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("mov {}, [{}]", lateout(reg) word, in(reg) at, options(nostack, readonly, preserves_flags));
        #[cfg(target_arch = "aarch64")]
        asm!("ldr {}, [{}]", lateout(reg) word, in(reg) at, options(nostack, readonly, preserves_flags));
    }
    word
}
