//! Memory that does not come from the program's allocator. Mappings are zeroed and never unmapped.

use core::ptr::{NonNull, null_mut};
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub use super::os::memory::replace;
use super::{KeptErrno, libc, limits};

/// A multiple of every page size.
pub const GRANULE: usize = 64 * 1024;

/// A divisor of every page size.
#[cfg(not(ccprof_ldv))]
pub const SMALLEST_PAGE: usize = 4096;

/// Whether these sixteen bytes can be read.
#[cold]
pub fn is_readable(bytes: *const [u64; 2]) -> bool {
    const NO_RESOURCE: i32 = 0xfff;
    let _errno = KeptErrno::keep();
    // SAFETY: the kernel copies the bytes or says that it cannot, and then finds no limit to set.
    unsafe { libc::setrlimit(NO_RESOURCE, bytes) == 0 || super::errno() != libc::EFAULT }
}

/// Whether `malloc` is known to be in the shared library that is glibc. It takes the loader's lock.
#[cfg(not(ccprof_ldv))]
pub fn is_malloc_glibcs() -> bool {
    #[cfg(all(target_env = "gnu", not(target_feature = "crt-static")))]
    {
        let functions = [libc::malloc as *const (), libc::on_exit as *const ()];
        let mut has_both = false;
        super::process::for_each_code(&mut |code| {
            has_both |= (functions.iter()).all(|&it| code.addresses.contains(&(it as u64)));
        });
        has_both
    }
    #[cfg(not(all(target_env = "gnu", not(target_feature = "crt-static"))))]
    false
}

pub fn map_private(len: usize) -> Option<NonNull<u8>> {
    map(len, libc::MAP_PRIVATE_ANONYMOUS, -1, 0)
}

pub(super) fn map(len: usize, flags: i32, file: i32, offset: u64) -> Option<NonNull<u8>> {
    #[cfg(target_os = "linux")]
    return super::locking::map(len, |len| map_unlisted(len, flags, file, offset));
    #[cfg(target_os = "macos")]
    map_unlisted(len, flags, file, offset)
}

/// The program's `mlockall` takes it for its own.
pub(super) fn map_unlisted(len: usize, flags: i32, file: i32, offset: u64) -> Option<NonNull<u8>> {
    // SAFETY: the kernel chooses the address, so no memory in use is replaced.
    let at = unsafe {
        libc::mmap(
            null_mut(),
            len,
            libc::PROT_READ_WRITE,
            flags,
            file,
            offset as i64,
        )
    };
    NonNull::new(at).filter(|at| at.addr().get() != usize::MAX)
}

/// Turns a mapping into private memory that starts with the same `used` bytes. It takes no more
/// addresses meanwhile, since those may be what has run out.
///
/// # Safety
/// It must be a whole mapping of `len` bytes, a multiple of [`GRANULE`], and the process must have
/// no other thread and take no signal.
pub unsafe fn make_private(start: NonNull<u8>, used: usize, len: usize) -> Option<()> {
    static mut ASIDE: [u8; GRANULE] = [0; GRANULE];
    let aside = (&raw mut ASIDE).cast::<u8>();
    let flags = libc::MAP_PRIVATE_ANONYMOUS | libc::MAP_FIXED;
    let [soft, hard] = limits(libc::RLIMIT_AS);
    // SAFETY: each piece is within the mapping, and nothing else runs that could use it or `ASIDE`.
    unsafe {
        // A process that is over its limit could not even replace a mapping.
        libc::setrlimit(libc::RLIMIT_AS, &[hard, hard]);
        let is_done = (0..len).step_by(GRANULE).all(|offset| {
            let piece = start.add(offset).as_ptr();
            let kept = used.saturating_sub(offset).min(GRANULE);
            aside.copy_from_nonoverlapping(piece, kept);
            let is_new = libc::mmap(piece, GRANULE, libc::PROT_READ_WRITE, flags, -1, 0) == piece;
            if is_new {
                piece.copy_from_nonoverlapping(aside, kept);
            }
            is_new
        });
        libc::setrlimit(libc::RLIMIT_AS, &[soft, hard]);
        is_done.then_some(())
    }
}

