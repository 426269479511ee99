//! Keeps the recorder's memory out of the program's `mlockall`. The kernel would count it against the
//! program's limit, and for a privileged program would fill it in, `--ldv`'s 16 TiB too.

use core::ffi::c_int;
use core::ops::Range;
use core::ptr::{NonNull, null_mut};
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicUsize};

use crate::format::Link;
use crate::sys::file::File;
use crate::sys::{KeptErrno, errno, libc, limits};

const MCL_CURRENT: c_int = 1;
const MCL_FUTURE: c_int = 2;
const MCL_ONFAULT: c_int = 4;
const MLOCK_ONFAULT: usize = 1;
const RLIMIT_MEMLOCK: c_int = 8;
const MAP_LOCKED: c_int = 0x2000;
const MREMAP_MAYMOVE: c_int = 1;
const EPERM: c_int = 1;
const ENOMEM: c_int = 12;

/// The numbers of `mlockall` and `mlock2`. The C library's `mlockall` is hidden by the stand-in.
const SYSTEM_CALLS: [i64; 2] = if cfg!(target_arch = "x86_64") {
    [151, 325]
} else {
    [230, 284]
};

unsafe extern "C" {
    safe fn mlock(start: usize, len: usize) -> c_int;
    safe fn munlock(start: usize, len: usize) -> c_int;
    safe fn munlockall() -> c_int;
}

/// A piece of the list of the recorder's mappings.
struct Mappings {
    older: Link<Mappings>,
    count: AtomicUsize,
    /// The start and the end of each.
    ranges: [[AtomicUsize; 2]; 255],
}

// SAFETY: zeros are an empty piece.
static FIRST: Mappings = unsafe { core::mem::zeroed() };
static NEWEST: Link<Mappings> = Link::null();
/// Whether the kernel may be locking each new mapping.
static LOCKS_FUTURE: AtomicBool = AtomicBool::new(false);

pub fn may_lock_new_mappings() -> bool {
    LOCKS_FUTURE.load(Relaxed)
}

fn newest() -> &'static Mappings {
    NEWEST.load(Acquire).unwrap_or(&FIRST)
}

fn own_mappings() -> impl Iterator<Item = &'static [AtomicUsize; 2]> {
    core::iter::successors(Some(newest()), |piece| piece.older.follow())
        .flat_map(|piece| &piece.ranges)
}

fn page_size() -> usize {
    libc::sysconf(libc::SC_PAGESIZE) as usize
}

/// Lists a mapping as the recorder's. One that is missed, for want of memory or in a race of two
/// threads to extend the list, is only locked with the program's.
pub fn note(start: *mut u8, len: usize) {
    let piece = newest();
    if let Some([from, to]) = piece.ranges.get(piece.count.fetch_add(1, Relaxed)) {
        to.store(start.addr() + len.next_multiple_of(page_size()), Relaxed);
        return from.store(start.addr(), Release);
    }
    let _errno = KeptErrno::keep();
    let flags = libc::MAP_PRIVATE_ANONYMOUS;
    if let Some(new) = crate::sys::memory::map_unlisted(size_of::<Mappings>(), flags, -1, 0) {
        // SAFETY: the mapping is new, large enough and never unmapped, and zeros are an empty piece.
        let new: &Mappings = unsafe { new.cast().as_ref() };
        new.older.point_at(newest());
        NEWEST.store(new, Release);
        note(start, len);
    }
}

/// For a mapping that has gone.
pub fn forget(start: *mut u8) {
    for [from, _] in own_mappings().filter(|[from, _]| from.load(Relaxed) == start.addr()) {
        from.store(0, Relaxed);
    }
}

/// Makes a mapping that is not locked, by way of `map`, which takes a length.
pub fn map(len: usize, map: impl Fn(usize) -> Option<NonNull<u8>>) -> Option<NonNull<u8>> {
    let start = if may_lock_new_mappings() {
        // Only one page is locked, and a mapping that is unlocked stays so as it grows.
        let page = map(1)?.as_ptr();
        munlock(page.addr(), 1);
        // SAFETY: the mapping is new, and nothing else knows of it.
        unsafe {
            let grown = libc::mremap(page, 1, len, MREMAP_MAYMOVE);
            if grown.addr() == usize::MAX {
                libc::munmap(page, 1);
                return None;
            }
            NonNull::new(grown)?
        }
    } else {
        map(len)?
    };
    note(start.as_ptr(), len);
    Some(start)
}

