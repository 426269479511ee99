//! The file is a body, header included, and then the CRC-32 of each of the body's pages. No byte
//! is handed out before its page has been checked.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::header::{self, Header};
use super::{REMEDY, unreadable};

const PAGE: usize = 4096;
const CHECKSUM: usize = size_of::<u32>();

pub struct Pages {
    place: Place,
    body_length: usize,
}

enum Place {
    /// Already checked.
    Memory(Vec<u8>),
    Disk(Disk),
}

struct Disk {
    file: File,
    path: PathBuf,
    /// By number. Stacks share their ancestors' rows and names.
    checked: RefCell<HashMap<usize, Vec<u8>>>,
}

/// Fills in the header, for which `body` has room, and appends the checksums.
pub fn seal(mut body: Vec<u8>) -> Vec<u8> {
    let pages = body.len().div_ceil(PAGE);
    let header = Header {
        version: header::VERSION,
        length: (body.len() - header::SIZE + pages * CHECKSUM) as u64,
        check: pages as u32,
    };
    body[..header::SIZE].copy_from_slice(&header.to_bytes());
    let checksums = Vec::from_iter(body.chunks(PAGE).flat_map(checksum));
    body.extend(checksums);
    body
}

fn checksum(page: &[u8]) -> [u8; CHECKSUM] {
    crc32fast::hash(page).to_le_bytes()
}

fn check(pages: &[u8], checksums: &[u8]) -> Result<()> {
    ensure!(
        pages
            .chunks(PAGE)
            .map(checksum)
            .eq(checksums.as_chunks().0.iter().copied()),
        "the file is damaged: a checksum does not match its content; {REMEDY}"
    );
    Ok(())
}

/// The header's length has been checked against the file's.
fn body_length(header: &Header) -> Result<usize> {
    let pages = header.check as usize;
    let length = (usize::try_from(header.length)? + header::SIZE).saturating_sub(pages * CHECKSUM);
    ensure!(
        length.div_ceil(PAGE) == pages,
        "the file is damaged: its header gives a wrong number of pages; {REMEDY}"
    );
    Ok(length)
}

impl Pages {
    pub fn in_memory(header: &Header, bytes: Vec<u8>) -> Result<Self> {
        let body_length = body_length(header)?;
        let (body, checksums) = bytes.split_at(body_length);
        check(body, checksums)?;
        Ok(Self {
            place: Place::Memory(bytes),
            body_length,
        })
    }

    pub fn on_disk(header: &Header, file: File, path: &Path) -> Result<Self> {
        Ok(Self {
            place: Place::Disk(Disk {
                file,
                path: path.to_owned(),
                checked: RefCell::default(),
            }),
            body_length: body_length(header)?,
        })
    }

    pub fn body_length(&self) -> usize {
        self.body_length
    }

    pub fn read(&self, range: Range<usize>) -> Result<Cow<'_, [u8]>> {
        ensure!(
            range.start <= range.end && range.end <= self.body_length,
            "an offset leads outside the file"
        );
        match &self.place {
            Place::Memory(bytes) => Ok(Cow::Borrowed(&bytes[range])),
            Place::Disk(disk) => {
                let bytes = self.read_from(disk, range);
                bytes
                    .map(Cow::Owned)
                    .with_context(|| unreadable(&disk.path))
            }
        }
    }

    fn read_from(&self, disk: &Disk, range: Range<usize>) -> Result<Vec<u8>> {
        let numbers = range.start / PAGE..range.end.div_ceil(PAGE);
        // A long stretch is wanted only once.
        if numbers.len() > 2 {
            let mut bytes = self.read_pages(&disk.file, numbers)?;
            bytes.drain(..range.start % PAGE);
            bytes.truncate(range.len());
            return Ok(bytes);
        }
        let (mut checked, mut bytes) = (disk.checked.borrow_mut(), Vec::with_capacity(range.len()));
        for number in numbers {
            let page = match checked.entry(number) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(place) => {
                    place.insert(self.read_pages(&disk.file, number..number + 1)?)
                }
            };
            let start = number * PAGE;
            bytes.extend_from_slice(
                &page[range.start.saturating_sub(start)..(range.end - start).min(PAGE)],
            );
        }
        Ok(bytes)
    }

    fn read_pages(&self, file: &File, numbers: Range<usize>) -> Result<Vec<u8>> {
        let (start, end) = (numbers.start * PAGE, numbers.end * PAGE);
        let mut pages = vec![0; end.min(self.body_length) - start];
        let mut checksums = vec![0; numbers.len() * CHECKSUM];
        file.read_exact_at(&mut pages, start as u64)?;
        file.read_exact_at(
            &mut checksums,
            (self.body_length + numbers.start * CHECKSUM) as u64,
        )?;
        check(&pages, &checksums)?;
        Ok(pages)
    }
}
