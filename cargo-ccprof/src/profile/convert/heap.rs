//! What one recording says of the heap, with the recording's own ids.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use ccprof_recorder::format::{self as raw, Counter, MAX_MARKS, STATES, reads};

use crate::profile::*;
use crate::recording::Recording;

/// As many stacks as the recorder names in a census.
const BANDS: usize = 29;

pub struct ProcessHeap {
    pub reads: Reads,
    /// Its last uses have no locations yet.
    pub heap: Heap,
    /// For each of those, the address of the read.
    pub addresses: Vec<u64>,
    pub note: Option<String>,
}

/// One stack's sums, which may be below zero until every thread's part is in.
#[derive(Default)]
struct Sums {
    /// Bytes and blocks at the end, and at the peak.
    amounts: [u64; 4],
    states: [i128; STATES],
    churn: Churn,
}

/// A figure is below zero only by an operation that a kill, or the reading, cut in two.
pub fn settled(sum: u64) -> u64 {
    sum.cast_signed().max(0).cast_unsigned()
}

fn byte_ms(byte_us: i128) -> u64 {
    (byte_us.saturating_add(500) / 1000).clamp(0, u64::MAX.into()) as u64
}

fn ns(us: u64) -> u64 {
    us.saturating_mul(1000)
}

impl ProcessHeap {
    /// `None` if the process followed no blocks. It has `stack_count` stacks.
    pub fn read(recording: &Recording, stack_count: usize) -> Result<Option<Self>> {
        let Some((whole, _)) = recording.records::<raw::Heap>().last().transpose()? else {
            return Ok(None);
        };
        let reads = reads_of(&whole)?;
        let mut timeline = timeline(recording, &whole)?;
        // A running program's columns may be ahead of the clock that was read before them.
        let end_us = timeline
            .censuses
            .iter()
            .map(|census| census.time_ns / 1000)
            .fold(whole.now_us.get(), u64::max);
        let stacks = stacks(recording, &whole, end_us)?;
        timeline.censuses.push(last_census(&stacks, end_us, &whole));
        add_states(recording, &mut timeline.censuses)?;

        let mut drags = BTreeMap::<_, i128>::new();
        for record in recording.records::<raw::LastUse>() {
            let (last, _) = record?;
            let sum = drags
                .entry((last.stack_id, last.reader_id, last.address))
                .or_default();
            *sum = sum.wrapping_add(last.drag.until(end_us));
        }
        let last_use = |((stack, reader, address), drag)| {
            (
                LastUse {
                    stack: StackId(stack),
                    reader: StackId(reader),
                    location: None,
                    drag: byte_ms(drag),
                },
                address,
            )
        };
        let (last_uses, addresses) = drags
            .into_iter()
            .map(last_use)
            .filter(|(last, _)| last.drag > 0)
            .unzip();

        let mut heap = Heap {
            stacks,
            last_uses,
            timeline,
            ..Heap::default()
        };
        ensure!(
            heap.stack_ids_mut()
                .all(|stack| stack.index() < stack_count),
            "a block belongs to no stack"
        );
        let marks = whole.marks.get();
        let note = (marks > MAX_MARKS)
            .then(|| format!("Only the first {MAX_MARKS} of {marks} marks were kept."));
        Ok(Some(Self {
            reads,
            heap,
            addresses,
            note,
        }))
    }
}

pub fn reads_of(whole: &raw::Heap) -> Result<Reads> {
    Ok(match whole.reads {
        reads::NONE => Reads::None,
        reads::DECLARED => Reads::Declared,
        reads::WITH_DROPS => Reads::WithDrops,
        reads::OF_RUST => Reads::OfRust,
        reads::ALL if whole.has_unaligned_blocks.get() != 0 => Reads::OfRust,
        reads::ALL => Reads::All,
        other => bail!("the heap is of the unknown kind {other}"),
    })
}

