//! The append-only file, mapped in extents that double in size.

mod chunk;
#[cfg(not(loom))]
mod fork;
#[cfg_attr(any(loom, target_os = "macos"), path = "no_rescue.rs")]
mod rescue;

use core::ffi::CStr;
use core::ops::Range;
use core::ptr::NonNull;

pub use self::chunk::Cursor;
use crate::format::{
    ALIGN, Chunk, EXTENSION, Flag, Header, MAGIC, Node, RELEASE, Record, Tag, VERSION,
};
use crate::sys::clock::Clock;
use crate::sys::thread::ThreadId;
use crate::sys::{Path, file, memory};

const LARGEST_EXTENT: usize = 32 << 20;
/// With the size above, a recording stops growing at about 4 GiB.
const MAX_EXTENTS: usize = 138;
/// Kept back for the ledgers of the threads that come when the file cannot grow: 64 at least.
const RESERVE: usize = 16 << 10;

#[derive(Clone, Copy)]
pub struct Extent {
    start: NonNull<u8>,
    len: usize,
}

pub struct Log {
    /// Empty if the log is in private memory.
    path: Path,
    extents: [Extent; MAX_EXTENTS],
    extent_count: usize,
    /// The length of all extents.
    mapped: usize,
    /// The header has a copy, but after a fork that is the parent's.
    used: usize,
    /// Whether a record may take from the [`RESERVE`].
    pub(super) is_essential: bool,
}

// SAFETY: the extents are mappings that belong to no thread.
unsafe impl Send for Log {}

impl Log {
    /// Starts a recording in `folder`. Without one, or if it cannot be written, the log is kept in
    /// memory: the hot path and `measure` then work as usual.
    pub fn create(folder: Option<&CStr>, max_stacks: u32) -> Option<Self> {
        let mut path = Path::new();
        let in_file = folder
            .and_then(|folder| file::make_folder(folder, &mut path))
            .and_then(|()| begin_file(&mut path));
        if in_file.is_none() {
            path.truncate(0);
        }
        let start = in_file.or_else(|| memory::map_private(memory::GRANULE))?;
        // SAFETY: the mapping is new, aligned and larger than a header, and zeros are a header.
        let header = unsafe { start.cast::<Header>().as_mut() };
        (header.version, header.max_stacks) = (VERSION, max_stacks);
        header.started_ns = Clock::CALENDAR.now_ns();
        header.tick_ns = Clock::ticks(ThreadId::current()).period_ns().max(1_000_000);
        for (to, from) in header.release.iter_mut().zip(RELEASE.bytes()) {
            *to = from;
        }
        Some(Self {
            path,
            extents: [Extent {
                start,
                len: memory::GRANULE,
            }; MAX_EXTENTS],
            extent_count: 1,
            mapped: memory::GRANULE,
            used: size_of::<Header>(),
            is_essential: false,
        })
    }

