//! Lays a profile out as a file.

use std::borrow::Cow;

use serde::Serialize;

use super::layout::{self, About, Details, FIRST_SECTION, FrameRow, Row, SECTIONS, StackRow};
use super::record::{self, Parts};
use super::{header, pages};
use crate::profile::*;

pub fn encode(profile: &Profile) -> Vec<u8> {
    let (frame_ids, stack_ids) = (profile.frame_content_ids(), profile.stack_content_ids());
    let records = Records::new(profile);
    let mut texts = Vec::new();
    let frames = Vec::from_iter(profile.frames.iter().enumerate().map(|(index, frame)| {
        let text = texts.len();
        texts.extend(json(frame));
        FrameRow {
            id: frame_ids[index],
            text,
            records: records.by_frame[index],
        }
    }));
    let stacks = profile
        .stacks
        .iter()
        .enumerate()
        .map(|(index, &stack)| StackRow {
            id: stack_ids[index],
            stack,
            record: records.by_stack[index],
        });
    let about = About {
        run: Cow::Borrowed(&profile.run),
        threads: Cow::Borrowed(&profile.threads),
    };
    let details = Details {
        locations: Cow::Borrowed(&profile.locations),
        latencies: Cow::Borrowed(&profile.latencies),
        sites: Cow::Borrowed(&profile.sites),
        last_uses: Cow::Borrowed(&profile.heap.last_uses),
        timeline: Cow::Borrowed(&profile.heap.timeline),
        other_runs: Cow::Borrowed(&profile.heap.other_runs),
    };
    let sections: [Vec<u8>; SECTIONS] = [
        json(&about),
        rows(frames.into_iter()),
        slots(&frame_ids),
        texts,
        rows(stacks),
        slots(&stack_ids),
        records.bytes,
        json(&details),
    ];

    pages::seal(join(sections.into()))
}

/// Leaves room for the header and the checksums.
pub fn join(sections: Vec<Vec<u8>>) -> Vec<u8> {
    let (mut body, mut end) = (vec![0; header::SIZE], FIRST_SECTION);
    for section in &sections {
        end += section.len();
        body.extend((end as u64).to_le_bytes());
    }
    body.reserve(end + end / 1000);
    sections
        .into_iter()
        .for_each(|section| body.extend_from_slice(&section));
    body
}

fn json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("numbers, strings and lists always serialise")
}

fn rows(rows: impl Iterator<Item: Into<Row>>) -> Vec<u8> {
    let rows = Vec::from_iter(rows.map(|row| row.into().map(u64::to_le_bytes)));
    rows.into_flattened().into_flattened()
}

/// At most two thirds full.
fn slots(ids: &[ContentId]) -> Vec<u8> {
    let mut slots = vec![[0; 4]; (ids.len() * 3 / 2 + 1).next_power_of_two()];
    for (number, &id) in (1u32..).zip(ids) {
        let free = layout::probes(id, slots.len()).find(|&slot| slots[slot] == [0; 4]);
        slots[free.expect("there are more slots than ids")] = number.to_le_bytes();
    }
    slots.into_flattened()
}

/// The section, and where each frame's records and each stack's start in it.
struct Records {
    bytes: Vec<u8>,
    by_frame: Vec<usize>,
    by_stack: Vec<usize>,
}

impl Records {
    fn new(profile: &Profile) -> Self {
        let mut has_children = vec![false; profile.stacks.len()];
        for parent in profile.stacks.iter().filter_map(|stack| stack.parent) {
            has_children[parent.index()] = true;
        }
        let inherited = profile.inherit(profile.individual_costs());
        let inside_cycles = profile.inside_cycles();
        let mut records = ByStack::new(&profile.records, |record| record.stack);
        let mut back_edges = ByStack::new(&profile.back_edges, |edge| edge.from);
        let mut samples = ByStack::new(&profile.samples, |sample| sample.stack);
        let mut heap = ByStack::new(&profile.heap.stacks, |held| held.stack);

        let (mut of_frames, mut scratch) = (vec![Vec::new(); profile.frames.len()], Vec::new());
        let mut by_stack = Vec::with_capacity(profile.stacks.len());
        for (stack, row) in profile.stack_ids().zip(&profile.stacks) {
            let parts = Parts {
                stack,
                records: records.next(stack),
                back_edges: back_edges.next(stack),
                samples: samples.next(stack),
                heap: heap.next(stack).first(),
                inherited: has_children[stack.index()].then(|| &inherited[stack.index()]),
                is_inside_cycle: inside_cycles[stack.index()],
            };
            let of_frame = &mut of_frames[row.frame.index()];
            by_stack.push(of_frame.len());
            record::write(&parts, &mut scratch, of_frame);
        }

        let start =
            |end: &mut usize, bytes: &Vec<u8>| Some(std::mem::replace(end, *end + bytes.len()));
        let by_frame = Vec::from_iter(of_frames.iter().scan(0, start));
        for (offset, row) in by_stack.iter_mut().zip(&profile.stacks) {
            *offset += by_frame[row.frame.index()];
        }
        Self {
            bytes: of_frames.concat(),
            by_frame,
            by_stack,
        }
    }
}

/// Hands out a table's rows, for one stack after another.
struct ByStack<'p, R: Clone> {
    rows: Cow<'p, [R]>,
    stack_of: fn(&R) -> StackId,
    done: usize,
}

impl<'p, R: Clone> ByStack<'p, R> {
    fn new(rows: &'p [R], stack_of: fn(&R) -> StackId) -> Self {
        let mut rows = Cow::Borrowed(rows);
        if !rows.is_sorted_by_key(stack_of) {
            rows.to_mut().sort_by_key(stack_of);
        }
        Self {
            rows,
            stack_of,
            done: 0,
        }
    }

    fn next(&mut self, stack: StackId) -> &[R] {
        let rest = &self.rows[self.done..];
        let count = rest
            .iter()
            .take_while(|row| (self.stack_of)(row) == stack)
            .count();
        self.done += count;
        &rest[..count]
    }
}