fn stacks(recording: &Recording, whole: &raw::Heap, end_us: u64) -> Result<Vec<HeapStack>> {
    let counts = |counters: &[Counter]| {
        let len = counters
            .iter()
            .rposition(|count| count.get() > 0)
            .map_or(0, |last| last + 1);
        counters[..len].iter().map(Counter::get).collect()
    };
    let mut by_stack = BTreeMap::<u32, Sums>::new();
    for record in recording.records::<raw::Holding>() {
        let (holding, _) = record?;
        let sums = by_stack.entry(holding.stack_id).or_default();
        let now = [holding.bytes.get(), holding.blocks.get()];
        let at_peak = holding.at_peak(whole);
        for (sum, part) in sums.amounts.iter_mut().zip([now, at_peak].concat()) {
            *sum = sum.wrapping_add(part);
        }
        for (sum, span) in sums.states.iter_mut().zip(&holding.states) {
            *sum = sum.wrapping_add(span.until(end_us));
        }
        sums.churn += &Churn {
            sizes: counts(&holding.sizes),
            lifetimes: counts(&holding.lifetimes),
            lifetime_ns: ns(holding.lifetime_us.get()),
            temporaries: holding.temporaries.get(),
            growths: holding.growths.get(),
            regrown_bytes: holding.regrown_bytes.get(),
            most_growths: holding.most_growths.get(),
            ..Churn::default()
        };
    }
    by_stack.retain(|_, sums| !sums.churn.sizes.is_empty());
    let row = |(stack, sums): (u32, Sums)| {
        let [live, live_blocks, peak, peak_blocks] = sums.amounts.map(settled);
        HeapStack {
            stack: StackId(stack),
            held: Held {
                peak,
                live,
                states: States::from_array(sums.states.map(byte_ms)),
            },
            churn: Churn {
                live_blocks,
                peak_blocks,
                ..sums.churn
            },
        }
    };
    Ok(by_stack.into_iter().map(row).collect())
}

fn timeline(recording: &Recording, whole: &raw::Heap) -> Result<Timeline> {
    let mut timeline = Timeline {
        started_ns: recording.header.started_ns,
        peak_ns: ns(whole.peak_us.get()),
        peak_error: whole.peak_error(),
        censuses_taken: whole.censuses.get().saturating_add(1),
        ..Timeline::default()
    };
    for record in recording.records::<raw::Census>() {
        let (census, tail) = record?;
        let bands = tail.items::<raw::Band>().filter(|band| band.bytes > 0);
        timeline.censuses.push(Census {
            time_ns: ns(census.time_us),
            live: census.bytes,
            highest: census.highest_bytes.max(census.bytes),
            resident: census.resident_bytes,
            stacks: bands
                .map(|band| (StackId(band.stack_id as u32), band.bytes))
                .collect(),
            states: States::default(),
        });
    }
    for record in recording.records::<raw::Mark>() {
        let (mark, tail) = record?;
        timeline.marks.push(Mark {
            time_ns: ns(mark.time_us),
            text: tail.text(mark.text_len)?,
        });
    }
    Ok(timeline)
}

fn last_census(stacks: &[HeapStack], end_us: u64, whole: &raw::Heap) -> Census {
    let mut bands = Vec::from_iter(
        stacks
            .iter()
            .map(|held| (held.stack, held.held.live))
            .filter(|&(_, bytes)| bytes > 0),
    );
    let live = bands
        .iter()
        .fold(0u64, |sum, &(_, bytes)| sum.saturating_add(bytes));
    bands.sort_by_key(|&(_, bytes)| Reverse(bytes));
    bands.truncate(BANDS);
    Census {
        time_ns: ns(end_us),
        live,
        highest: whole.highest().max(live),
        resident: whole.resident_bytes.get(),
        stacks: bands,
        states: States::default(),
    }
}

/// Turns the threads' changes into running sums.
fn add_states(recording: &Recording, censuses: &mut [Census]) -> Result<()> {
    let mut changes = vec![0u64; censuses.len() * STATES];
    for record in recording.records::<raw::Changes>() {
        let (_, tail) = record?;
        for (sum, change) in changes.iter_mut().zip(tail.items::<Counter>()) {
            *sum = sum.wrapping_add(change.get());
        }
    }
    let mut bytes = [0u64; STATES];
    for (census, changes) in censuses.iter_mut().zip(changes.chunks(STATES)) {
        bytes = std::array::from_fn(|state| bytes[state].wrapping_add(changes[state]));
        census.states = States::from_array(bytes.map(settled));
    }
    Ok(())
}
