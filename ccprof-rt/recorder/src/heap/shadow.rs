//! A byte for each 8 of the address space, which instrumented code tests before it reads.
//!
//! Zero lets the read go on. A negative byte calls the barrier, and its other seven bits say how far
//! back the block starts: exactly if it is near, and otherwise as a power of two to skip. So a
//! block is found from any address in it.
//!
//! A block that is not aligned to 8 leaves its first few bytes to the granule of the block before.

use core::ops::Range;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicU8};

use crate::format::{SHADOW_OFFSET, SHADOW_SCALE};
use crate::sys::{file, memory, process};

pub const GRANULE: usize = 1 << SHADOW_SCALE;
const ADDRESS_BITS: u32 = 47;

const POISONED: u8 = 0x80;
/// The largest distance, in granules, that is given exactly.
const NEAR: usize = 64;

static IS_MAPPED: AtomicBool = AtomicBool::new(false);

/// Instrumented code cannot run without it.
pub fn map() {
    if IS_MAPPED.load(Relaxed) {
        return;
    }
    if !memory::reserve_at(SHADOW_OFFSET, 1 << (ADDRESS_BITS - SHADOW_SCALE)) {
        file::write_to_stderr(
            "ccprof: a program built with --ldv reserves 16 TiB of addresses, and could not; lift `ulimit -v`, or use --heap\n",
        );
        process::abort();
    }
    IS_MAPPED.store(true, Relaxed);
}

/// A C library that is linked statically calls the barrier before the shadow exists.
#[inline(always)]
pub fn covers(address: *const u8) -> bool {
    IS_MAPPED.load(Relaxed) && address.addr() >> ADDRESS_BITS == 0
}

#[inline(always)]
fn byte(granule: usize) -> &'static AtomicU8 {
    // SAFETY: the shadow is mapped before any of this runs, and covers every address in use.
    unsafe { &*core::ptr::with_exposed_provenance(SHADOW_OFFSET + granule) }
}

#[inline(always)]
fn fill(first: usize, count: usize, value: u8) {
    // SAFETY: the granules are those of one block. Another thread may read one meanwhile, and
    // either value will do.
    unsafe { byte(first).as_ptr().write_bytes(value, count) };
}

#[inline(always)]
pub fn is_poisoned(address: *const u8) -> bool {
    byte(address.addr() / GRANULE).load(Relaxed) != 0
}

/// The granules that start inside a block. They are all in the shadow, whatever the arguments.
#[inline(always)]
pub fn granules(block: *const u8, size: usize) -> Range<usize> {
    let granule = |address: usize| address.min(1 << ADDRESS_BITS).div_ceil(GRANULE);
    granule(block.addr())..granule(block.addr().saturating_add(size))
}

#[inline(always)]
pub fn poison(block: *mut u8, size: usize) {
    let granules = granules(block, size);
    let (first, count) = (granules.start, granules.len());
    for step in 0..count.min(NEAR) {
        byte(first + step).store(POISONED | (step + 1) as u8, Relaxed);
    }
    let mut done = NEAR;
    while done < count {
        let far = POISONED | (NEAR as u32 + done.ilog2()) as u8;
        fill(first + done, done.min(count - done), far);
        done *= 2;
    }
}

#[inline(always)]
pub fn clear(block: *mut u8, size: usize) {
    let granules = granules(block, size);
    match granules.len() {
        ..=8 => granules.for_each(|at| byte(at).store(0, Relaxed)),
        count => fill(granules.start, count, 0),
    }
}

pub fn clear_one(address: *const u8) {
    byte(address.addr() / GRANULE).store(0, Relaxed);
}

/// The start of the block's first granule. `None` if another thread is clearing the block.
#[inline(always)]
pub fn start_of_block(address: *const u8) -> Option<*mut u8> {
    let mut at = address.addr() / GRANULE;
    loop {
        match usize::from(byte(at).load(Relaxed) & !POISONED) {
            0 => return None,
            near @ ..=NEAR => {
                let first = at.checked_sub(near - 1)?;
                return Some(core::ptr::without_provenance_mut(first * GRANULE));
            }
            far => at = at.checked_sub(1 << (far - NEAR))?,
        }
    }
}