/// Visits the parts of `range` that are not the recorder's.
fn without_own(mut range: Range<usize>, visit: &mut dyn FnMut(Range<usize>)) {
    while !range.is_empty() {
        let own = own_mappings().map(|[from, to]| from.load(Acquire)..to.load(Relaxed));
        let overlapping =
            own.filter(|own| own.start != 0 && own.start < range.end && own.end > range.start);
        let next = overlapping
            .min_by_key(|own| own.start)
            .unwrap_or(range.end..range.end);
        if next.start > range.start {
            visit(range.start..next.start);
        }
        range.start = next.end;
    }
}

/// `None` if the mappings cannot be read.
fn for_each_of_the_programs(visit: &mut dyn FnMut(Range<usize>)) -> Option<()> {
    let file = File::open(c"/proc/self/maps", 0)?;
    // Each line starts with two numbers, as in `7f00-7f80 r-xp`.
    let (mut buffer, mut numbers, mut field) = ([0; 1024], [0; 2], 0);
    loop {
        // SAFETY: it writes no more than the buffer's length.
        let len = unsafe { libc::read(file.descriptor, buffer.as_mut_ptr(), buffer.len()) };
        if len == 0 {
            return Some(());
        }
        for &byte in buffer.get(..len as usize)? {
            match (numbers.get_mut(field), char::from(byte).to_digit(16)) {
                (Some(number), Some(digit)) => *number = *number << 4 | digit as usize,
                _ if byte == b'\n' => {
                    without_own(numbers[0]..numbers[1], visit);
                    (numbers, field) = ([0; 2], 0);
                }
                _ => field += 1,
            }
        }
    }
}

/// The error that the kernel would give a process of this size.
fn refusal(bytes: usize) -> Option<c_int> {
    let [limit, _] = limits(RLIMIT_MEMLOCK);
    if bytes as u64 <= limit {
        return None;
    }
    // Only a privileged process may lock more. This mapping cannot be touched, and so takes no memory.
    let (len, flags) = (
        limit as usize + page_size(),
        libc::MAP_PRIVATE_ANONYMOUS | MAP_LOCKED,
    );
    // SAFETY: the kernel chooses the address, and nothing else knows of the mapping.
    unsafe {
        let probe = libc::mmap(null_mut(), len, 0, flags, -1, 0);
        if probe.addr() == usize::MAX {
            return Some(if errno() == EPERM { EPERM } else { ENOMEM });
        }
        libc::munmap(probe, len);
    }
    None
}

fn real_mlockall(flags: c_int) -> c_int {
    // SAFETY: it changes no memory.
    unsafe { libc::syscall(SYSTEM_CALLS[0], i64::from(flags)) as c_int }
}

/// `mlockall`, for all but the recorder's mappings.
pub extern "C" fn mlockall(flags: c_int) -> c_int {
    let has_locked_future = LOCKS_FUTURE.fetch_or(flags & MCL_FUTURE != 0, Relaxed);
    let (kept_errno, mut bytes) = (KeptErrno::keep(), 0);
    if flags & !(MCL_FUTURE | MCL_ONFAULT) != MCL_CURRENT
        || for_each_of_the_programs(&mut |range| bytes += range.len()).is_none()
    {
        drop(kept_errno);
        let fills_the_shadow = cfg!(ccprof_ldv) && flags & MCL_CURRENT != 0;
        return real_mlockall(if fills_the_shadow {
            flags | MCL_ONFAULT
        } else {
            flags
        });
    }
    if let Some(error) = refusal(bytes) {
        drop(kept_errno);
        drop(KeptErrno(error));
        return -1;
    }
    if flags & MCL_FUTURE != 0 {
        real_mlockall(flags & !MCL_CURRENT);
    } else if has_locked_future {
        munlockall();
    }
    // Like `mlockall`, this passes over what cannot be filled in, such as guard pages.
    for_each_of_the_programs(&mut |range| match flags & MCL_ONFAULT {
        0 => _ = mlock(range.start, range.len()),
        // SAFETY: it changes no memory.
        _ => _ = unsafe { libc::syscall(SYSTEM_CALLS[1], range.start, range.len(), MLOCK_ONFAULT) },
    });
    0
}
