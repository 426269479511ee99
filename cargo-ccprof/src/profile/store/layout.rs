//! The sections of version 2, and reading one row of them. After the header comes the offset at
//! which each section ends, as a `u64`.

use std::borrow::Cow;
use std::ops::Range;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::header;
use super::pages::Pages;
use crate::profile::*;

/// In the order of the file.
#[derive(Clone, Copy)]
pub enum Section {
    /// [`About`], as JSON.
    About,
    /// A [`FrameRow`] for each frame.
    Frames,
    /// The hash table over them.
    FrameSlots,
    /// Each [`Frame`], as JSON.
    FrameTexts,
    /// A [`StackRow`] for each stack.
    CallStacks,
    StackSlots,
    /// Each stack's record. Those that end in one frame are together.
    Records,
    /// [`Details`], as JSON.
    Details,
}

pub const SECTIONS: usize = Section::Details as usize + 1;
pub const FIRST_SECTION: usize = header::SIZE + SECTIONS * size_of::<u64>();

/// What every question needs.
#[derive(Serialize, Deserialize)]
pub struct About<'p> {
    pub run: Cow<'p, Run>,
    pub threads: Cow<'p, [String]>,
}

/// What belongs to no one stack. A field added here needs `#[serde(default)]`.
#[derive(Serialize, Deserialize)]
pub struct Details<'p> {
    pub locations: Cow<'p, [Location]>,
    pub latencies: Cow<'p, [Latency]>,
    pub sites: Cow<'p, [Site]>,
    pub last_uses: Cow<'p, [LastUse]>,
    pub timeline: Cow<'p, Timeline>,
    pub other_runs: Cow<'p, [Series]>,
}

/// Both kinds of row are three `u64`s, of which the first is the id.
pub type Row = [u64; 3];

/// Its text and its records end where the next frame's start.
pub struct FrameRow {
    pub id: ContentId,
    pub text: usize,
    pub records: usize,
}

pub struct StackRow {
    pub id: ContentId,
    pub stack: Stack,
    pub record: usize,
}

const NO_PARENT: u32 = u32::MAX;

impl From<FrameRow> for Row {
    fn from(row: FrameRow) -> Row {
        [row.id.0, row.text as u64, row.records as u64]
    }
}

impl From<Row> for FrameRow {
    fn from([id, text, records]: Row) -> Self {
        Self {
            id: ContentId(id),
            text: text as usize,
            records: records as usize,
        }
    }
}

impl From<StackRow> for Row {
    fn from(StackRow { id, stack, record }: StackRow) -> Row {
        let parent = stack.parent.map_or(NO_PARENT, |parent| parent.0);
        [
            id.0,
            u64::from(parent) | u64::from(stack.frame.0) << 32,
            record as u64,
        ]
    }
}

impl From<Row> for StackRow {
    fn from([id, links, record]: Row) -> Self {
        let stack = Stack {
            parent: (links as u32 != NO_PARENT).then_some(StackId(links as u32)),
            frame: FrameId((links >> 32) as u32),
        };
        Self {
            id: ContentId(id),
            stack,
            record: record as usize,
        }
    }
}

/// The slots to try for an id, in a table whose length is a power of two. A slot holds a row's
/// number plus one, or zero.
pub fn probes(id: ContentId, slots: usize) -> impl Iterator<Item = usize> {
    (0..slots).map(move |step| (id.0 as usize).wrapping_add(step) & (slots - 1))
}

/// A profile file, of which only the parts that are asked for are read.
pub struct Store {
    pages: Pages,
    /// Where each section starts, and then where the last one ends.
    bounds: [usize; SECTIONS + 1],
}

fn words<const N: usize>(bytes: &[u8]) -> [u64; N] {
    std::array::from_fn(|index| u64::from_le_bytes(bytes.as_chunks().0[index]))
}

impl Store {
    pub(super) fn new(pages: Pages) -> Result<Self> {
        let ends: [u64; SECTIONS] = words(&pages.read(header::SIZE..FIRST_SECTION)?);
        let mut bounds = [FIRST_SECTION; SECTIONS + 1];
        bounds[1..].copy_from_slice(&ends.map(|end| end as usize));
        ensure!(
            bounds.is_sorted() && bounds[SECTIONS] == pages.body_length(),
            "its sections overlap; repeat the run"
        );
        Ok(Self { pages, bounds })
    }

    pub(super) fn length(&self, section: Section) -> usize {
        self.bounds[section as usize + 1] - self.bounds[section as usize]
    }

    /// `range` counts from the start of the section.
    pub(super) fn read(&self, section: Section, range: Range<usize>) -> Result<Cow<'_, [u8]>> {
        ensure!(
            range.start <= range.end && range.end <= self.length(section),
            "an offset leads outside its section"
        );
        let start = self.bounds[section as usize];
        self.pages.read(start + range.start..start + range.end)
    }

    pub(super) fn json<T: DeserializeOwned>(&self, section: Section) -> Result<T> {
        Ok(serde_json::from_slice(
            &self.read(section, 0..self.length(section))?,
        )?)
    }

    pub(super) fn row_count(&self, section: Section) -> usize {
        self.length(section) / size_of::<Row>()
    }

    pub(super) fn rows<R: From<Row>>(
        &self,
        section: Section,
        rows: Range<usize>,
    ) -> Result<Vec<R>> {
        let bytes = self.read(
            section,
            rows.start * size_of::<Row>()..rows.end * size_of::<Row>(),
        )?;
        Ok(bytes
            .chunks_exact(size_of::<Row>())
            .map(|row| words(row).into())
            .collect())
    }

    pub(super) fn row<R: From<Row>>(&self, section: Section, index: usize) -> Result<R> {
        self.rows(section, index..index + 1)?
            .pop()
            .context("a row is missing")
    }

    /// Where a frame's text and its records are.
    pub(super) fn frame_ranges(&self, frame: FrameId) -> Result<[Range<usize>; 2]> {
        let end = (frame.index() + 2).min(self.row_count(Section::Frames));
        let rows: Vec<FrameRow> = self.rows(Section::Frames, frame.index()..end)?;
        let row = rows.first().context("a frame is missing")?;
        let ends = (
            self.length(Section::FrameTexts),
            self.length(Section::Records),
        );
        let (text_end, records_end) = rows.get(1).map_or(ends, |next| (next.text, next.records));
        Ok([row.text..text_end, row.records..records_end])
    }

    pub fn frame(&self, frame: FrameId) -> Result<Frame> {
        let [text, _] = self.frame_ranges(frame)?;
        Ok(serde_json::from_slice(
            &self.read(Section::FrameTexts, text)?,
        )?)
    }

    /// Quicker than the whole frame, which has its source lines.
    pub fn frame_name(&self, frame: FrameId) -> Result<String> {
        #[derive(serde::Deserialize)]
        struct Named {
            name: String,
        }
        let [text, _] = self.frame_ranges(frame)?;
        let named: Named = serde_json::from_slice(&self.read(Section::FrameTexts, text)?)?;
        Ok(named.name)
    }

    pub fn frames(&self) -> Result<Vec<Frame>> {
        let ids = (0..self.row_count(Section::Frames) as u32).map(FrameId);
        ids.map(|id| self.frame(id)).collect()
    }

    pub fn run(&self) -> Result<Run> {
        Ok(self.json::<About>(Section::About)?.run.into_owned())
    }
}
