//! An array that grows without moving, so that any thread may use it while another extends it.

use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::{Acquire, Release};

use crate::sys::memory;

/// The length of the first chunk. Each later one is twice as long as the one before.
const FIRST_CHUNK: usize = 512;

pub struct Array<T: 'static> {
    /// By the logarithm of their length.
    chunks: [AtomicPtr<T>; u32::BITS as usize + 1],
}

/// The chunk that holds an item, and the item's position in it.
#[inline(always)]
fn locate(index: u32) -> (usize, usize) {
    let shifted = index as usize + FIRST_CHUNK;
    let chunk = shifted.ilog2() as usize;
    (chunk, shifted ^ 1 << chunk)
}

impl<T: Sync> Array<T> {
    /// # Safety
    /// Zeros must be a `T`.
    pub unsafe fn new() -> Self {
        Self {
            chunks: core::array::from_fn(|_| AtomicPtr::default()),
        }
    }

    /// `None` if the array has not grown so far.
    #[inline(always)]
    pub fn get(&self, index: u32) -> Option<&'static T> {
        let (chunk, position) = locate(index);
        let start = core::ptr::NonNull::new(self.chunks[chunk].load(Acquire))?;
        // SAFETY: the chunk is longer than the position, started as zeros and is never unmapped.
        Some(unsafe { start.add(position).as_ref() })
    }

    /// For one thread at a time. `None` if memory has run out.
    pub fn get_or_grow(&self, index: u32) -> Option<&'static T> {
        self.get(index).or_else(|| {
            let (chunk, _) = locate(index);
            let start = memory::map_private(size_of::<T>() << chunk)?;
            self.chunks[chunk].store(start.cast().as_ptr(), Release);
            self.get(index)
        })
    }
}
