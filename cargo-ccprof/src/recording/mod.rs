//! The only reader of a recording's bytes. It checks their framing; what the records refer to is
//! checked as they become a profile.

use std::collections::BTreeMap;
use std::io::Read;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use cargo_metadata::semver::Version;
use ccprof_recorder::format::{
    ALIGN, CUT_SHORT_EXTENSION, Chunk, EXTENSION, Flag, Header, MAGIC, Plain, RELEASE, Record, Tag,
    VERSION,
};
use foldhash::HashMap;

use crate::run::os;

/// From the making of a file until it has its header.
const LONGEST_START: Duration = Duration::from_secs(2);

/// What one process recorded, up to the moment at which the file was read.
pub struct Recording {
    pub header: Header,
    /// Whether its process could not go on writing it.
    pub is_cut_short: bool,
    bytes: Vec<u8>,
    /// Where the records of each kind start.
    starts: HashMap<u16, Vec<usize>>,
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

/// Whether a child of the process has yet to make its own recording, or its fork failed.
pub fn has_fork_under_way(path: &Path) -> bool {
    let start = open(path).and_then(|mut file| read_header(&mut file, &mut Vec::new()));
    matches!(start, Ok(Some(header)) if header.forks_under_way.load(Relaxed) > 0)
}

/// For each process that is no mere fork, whether it called `exit`. One that called `exec` has several files.
pub fn exits(paths: &[PathBuf]) -> Vec<bool> {
    let mut exits = BTreeMap::new();
    for path in paths {
        let start = open(path).and_then(|mut file| read_header(&mut file, &mut Vec::new()));
        if let Some(header) = start.ok().flatten().filter(|it| !it.has(Flag::Forked)) {
            *exits.entry(process_id(path)).or_default() |=
                header.has(Flag::Exited) || header.has(Flag::HasStatus);
        }
    }
    exits.into_values().collect()
}

/// Whether a file that has no header yet may still get one.
fn is_starting(path: &Path) -> bool {
    let written = std::fs::metadata(path).and_then(|file| file.modified());
    let is_new = written.is_ok_and(|it| it.elapsed().unwrap_or_default() < LONGEST_START);
    is_new && process_id(path).and_then(os::status).is_some()
}

fn open(path: &Path) -> Result<fs_err::File> {
    // To open a pipe would be to wait for ever.
    ensure!(fs_err::metadata(path)?.is_file(), "it is not a file");
    Ok(fs_err::File::open(path)?)
}

/// `None` if the recording has not begun.
fn read_header(file: &mut fs_err::File, bytes: &mut Vec<u8>) -> Result<Option<Header>> {
    file.take(size_of::<Header>() as u64).read_to_end(bytes)?;
    if bytes.is_empty() || bytes.starts_with(&[0; MAGIC.len()]) {
        return Ok(None);
    }
    let header = Header::read(bytes)
        .filter(Header::has_magic)
        .context("it does not start as a recording does")?;
    ensure!(header.version == VERSION, other_version(&header));
    Ok(Some(header))
}

fn other_version(header: &Header) -> String {
    let release = String::from_utf8_lossy(&header.release);
    match Version::parse(release.trim_end_matches('\0')) {
        Ok(release) if release.to_string() != RELEASE => format!(
            "its program was built by cargo-ccprof {release}, whose recordings {RELEASE} cannot read; \
             run `cargo install cargo-ccprof --version {release}`, or build the program again"
        ),
        _ => "it is damaged, or from an unreleased ccprof; build the program again".to_owned(),
    }
}

impl Recording {
    /// `None` if its process is just starting.
    pub fn read(path: &Path) -> Result<Option<Self>> {
        Self::read_over(path, None)
    }

    /// The same, in the memory of an earlier reading, which saves most of the time.
    pub fn read_over(path: &Path, earlier: Option<Self>) -> Result<Option<Self>> {
        let mut file = open(path)?;
        let (mut bytes, mut starts) = earlier.map(|it| (it.bytes, it.starts)).unwrap_or_default();
        bytes.clear();
        starts.values_mut().for_each(Vec::clear);
        let Some(header) = read_header(&mut file, &mut bytes)? else {
            ensure!(
                is_starting(path),
                "it is empty: its process had no room to record (a full disk or a limit) or was killed as it \
                 started, or the file was truncated"
            );
            return Ok(None);
        };
        let mut recording = Self {
            header,
            is_cut_short: (path.as_os_str().as_encoded_bytes())
                .ends_with(CUT_SHORT_EXTENSION.as_bytes()),
            bytes,
            starts,
        };
        recording.read_up_to(&file, recording.header.used.acquire(), true)?;
        // While the chunks were read, a running program may have added nodes to them for newer stacks.
        let mut latest = [0; size_of::<Header>()];
        file.file().read_exact_at(&mut latest, 0)?;
        let used = Header::read(&latest).map_or(0, |header| header.used.acquire());
        recording.read_up_to(&file, used.max(recording.bytes.len() as u64), false)?;
        Ok(Some(recording))
    }

    /// Reads on from the end of what has been read.
    fn read_up_to(&mut self, file: &fs_err::File, used: u64, with_chunks: bool) -> Result<()> {
        let start = self.bytes.len();
        let rest = used.saturating_sub(start as u64);
        (self.bytes).try_reserve_exact(rest.min(file.metadata()?.len()) as usize)?;
        // Only the standard library's own file reads into memory without zeroing it first.
        file.file().take(rest).read_to_end(&mut self.bytes)?;
        let len = self.bytes.len();
        ensure!(
            len as u64 == used,
            "it is cut short, at {len} of {used} bytes"
        );
        self.index(start..len, with_chunks)
    }

    /// Notes where the records in these bytes start.
    fn index(&mut self, Range { mut start, end }: Range<usize>, with_chunks: bool) -> Result<()> {
        while let Some(tag) = Tag::read(&self.bytes[start..end]) {
            let damaged = || format!("the record at byte {start} is damaged");
            let next = start + tag.len as usize;
            ensure!(
                next > start && next <= end && next.is_multiple_of(ALIGN),
                damaged()
            );
            self.starts.entry(tag.kind()).or_default().push(start);
            if with_chunks && tag.kind() == Chunk::KIND {
                let first = start + size_of::<Chunk>();
                let used = Chunk::read(&self.bytes[start..next]).map(|it| it.used.get() as usize);
                let used = used
                    .filter(|&used| used <= next - first)
                    .with_context(damaged)?;
                self.index(first..first + used, false)?;
            }
            start = next;
        }
        Ok(())
    }

    /// Every record of one kind, in the file's order, with its tail.
    pub fn records<R: Record>(&self) -> impl Iterator<Item = Result<(R, Tail<'_>)>> {
        self.starts_of::<R>().iter().map(|&start| {
            let tag = Tag::read(&self.bytes[start..]).expect("it was read before");
            let bytes = &self.bytes[start..][..tag.len as usize];
            match R::read(bytes) {
                Some(record) if tag.version == R::VERSION => {
                    Ok((record, Tail(&bytes[size_of::<R>()..])))
                }
                Some(_) => bail!(other_version(&self.header)),
                None => bail!("the record at byte {start} is too short"),
            }
        })
    }

    pub fn count<R: Record>(&self) -> usize {
        self.starts_of::<R>().len()
    }

    fn starts_of<R: Record>(&self) -> &[usize] {
        self.starts.get(&R::KIND).map_or(&[], Vec::as_slice)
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
