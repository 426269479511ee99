//! The only reader of a recording's bytes. It checks their framing; what the records refer to is
//! checked as they become a profile.

use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use ccprof_recorder::format::{ALIGN, EXTENSION, Header, MAGIC, Plain, Record, Tag, VERSION};

/// What one process recorded, up to the moment at which the file was read.
pub struct Recording {
    pub header: Header,
    bytes: Vec<u8>,
    records: Vec<(Tag, Range<usize>)>,
}

/// The recordings in a folder, in a fixed order.
pub fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs_err::read_dir(folder)? {
        files.extend(Some(entry?.path()).filter(|path| is_recording(path)));
    }
    files.sort();
    Ok(files)
}

pub fn is_recording(path: &Path) -> bool {
    path.extension() == Some(EXTENSION.as_ref())
}

/// The process that writes a recording, from the file's name.
pub fn process_id(path: &Path) -> Option<u32> {
    path.file_stem()?.to_str()?.split_once('-')?.0.parse().ok()
}

impl Recording {
    pub fn read(path: &Path) -> Result<Self> {
        let mut file = fs_err::File::open(path)?;
        let mut bytes = Vec::new();
        file.by_ref()
            .take(size_of::<Header>() as u64)
            .read_to_end(&mut bytes)?;
        let header = Header::read(&bytes)
            .filter(|header| header.magic == MAGIC)
            .context("it does not start as a recording does")?;
        ensure!(
            header.version == VERSION,
            "it has format version {}, and this cargo-ccprof reads version {VERSION}; build the program again",
            header.version
        );
        let used = header.used.get();
        file.take(used.saturating_sub(bytes.len() as u64))
            .read_to_end(&mut bytes)?;
        ensure!(
            bytes.len() as u64 == used,
            "it is cut short, at {} of {used} bytes",
            bytes.len()
        );

        let (mut records, mut start) = (Vec::new(), size_of::<Header>());
        while let Some(tag) = Tag::read(&bytes[start..]) {
            let end = start + tag.len as usize;
            ensure!(
                end > start && end <= bytes.len() && end.is_multiple_of(ALIGN),
                "the record at byte {start} is damaged"
            );
            records.push((tag, start..end));
            start = end;
        }
        Ok(Self {
            header,
            bytes,
            records,
        })
    }

    /// Every record of one kind, oldest first, with its tail.
    pub fn records<R: Record>(&self) -> impl Iterator<Item = Result<(R, Tail<'_>)>> {
        self.records
            .iter()
            .filter(|(tag, _)| tag.kind == R::KIND)
            .map(|(tag, range)| {
                let bytes = &self.bytes[range.clone()];
                match R::read(bytes) {
                    Some(record) if tag.version == R::VERSION => {
                        Ok((record, Tail(&bytes[size_of::<R>()..])))
                    }
                    Some(_) => bail!(
                        "it was recorded by another version of ccprof; build the program again"
                    ),
                    None => bail!("the record at byte {} is too short", range.start),
                }
            })
    }
}

/// What follows a record's fixed part.
pub struct Tail<'a>(&'a [u8]);

impl<'a> Tail<'a> {
    pub fn bytes(&self, len: u64) -> Result<&'a [u8]> {
        self.0
            .get(..len as usize)
            .context("a text is longer than its record")
    }

    pub fn text(&self, len: u64) -> Result<String> {
        Ok(String::from_utf8_lossy(self.bytes(len)?).into_owned())
    }

    pub fn items<T: Plain>(&self) -> impl Iterator<Item = T> {
        self.0.chunks(size_of::<T>()).filter_map(T::read)
    }
}