/// Moves a value to memory of its own, for good.
pub fn keep<T>(value: T) -> Option<&'static T> {
    // SAFETY: the mapping is new, aligned, large enough and never unmapped.
    map_private(size_of::<T>()).map(|place| unsafe { settle(value, place) })
}

/// The same, with a reserve for 64 values at least when no memory is to be had.
pub fn keep_in_want<T>(value: T) -> Option<&'static T> {
    #[repr(align(64))]
    struct Line {
        _bytes: [u8; 64],
    }
    const LINES: usize = 2048;
    static mut RESERVE: [Line; LINES] = [const { Line { _bytes: [0; 64] } }; LINES];
    static TAKEN: AtomicUsize = AtomicUsize::new(0);

    const {
        assert!(
            align_of::<T>() <= align_of::<Line>()
                && 64 * size_of::<T>() <= LINES * size_of::<Line>()
        )
    };
    let place = map_private(size_of::<T>()).or_else(|| {
        let lines = size_of::<T>().div_ceil(size_of::<Line>());
        let first = TAKEN.fetch_add(lines, Relaxed);
        let start = (&raw mut RESERVE).cast::<Line>().wrapping_add(first);
        NonNull::new(start.cast()).filter(|_| first + lines <= LINES)
    });
    // SAFETY: as in `keep`, or these lines of the reserve are given out this once.
    place.map(|place| unsafe { settle(value, place) })
}

/// # Safety
/// `place` must have room and alignment for the value, and be its own for ever.
unsafe fn settle<T>(value: T, place: NonNull<u8>) -> &'static T {
    // SAFETY: the caller's promise.
    unsafe {
        place.cast().write(value);
        place.cast().as_ref()
    }
}

/// A slice whose memory is only taken as it is written.
#[cfg(ccprof_ldv)]
pub struct Reserved<T: 'static>(&'static [T]);

#[cfg(ccprof_ldv)]
impl<T> Reserved<T> {
    /// # Safety
    /// No item may be read as zeros, unless those are a `T`.
    pub unsafe fn new(len: usize) -> Option<Self> {
        let start = map(
            len * size_of::<T>(),
            libc::MAP_PRIVATE_ANONYMOUS | libc::MAP_NORESERVE,
            -1,
            0,
        )?;
        // SAFETY: the caller's promise, and the mapping is new, aligned and never unmapped.
        Some(Self(unsafe {
            core::slice::from_raw_parts(start.cast().as_ptr(), len)
        }))
    }
}

#[cfg(ccprof_ldv)]
impl<T> core::ops::Deref for Reserved<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        self.0
    }
}

/// Reserves addresses, unless another recorder in the process has. They stay out of core dumps.
#[cfg(ccprof_ldv)]
pub fn reserve_at(start: usize, len: usize) -> bool {
    let (_errno, start) = (
        KeptErrno::keep(),
        core::ptr::with_exposed_provenance_mut(start),
    );
    let flags = libc::MAP_PRIVATE_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_FIXED_NOREPLACE;
    // SAFETY: the flags replace no mapping, and the advice changes no content.
    unsafe {
        if libc::mmap(start, len, libc::PROT_READ_WRITE, flags, -1, 0) != start
            && super::errno() != libc::EEXIST
        {
            return false;
        }
        super::locking::note(start, len);
        libc::madvise(start, len, libc::MADV_NOHUGEPAGE);
        // This fails unless all of the range is mapped.
        libc::madvise(start, len, libc::MADV_DONTDUMP) == 0
    }
}

/// Moves a value to the C heap, which the profile does not count. Not for signal handlers.
pub fn stow<T>(value: T) -> Result<NonNull<u8>, T> {
    let Some(block) = NonNull::new(libc::malloc(size_of::<T>())) else {
        return Err(value);
    };
    // SAFETY: the block is new and large enough.
    unsafe { block.cast::<T>().write_unaligned(value) };
    Ok(block.cast())
}

/// Takes back a value from [`stow`].
///
/// # Safety
/// `block` must come from `stow::<T>`, and is not to be used again.
pub unsafe fn unstow<T>(block: NonNull<u8>) -> T {
    // SAFETY: the caller's promise.
    unsafe {
        let value = block.cast::<T>().read_unaligned();
        libc::free(block.as_ptr().cast());
        value
    }
}
