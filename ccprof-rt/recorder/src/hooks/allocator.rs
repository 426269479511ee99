//! Counts the allocations that the program's own allocator serves.

use core::alloc::{GlobalAlloc, Layout};
use core::marker::PhantomData;

use crate::format::Node;
use crate::heap::{self, Stamps, Table};
use crate::lifecycle::local::{current, set_in_allocator};
use crate::lifecycle::{attach, count_lost};
use crate::record::DETACHED;

/// The global allocator of a profiled program: it forwards to the one that the program chose.
/// `S` is how `--heap` and `--ldv` remember its blocks.
pub struct Counted<A, S = Table>(*const A, PhantomData<S>);

impl<A, S> Counted<A, S> {
    /// Wraps an allocator.
    ///
    /// # Safety
    /// `allocator` must point to a static that could be the global allocator.
    pub const unsafe fn new(allocator: *const A) -> Self {
        Self(allocator, PhantomData)
    }

    #[inline(always)]
    fn forward<R>(&self, call: impl FnOnce(&A) -> R) -> R {
        set_in_allocator::<true>();
        // SAFETY: the promise made to `new`.
        let result = call(unsafe { &*self.0 });
        set_in_allocator::<false>();
        result
    }
}

// SAFETY: every thread shares a global allocator in any case.
unsafe impl<A, S> Sync for Counted<A, S> {}

impl<A: GlobalAlloc, S: Stamps> Counted<A, S> {
    /// # Safety
    /// `allocate` must be `alloc` or `alloc_zeroed`.
    #[inline(always)]
    unsafe fn new_block(
        &self,
        layout: Layout,
        allocate: impl Fn(&A, Layout) -> *mut u8,
    ) -> *mut u8 {
        let real = |asked| charge(self.forward(|inner| allocate(inner, asked)), layout.size());
        match heap::has_started() {
            // SAFETY: the caller's promise.
            true => unsafe { S::alloc(layout, real) },
            false => real(layout),
        }
    }
}

// SAFETY: each call goes to the inner allocator, and its result comes back unchanged. If `S` changes
// a block's layout, it does so for all of that block's life.
unsafe impl<A: GlobalAlloc, S: Stamps> GlobalAlloc for Counted<A, S> {
    #[inline(always)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        unsafe { self.new_block(layout, |inner, layout| inner.alloc(layout)) }
    }

    #[inline(always)]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        unsafe { self.new_block(layout, |inner, layout| inner.alloc_zeroed(layout)) }
    }

    #[inline(always)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: the caller's promise, which covers the new size with the old alignment.
        unsafe {
            let real = |known, size| self.forward(|inner| inner.realloc(block, known, size));
            let moved = match heap::has_started() {
                true => S::realloc(block, layout, new_size, real),
                false => real(layout, new_size),
            };
            charge(moved, new_size)
        }
    }

    #[inline(always)]
    unsafe fn dealloc(&self, block: *mut u8, mut layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe {
            if heap::has_started() {
                layout = S::before_dealloc(block, layout);
            }
            self.forward(|inner| inner.dealloc(block, layout));
        }
    }
}

/// [`Counted`], for `std::alloc::System`, which this crate cannot name, with a shorter way for small blocks.
///
/// Marking the thread as inside the allocator, and waiting to see the call succeed, cost more than
/// counting does, because the call is then no longer a jump. The tool knows glibc's allocator by
/// its addresses, and a small request fails only when memory has run out altogether. It is not for `--heap`.
pub struct CountedSystem<A>(pub A);

/// A larger block may mean a system call, whose code is outside the allocator's addresses.
const SMALL: usize = if cfg!(all(target_env = "gnu", not(target_feature = "crt-static"))) {
    1024
} else {
    0
};

// SAFETY: each call goes to the inner allocator unchanged, and so does its result.
unsafe impl<A: GlobalAlloc + Default> GlobalAlloc for CountedSystem<A> {
    #[inline(always)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let node = current();
        // SAFETY: the caller's promise.
        unsafe {
            let (size, align) = (layout.size(), layout.align());
            // The system's allocator asks the last two itself, and its code then has no taken branch.
            if is_rare(size >= SMALL)
                || is_rare(core::ptr::eq(node, &DETACHED))
                || is_rare(align > 16)
                || is_rare(align > size)
            {
                return Self::alloc_with_care(size, align);
            }
            node.add_allocation(layout.size());
            A::default().alloc(layout)
        }
    }

    #[inline(always)]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        unsafe { Counted::<A>::new(&A::default()).alloc_zeroed(layout) }
    }

    #[inline(always)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: the caller's promise.
        unsafe { Counted::<A>::new(&A::default()).realloc(block, layout, new_size) }
    }

    #[inline(always)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe {
            if is_rare(layout.size() >= SMALL) {
                return Self::dealloc_with_care(block, layout.size(), layout.align());
            }
            A::default().dealloc(block, layout);
        }
    }
}

/// The long ways, which take their arguments as the allocator's entry points do and cannot unwind,
/// so that those need no stack frame.
impl<A: GlobalAlloc + Default> CountedSystem<A> {
    #[inline(never)]
    unsafe extern "C" fn alloc_with_care(size: usize, align: usize) -> *mut u8 {
        // SAFETY: the callers' promise to `alloc`.
        unsafe {
            Counted::<A>::new(&A::default()).alloc(Layout::from_size_align_unchecked(size, align))
        }
    }

    #[inline(never)]
    unsafe extern "C" fn dealloc_with_care(block: *mut u8, size: usize, align: usize) {
        // SAFETY: the callers' promise to `dealloc`.
        unsafe {
            Counted::<A>::new(&A::default())
                .dealloc(block, Layout::from_size_align_unchecked(size, align))
        }
    }
}

#[inline(always)]
fn is_rare(condition: bool) -> bool {
    if condition {
        crate::hint::cold_path();
    }
    condition
}

#[inline(always)]
fn charge(block: *mut u8, size: usize) -> *mut u8 {
    let node = current();
    if is_rare(block.is_null()) || is_rare(core::ptr::eq(node, &DETACHED)) {
        return charge_unusual(block, size);
    }
    node.add_allocation(size);
    block
}

#[cold]
#[inline(never)]
extern "C" fn charge_unusual(block: *mut u8, size: usize) -> *mut u8 {
    if !block.is_null() {
        match attach().and(current().stack()) {
            Some(_) => current().add_allocation(size),
            None => count_lost(),
        }
    }
    block
}

impl Node {
    #[inline(always)]
    fn add_allocation(&self, size: usize) {
        const WORD: usize = size_of::<usize>();
        self.allocs.add(1);
        self.bytes.add(size as u64);
        // A size is at most `isize::MAX`, so this is `div_ceil` without its extra steps.
        self.words.add((size.wrapping_add(WORD - 1) / WORD) as u64);
    }
}
