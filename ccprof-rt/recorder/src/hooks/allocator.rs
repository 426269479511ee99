//! Counts the allocations that the program's own allocator serves.

use core::alloc::{GlobalAlloc, Layout};

use crate::format::{Flag, Node};
use crate::lifecycle::local::{current, set_in_allocator};
use crate::lifecycle::{attach, count_lost, header};
use crate::record::DETACHED;

/// The global allocator of a profiled program: it forwards to the one that the program chose.
pub struct Counted<A>(*const A);

impl<A> Counted<A> {
    /// Wraps an allocator.
    ///
    /// # Safety
    /// `allocator` must point to a static that could be the global allocator.
    pub const unsafe fn new(allocator: *const A) -> Self {
        Self(allocator)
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
unsafe impl<A> Sync for Counted<A> {}

// SAFETY: each call goes to the inner allocator unchanged, and so does its result.
unsafe impl<A: GlobalAlloc> GlobalAlloc for Counted<A> {
    #[inline(always)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        charge(
            self.forward(|inner| unsafe { inner.alloc(layout) }),
            layout.size(),
        )
    }

    #[inline(always)]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        charge(
            self.forward(|inner| unsafe { inner.alloc_zeroed(layout) }),
            layout.size(),
        )
    }

    #[inline(always)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: the caller's promise.
        charge(
            self.forward(|inner| unsafe { inner.realloc(block, layout, new_size) }),
            new_size,
        )
    }

    #[inline(always)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        self.forward(|inner| unsafe { inner.dealloc(block, layout) });
    }
}

#[inline(always)]
fn charge(block: *mut u8, size: usize) -> *mut u8 {
    let node = current();
    if block.is_null() || core::ptr::eq(node, &DETACHED) {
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

/// Runs before `main` in a program whose global allocator is a [`Counted`].
pub extern "C" fn note_counted_allocator() {
    if let Some(header) = header() {
        header.raise(Flag::AllocatorCounted);
    }
}

/// Makes a static the global allocator, behind a [`Counted`]. The static stays as it is, since the
/// program may use it by name.
#[macro_export]
macro_rules! count_allocator {
    ($(#[$attribute:meta])* $visibility:vis static mut $name:ident: $type:ty = $value:expr;) => {
        $(#[$attribute])* $visibility static mut $name: $type = $value;
        $crate::count_allocator!($name: $type);
    };
    ($(#[$attribute:meta])* $visibility:vis static $name:ident: $type:ty = $value:expr;) => {
        $(#[$attribute])* $visibility static $name: $type = $value;
        $crate::count_allocator!($name: $type);
    };
    ($name:ident: $type:ty) => {
        const _: () = {
            #[$crate::builtin_global_allocator]
            // SAFETY: the program made this static its global allocator.
            static __CCPROF_ALLOCATOR: $crate::Counted<$type> = unsafe { $crate::Counted::new(&raw const $name) };

            #[used]
            #[unsafe(link_section = ".init_array.00102")]
            static __CCPROF_NOTE: extern "C" fn() = $crate::note_counted_allocator;
        };
    };
}