    pub fn header(&self) -> &'static Header {
        // SAFETY: `create` put it at the start of the first extent, which is never unmapped.
        unsafe { self.extents[0].start.cast().as_ref() }
    }

    pub fn file(&self) -> Option<&Path> {
        (!self.path.is_empty() && !rescue::has_failed()).then_some(&self.path)
    }

    /// Appends a record with a tail of `items`. Both start as zeros, and `fill` completes them.
    pub fn append<R: Record>(
        &mut self,
        items: usize,
        fill: impl FnOnce(&mut R, &mut [R::Item]),
    ) -> Option<&'static R> {
        let len = len_of::<R>(items);
        let left = self.mapped - self.used;
        if len + RESERVE > left && self.grow(len + RESERVE).is_none() {
            (self.is_essential && len <= left).then_some(())?;
        }
        // SAFETY: `len` aligned, zeroed bytes there are mapped and not yet shared.
        let record = unsafe { write_record(self.next_record(), items, fill) };
        if [Chunk::KIND, Node::KIND].contains(&R::KIND) {
            rescue::note_counters(self.next_record(), len);
        }
        self.publish(len);
        Some(record)
    }

    /// Appends a record whose tail is `parts`, joined. `fill` is told their length.
    pub fn append_text<R: Record<Item = u8>>(
        &mut self,
        parts: &[&[u8]],
        fill: impl FnOnce(&mut R, u64),
    ) -> Option<&'static R> {
        let len = parts.iter().map(|part| part.len()).sum();
        self.append(len, |record, tail| {
            tail.iter_mut()
                .zip(parts.iter().copied().flatten())
                .for_each(|(to, from)| *to = *from);
            fill(record, len as u64);
        })
    }

    fn next_record(&self) -> NonNull<u8> {
        let last = self.extents[self.extent_count - 1];
        // SAFETY: the unused bytes are all at the end of the last extent.
        unsafe { last.start.add(last.len - (self.mapped - self.used)) }
    }

    fn publish(&mut self, len: usize) {
        self.used += len;
        self.header().used.publish(self.used as u64);
    }

    fn grow(&mut self, needed: usize) -> Option<()> {
        if self.header().has(Flag::NoSpace) {
            return None;
        }
        let len = self
            .mapped
            .min(LARGEST_EXTENT)
            .max(needed.next_multiple_of(memory::GRANULE));
        let Some(start) = (self.extent_count < MAX_EXTENTS)
            .then(|| self.map_next(len))
            .flatten()
        else {
            self.header().raise(Flag::NoSpace);
            return None;
        };
        let rest = self.mapped - self.used;
        if rest > 0 {
            // SAFETY: at least `ALIGN` unused bytes are left there.
            unsafe {
                self.next_record()
                    .cast()
                    .write(Tag::new(Tag::PADDING, 0, rest))
            };
            self.publish(rest);
        }
        self.extents[self.extent_count] = Extent { start, len };
        self.extent_count += 1;
        self.mapped += len;
        Some(())
    }

    fn map_next(&self, len: usize) -> Option<NonNull<u8>> {
        let Some(path) = self.file() else {
            return memory::map_private(len);
        };
        let start = file::map_extension(path.as_c_str(), self.mapped, len)?;
        rescue::watch(path, self.extent_count, Extent { start, len }).and(Some(start))
    }

    /// Every record of one kind. Those of the log itself come oldest first, and so do each ledger's.
    pub fn records<R: Record + 'static>(&self) -> impl Iterator<Item = &'static R> {
        // SAFETY: a tag of this kind is the start of an `R`.
        self.tags().filter_map(|tag| unsafe {
            (tag.as_ref().kind() == R::KIND).then(|| tag.cast().as_ref())
        })
    }

    /// Turns the records of these kinds into padding.
    pub fn retire(&mut self, kinds: &[u16]) {
        for tag in self.tags() {
            // SAFETY: it is a record's tag.
            let tag = unsafe { tag.as_ref() };
            if kinds.contains(&tag.kind()) {
                tag.retire();
            }
        }
    }

    fn tags(&self) -> impl Iterator<Item = NonNull<Tag>> {
        let outer = self
            .used_extents()
            .enumerate()
            .flat_map(|(index, (extent, used))| {
                let first = if index == 0 { size_of::<Header>() } else { 0 };
                // SAFETY: finished records lie end to end up to `used`.
                unsafe { tags_in(extent.start, first..used) }
            });
        // SAFETY: the same holds in a chunk.
        outer.flat_map(|tag| unsafe {
            let inner = match tag.as_ref().kind() {
                Chunk::KIND => tag.cast::<Chunk>().as_ref().used.acquire() as usize,
                _ => 0,
            };
            let inner = size_of::<Chunk>()..size_of::<Chunk>() + inner;
            core::iter::once(tag).chain(tags_in(tag.cast(), inner))
        })
    }

    /// Each extent, and how much of it is in use.
    fn used_extents(&self) -> impl Iterator<Item = (Extent, usize)> {
        self.extents[..self.extent_count]
            .iter()
            .scan(self.used, |left, &extent| {
                let used = extent.len.min(*left);
                *left -= used;
                Some((extent, used))
            })
    }

    /// Until now, readers take the file for an empty one.
    pub fn publish_all(&mut self) {
        self.publish(0);
        self.header().magic.publish(u64::from_ne_bytes(MAGIC));
    }
}

/// The length of a record with a tail of `items`.
fn len_of<R: Record>(items: usize) -> usize {
    (size_of::<R>() + items * size_of::<R::Item>()).next_multiple_of(ALIGN)
}

/// # Safety
/// `start` must be aligned and followed by enough zeros, which are the record's for ever.
unsafe fn write_record<R: Record>(
    start: NonNull<u8>,
    items: usize,
    fill: impl FnOnce(&mut R, &mut [R::Item]),
) -> &'static R {
    // Lets `tail` reach past the fixed part.
    start.expose_provenance();
    // SAFETY: the caller's promise. Zeros are a valid record and valid items, and every record starts
    // with its tag.
    unsafe {
        (start.cast()).write(Tag::new(R::KIND, R::VERSION, len_of::<R>(items)));
        let tail = NonNull::slice_from_raw_parts(start.add(size_of::<R>()).cast(), items).as_mut();
        fill(start.cast().as_mut(), tail);
        start.cast().as_ref()
    }
}

/// # Safety
/// Finished records must lie end to end at these offsets from `start`.
unsafe fn tags_in(
    start: NonNull<u8>,
    mut offsets: Range<usize>,
) -> impl Iterator<Item = NonNull<Tag>> {
    // SAFETY: the caller's promise.
    core::iter::from_fn(move || unsafe {
        let tag = (!offsets.is_empty()).then(|| start.add(offsets.start).cast::<Tag>())?;
        // The length is zero in a log that has been made blank.
        offsets.start += (tag.as_ref().len as usize).max(ALIGN);
        Some(tag)
    })
}

/// Creates a recording in `folder`, to which it adds the name, and maps the start. Without room for
/// that, the empty file tells of the process.
fn begin_file(folder: &mut Path) -> Option<NonNull<u8>> {
    file::create_in(folder, EXTENSION)?;
    let len = memory::GRANULE;
    let start = file::map_extension(folder.as_c_str(), 0, len)?;
    rescue::watch(folder, 0, Extent { start, len }).and(Some(start))
}

/// The items after a record, with any that only fill its last cache line.
#[inline(always)]
pub fn tail<R: Record>(record: &'static R) -> &'static [R::Item] {
    let start = core::ptr::with_exposed_provenance::<R>(core::ptr::from_ref(record).addr());
    // SAFETY: a `'static` record with a tail was made by `Log::append`, whose tag covers both.
    unsafe {
        let len = (*start.cast::<Tag>()).len as usize;
        // The length is zero in a log that has been made blank.
        let len = len.saturating_sub(size_of::<R>());
        core::slice::from_raw_parts(start.add(1).cast(), len / size_of::<R::Item>())
    }
}
