//! One process as the tables of a profile, with the recording's ids. Rows may repeat, and CPU time
//! is not shared out yet.

use std::collections::BTreeMap;
use std::mem::take;

use super::heap::ProcessHeap;
use super::process::{self, Process};
use super::symbols::Symbols;
use super::{category, namesakes};
use crate::paths::Paths;
use crate::profile::*;

pub fn of(mut process: Process, symbols: &mut Symbols) -> Profile {
    let is_idle_fork = process.is_idle_fork();
    let stack = |stack: &process::Stack| Stack {
        parent: stack.parent.map(StackId),
        frame: FrameId(stack.frame),
    };
    let back_edge = |&(from, to, thread, count): &(u32, u32, u32, u64)| BackEdge {
        from: StackId(from),
        to: StackId(to),
        thread: ThreadId(thread),
        count,
    };
    let mut profile = Profile {
        run: Run {
            processes: u32::from(!is_idle_fork),
            allocations_seen: process.allocations_seen,
            losses: take(&mut process.build_losses),
            wall: process.wall,
            notes: take(&mut process.notes),
            uninstrumented: take(&mut process.uninstrumented),
            ..Run::default()
        },
        frames: Vec::from_iter(process.frames.iter().map(|it| frame(it, &process.paths))),
        stacks: process.stacks.iter().map(stack).collect(),
        threads: Vec::from_iter(process.threads.iter().map(|thread| thread.name.clone())),
        back_edges: process.back_edges.iter().map(back_edge).collect(),
        latencies: take(&mut process.latencies),
        sites: take(&mut process.sites).resolve(symbols, &process.modules, &process.paths),
        ..Profile::default()
    };
    profile
        .latencies
        .retain(|latency| !latency.buckets.is_empty());
    add_samples(&mut profile, &process, symbols);
    add_records(&mut profile, &mut process);
    if let Some(heap) = process.heap.take().filter(|_| !is_idle_fork) {
        add_heap(&mut profile, heap, &process, symbols);
    }
    let lines = profile
        .locations
        .iter_mut()
        .flat_map(|location| &mut location.inlined);
    for file in lines.flat_map(|line| &mut line.file) {
        process.paths.shorten(file);
    }
    profile
}

fn frame(frame: &process::Frame, paths: &Paths) -> Frame {
    // A name that the user chose must not be taken for one of ccprof's own frames.
    let mut name = match frame.kind {
        FrameKind::Centre | FrameKind::Thread
            if ["MAIN", "CAF", "OVERFLOW"].contains(&frame.name.as_str()) =>
        {
            format!("\"{}\"", frame.name)
        }
        _ => frame.name.clone(),
    };
    let first = frame
        .sources
        .iter()
        .min_by_key(|source| (&source.file, source.first_line));
    let mut source = first.cloned();
    if let Some(Source { file, .. }) = &mut source {
        let function = namesakes::parts(&frame.name, file);
        paths.shorten(file);
        name = function.map_or(name, |[name, _, path]| format!("{name}\0{file}\0{path}"));
    }
    Frame {
        name,
        kind: frame.kind,
        source,
    }
}

fn add_location(profile: &mut Profile, location: Location) -> LocationId {
    profile.locations.push(location);
    LocationId(profile.locations.len() as u32 - 1)
}

fn add_samples(profile: &mut Profile, process: &Process, symbols: &mut Symbols) {
    // Many stacks and threads share an address.
    let mut places = BTreeMap::new();
    for sample in &process.samples {
        let (place, location) = places.entry(sample.address).or_insert_with(|| {
            let place = symbols.locate(process, sample.address);
            let location = place
                .as_ref()
                .map(|place| add_location(profile, place.location.clone()));
            (place, location)
        });
        let frame = &process.frames[process.stacks[sample.stack as usize].frame as usize];
        profile.samples.push(Sample {
            stack: StackId(sample.stack),
            thread: ThreadId(sample.thread),
            category: category::of(sample.activity, frame, &process.frames, place.as_ref()),
            location: *location,
            ticks: sample.ticks,
        });
    }
}

/// Makes each record's ticks equal to those of its samples.
fn add_records(profile: &mut Profile, process: &mut Process) {
    let mut placed = BTreeMap::<_, u64>::new();
    for sample in &profile.samples {
        let ticks = placed.entry((sample.stack.0, sample.thread.0)).or_default();
        *ticks = ticks.saturating_add(sample.ticks);
    }
    // A running program's samples may be ahead of the counters that were read before them.
    for (&(stack, thread), &placed) in &placed {
        let ticks = &mut process.records.of(stack, thread).ticks;
        *ticks = placed.max(*ticks);
    }
    profile.records = take(&mut process.records).0.into_rows();
    for record in profile.records.iter().filter(|it| it.costs.ticks > 0) {
        let (stack, thread) = (record.stack, record.thread);
        let unplaced = record.costs.ticks - placed.get(&(stack.0, thread.0)).unwrap_or(&0);
        (profile.samples).extend(unplaced_sample(stack, thread, unplaced));
    }
}

/// `None` for no ticks.
pub fn unplaced_sample(stack: StackId, thread: ThreadId, ticks: u64) -> Option<Sample> {
    (ticks > 0).then_some(Sample {
        stack,
        thread,
        category: Category::Unknown,
        location: None,
        ticks,
    })
}

fn add_heap(
    profile: &mut Profile,
    mut read: ProcessHeap,
    process: &Process,
    symbols: &mut Symbols,
) {
    for (last, &address) in read.heap.last_uses.iter_mut().zip(&read.addresses) {
        // The fix goes in the program's own code, not in what was inlined there.
        let location = symbols.locate_own(process, address);
        last.location = location.map(|location| add_location(profile, location));
    }
    profile.run.notes.extend(read.note);
    (profile.run.heap, profile.heap) = (Some(read.reads), read.heap);
}
