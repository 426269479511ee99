//! Gives a forked child a log of its own, at the same addresses: guards and futures point into it.

use core::ops::Range;
use core::sync::atomic::Ordering::Relaxed;

use super::{Extent, Log, rescue};
use crate::format::{EXTENSION, MAGIC};
use crate::sys::{file, memory, process};

impl Log {
    /// The copy is no recording until [`Log::publish_all`], since its counts are the parent's. A child
    /// that cannot have a file goes on in private memory, and tells the parent's recording so.
    ///
    /// # Safety
    /// The process must have no other thread, and take no signal.
    pub unsafe fn leave_parents_file(&mut self) {
        // SAFETY: the caller's promise.
        unsafe { rescue::restart_in_child() };
        let Some(folder_len) = self
            .file()
            .and_then(|it| it.iter().rposition(|&byte| byte == b'/'))
        else {
            return;
        };
        self.path.truncate(folder_len);
        if file::create_in(&mut self.path, EXTENSION).is_some() {
            // SAFETY: the caller's promise.
            if unsafe { self.move_to_own_file() }.is_some() {
                return rescue::watch_instead(&self.path);
            }
            file::remove(self.path.as_c_str());
        }
        self.path.truncate(0);
        self.header().lost_forks.fetch_add(1, Relaxed);
        self.header().forks_under_way.fetch_sub(1, Relaxed);
        for (extent, used) in self.used_extents() {
            // SAFETY: the caller's promise, and an extent is a whole mapping.
            if unsafe { memory::make_private(extent.start, used, extent.len) }.is_none() {
                // To go on would be to write over the parent's pointers.
                file::write_to_stderr("ccprof: a forked process has no memory to run in\n");
                process::abort();
            }
        }
    }

    /// The first extent goes last, so that after a failure the header is still the parent's.
    ///
    /// # Safety
    /// As above.
    unsafe fn move_to_own_file(&self) -> Option<()> {
        let mut extents = self.used_extents();
        let (first, used) = extents.next()?;
        let first_copy = self.copy_of(first, 0, MAGIC.len()..used)?;
        let mut offset = first.len;
        for (extent, used) in extents {
            let copy = self.copy_of(extent, offset, 0..used)?;
            // SAFETY: both are whole mappings of this length, and no other thread uses either.
            unsafe { memory::replace(extent.start, copy.start, extent.len) }?;
            offset += extent.len;
        }
        self.header().forks_under_way.fetch_sub(1, Relaxed);
        (!rescue::has_failed()).then_some(())?;
        // SAFETY: as above.
        let replaced = unsafe { memory::replace(first.start, first_copy.start, first.len) };
        if replaced.is_none() {
            self.header().forks_under_way.fetch_add(1, Relaxed);
        }
        replaced
    }

    /// Maps the file at `offset`, and fills these bytes from `extent`.
    fn copy_of(&self, extent: Extent, offset: usize, bytes: Range<usize>) -> Option<Extent> {
        let path = self.path.as_c_str();
        let start = file::map_extension(path, offset, extent.len)?;
        // SAFETY: the callers' ranges are within an extent. The parent may be changing counts and
        // links meanwhile; the child then clears all of those.
        unsafe {
            file::write_at(
                path,
                extent.start.add(bytes.start),
                bytes.len(),
                offset + bytes.start,
            )
        }?;
        Some(Extent { start, ..extent })
    }
}
