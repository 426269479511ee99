//! Finds one stack or one function through the hash tables.

use anyhow::{Result, ensure};

use super::layout::{self, Row, Section, StackRow, Store};
use super::record::Reader;
use crate::profile::*;

/// A stack's costs, with threads summed.
#[derive(Debug, PartialEq)]
pub struct StoredStack {
    pub stack: StackId,
    pub individual: Costs,
    pub inherited: Costs,
    /// If so, `inherited` is a lower bound.
    pub is_inside_cycle: bool,
}

impl Store {
    pub fn frame_named(&self, name: &str) -> Result<Option<FrameId>> {
        for frame in self.frames_with_id(ContentId::of_frame(name))? {
            if self.frame_name(frame)? == name {
                return Ok(Some(frame));
            }
        }
        Ok(None)
    }

    /// `names` are root first.
    pub fn stack_named(&self, names: &[&str]) -> Result<Option<StackId>> {
        for stack in self.stacks_with_id(ContentId::of_stack(names))? {
            if self.path(stack)? == names {
                return Ok(Some(stack));
            }
        }
        Ok(None)
    }

    /// More than one only if two hashes collide.
    pub fn frames_with_id(&self, id: ContentId) -> Result<Vec<FrameId>> {
        let rows = self.rows_with_id(id, Section::FrameSlots, Section::Frames)?;
        Ok(rows.into_iter().map(FrameId).collect())
    }

    pub fn stacks_with_id(&self, id: ContentId) -> Result<Vec<StackId>> {
        let rows = self.rows_with_id(id, Section::StackSlots, Section::CallStacks)?;
        Ok(rows.into_iter().map(StackId).collect())
    }

    fn rows_with_id(&self, id: ContentId, slots: Section, rows: Section) -> Result<Vec<u32>> {
        const SLOT: usize = size_of::<u32>();

        let mut found = Vec::new();
        for slot in layout::probes(id, self.length(slots) / SLOT) {
            let bytes = self.read(slots, slot * SLOT..(slot + 1) * SLOT)?;
            let Some(row) = u32::from_le_bytes(bytes[..].try_into()?).checked_sub(1) else {
                break;
            };
            if self.row::<Row>(rows, row as usize)?[0] == id.0 {
                found.push(row);
            }
        }
        Ok(found)
    }

    /// The names of a stack's frames, root first.
    pub fn path(&self, stack: StackId) -> Result<Vec<String>> {
        let (mut names, mut next) = (Vec::new(), Some(stack));
        while let Some(stack) = next {
            let row: StackRow = self.row(Section::CallStacks, stack.index())?;
            ensure!(
                row.stack.parent < Some(stack),
                "stack {} does not follow a parent",
                stack.0
            );
            names.push(self.frame_name(row.stack.frame)?);
            next = row.stack.parent;
        }
        names.reverse();
        Ok(names)
    }

    /// The frames and the stacks, without any costs.
    pub fn bare_tree(&self) -> Result<Profile> {
        let rows: Vec<StackRow> =
            self.rows(Section::CallStacks, 0..self.row_count(Section::CallStacks))?;
        let tree = Profile {
            frames: self.frames()?,
            stacks: rows.iter().map(|row| row.stack).collect(),
            ..Profile::default()
        };
        tree.validate()?;
        Ok(tree)
    }

    pub fn costs_of_stack(&self, stack: StackId) -> Result<StoredStack> {
        let start = self
            .row::<StackRow>(Section::CallStacks, stack.index())?
            .record;
        let head = start
            ..start
                .saturating_add(Reader::LONGEST_LENGTH)
                .min(self.length(Section::Records));
        let size = Reader(&self.read(Section::Records, head)?).next_size()?;
        let bytes = self.read(Section::Records, start..start.saturating_add(size))?;
        let found = next_costs(&mut Reader(&bytes), &mut Profile::default())?;
        ensure!(
            found.stack == stack,
            "stack {} has another's record",
            stack.0
        );
        Ok(found)
    }

    /// Of every stack that ends in the frame.
    pub fn costs_of_frame(&self, frame: FrameId) -> Result<Vec<StoredStack>> {
        let [_, records] = self.frame_ranges(frame)?;
        let bytes = self.read(Section::Records, records)?;
        let (mut reader, mut rows, mut stacks) = (Reader(&bytes), Profile::default(), Vec::new());
        while !reader.0.is_empty() {
            stacks.push(next_costs(&mut reader, &mut rows)?);
        }
        Ok(stacks)
    }
}

/// `rows` is scratch space.
fn next_costs(reader: &mut Reader, rows: &mut Profile) -> Result<StoredStack> {
    let mut record = reader.next_record()?;
    let stack = record.read_rows(rows)?;
    let mut individual: Costs = rows.records.drain(..).map(|record| record.costs).sum();
    individual.held = rows
        .heap
        .stacks
        .pop()
        .map(|row| row.held)
        .unwrap_or_default();
    let (inherited, is_inside_cycle) = record.read_inherited()?;
    Ok(StoredStack {
        stack,
        individual,
        inherited: inherited.unwrap_or(individual),
        is_inside_cycle,
    })
}
