//! A byte for each 8 of the address space, which instrumented code tests before it reads.
//!
//! Zero lets the read go on. A negative byte calls the barrier, and its other seven bits say how far
//! off the block's trailer is: exactly if it is near, and otherwise as a power of two to skip. So a
//! block is found from any address in it, with no second table.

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

#[inline(always)]
pub fn poison(block: *mut u8, size: usize) {
    let (mut at, mut left) = (block.expose_provenance() / GRANULE, size.div_ceil(GRANULE));
    while left > NEAR {
        let power = (left - 1).ilog2();
        fill(
            at,
            left - (1 << power),
            POISONED | (NEAR as u32 + power) as u8,
        );
        (at, left) = (at + left - (1 << power), 1 << power);
    }
    for step in 0..left {
        byte(at + step).store(POISONED | (left - step) as u8, Relaxed);
    }
}

#[inline(always)]
pub fn clear(block: *mut u8, size: usize) {
    let (first, count) = (block.addr() / GRANULE, size.div_ceil(GRANULE));
    match count {
        ..=8 => (first..first + count).for_each(|at| byte(at).store(0, Relaxed)),
        _ => fill(first, count, 0),
    }
}

pub fn clear_one(address: *const u8) {
    byte(address.addr() / GRANULE).store(0, Relaxed);
}

/// `None` if another thread is clearing the block.
#[inline(always)]
pub fn end_of_block(address: *const u8) -> Option<*mut u8> {
    let mut at = address.addr() / GRANULE;
    loop {
        match usize::from(byte(at).load(Relaxed) & !POISONED) {
            0 => return None,
            near @ ..=NEAR => {
                return Some(core::ptr::with_exposed_provenance_mut(
                    (at + near) * GRANULE,
                ));
            }
            far => at += 1 << (far - NEAR),
        }
    }
}
