//! What is kept after each block. A header would cost a whole unit of alignment, and the program
//! would not get its allocator's own pointer.

use core::alloc::Layout;

use super::lives::{GRANULE, Life};
use super::{Share, Tracker, tracker};
use crate::format::{Heap, Holding};
use crate::record::address;
use crate::sys::memory;

const ADDRESS_BITS: u32 = 48;
/// Half of the size from which glibc gives a block a mapping of its own.
const MAY_BE_MAPPED_ALONE: usize = 64 << 10;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Trailer {
    /// From the top: the times that the block grew, its generation, and the address of its holding.
    packed: u64,
    /// In units of [`Trailer::AGE_UNIT_US`], wrapping.
    born: u32,
    /// The number of the allocation in its thread, wrapping.
    pub serial: u16,
    /// Tells a trailer from whatever follows a block that was not made here.
    check: u16,
    pub life: Life,
}

const _: () = assert!(size_of::<Trailer>() == 16 + size_of::<Life>());

/// What the program's allocator is asked for. `None` if that is too large to ask.
#[inline(always)]
pub fn padded(layout: Layout) -> Option<Layout> {
    let size = layout.size().next_multiple_of(GRANULE) + size_of::<Trailer>();
    Layout::from_size_align(size, layout.align().max(GRANULE)).ok()
}

/// The same for a block that has been made, and so was not too large.
#[inline(always)]
pub fn padded_before(layout: Layout) -> Layout {
    // SAFETY: no block comes within a trailer of the largest size.
    unsafe { padded(layout).unwrap_unchecked() }
}

impl Trailer {
    /// About a millisecond, which lets 32 bits span seven weeks.
    const AGE_UNIT_US: u64 = 1024;

    /// For a block that is not followed.
    pub const EMPTY: Self = Self {
        packed: 0,
        born: 0,
        serial: 0,
        check: 0,
        life: Life::NONE,
    };

    #[inline(always)]
    pub(super) fn new(share: &Share, holding: &'static Holding, life: Life) -> Self {
        Self {
            packed: address(holding) | u64::from(share.generation) << ADDRESS_BITS,
            born: Self::now(share.total.heap()),
            serial: share.serial.get(),
            check: 0,
            life,
        }
    }

    /// The trailer of the same block after it was resized under `holding`.
    pub(super) fn resized(self, holding: &'static Holding, has_grown: bool, life: Life) -> Self {
        let growths = self.growths().saturating_add(has_grown.into());
        let packed = address(holding)
            | u64::from(self.generation()) << ADDRESS_BITS
            | u64::from(growths) << 56;
        Self {
            packed,
            life,
            ..self
        }
    }

    #[inline(always)]
    fn now(heap: &Heap) -> u32 {
        (heap.now_us.get() / Self::AGE_UNIT_US) as u32
    }

    #[inline(always)]
    pub(super) fn age_us(&self, heap: &Heap) -> u64 {
        u64::from(Self::now(heap).wrapping_sub(self.born)) * Self::AGE_UNIT_US
    }

    pub fn growths(&self) -> u8 {
        (self.packed >> 56) as u8
    }

    #[inline(always)]
    fn generation(&self) -> u8 {
        (self.packed >> ADDRESS_BITS) as u8
    }

    /// Its holding and its generation.
    #[inline(always)]
    pub fn origin(&self) -> u64 {
        self.packed << u8::BITS
    }

    /// `None` unless this process follows the block.
    #[inline(always)]
    pub(super) fn holding(&self) -> Option<(&'static Tracker, &'static Holding)> {
        let tracker = tracker().filter(|tracker| tracker.generation == self.generation())?;
        let holding = core::ptr::with_exposed_provenance::<Holding>(
            (self.packed & ((1 << ADDRESS_BITS) - 1)) as usize,
        );
        // SAFETY: the trailer passed its check, so this is null or came from a `'static` reference.
        Some((tracker, unsafe { holding.as_ref() }?))
    }

    /// Never zero. It differs between two recorders in one process, as a program and its plug-in have.
    #[inline(always)]
    fn check_at(&self, place: *const Self) -> u16 {
        let mixed = (place.addr() as u64 ^ self.packed).wrapping_add(address(&super::TRACKER));
        (mixed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 48) as u16 | 1
    }

    #[inline(always)]
    pub fn place(block: *mut u8, size: usize) -> *mut Self {
        block.wrapping_add(size.next_multiple_of(GRANULE)).cast()
    }

    /// # Safety
    /// `place` must be at the end of a live, [`padded`] block.
    #[inline(always)]
    pub unsafe fn write(self, place: *mut Self) {
        let check = self.check_at(place);
        // SAFETY: the caller's promise.
        unsafe { place.write_unaligned(Self { check, ..self }) };
    }

    /// `None` for a block from before the start, or from C.
    ///
    /// # Safety
    /// `place` must be at the end of a live block, and [`Trailer::is_mapped`].
    #[inline(always)]
    pub unsafe fn read(place: *const Self) -> Option<Self> {
        // SAFETY: the caller's promise; any bytes are a trailer.
        let found = unsafe { place.read_unaligned() };
        let is_aligned = found.packed.is_multiple_of(align_of::<Holding>() as u64);
        (is_aligned && found.check == found.check_at(place)).then_some(found)
    }

    /// A large block that is not padded may end where its mapping does. A small one has more of
    /// `malloc`'s heap after it.
    #[inline(always)]
    pub fn is_mapped(place: *const Self, size: usize) -> bool {
        size < MAY_BE_MAPPED_ALONE || Self::ends_in_a_mapping(place)
    }

    #[cold]
    #[inline(never)]
    fn ends_in_a_mapping(place: *const Self) -> bool {
        let end = place.wrapping_add(1);
        let page_before = |place: *const Self| (place.addr() - 1) / memory::SMALLEST_PAGE;
        page_before(place) == page_before(end)
            || memory::is_readable(end.cast::<[u64; 2]>().wrapping_sub(1))
    }

    /// Keeps a later block at the same address from being taken for this one.
    ///
    /// # Safety
    /// As for [`Trailer::write`].
    #[inline(always)]
    pub unsafe fn erase(place: *mut Self) {
        // SAFETY: the caller's promise. It is volatile because the block is about to be freed.
        unsafe {
            (&raw mut (*place).check)
                .cast::<[u8; 2]>()
                .write_volatile([0; 2])
        };
    }
}
