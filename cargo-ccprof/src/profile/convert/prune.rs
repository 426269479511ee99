//! Drops what the recorder made ready and the program never used, such as `MAIN;OVERFLOW`.

use crate::profile::{Profile, StackId};

pub fn without_unused(mut profile: Profile) -> Profile {
    let mut used_stacks = vec![false; profile.stacks.len()];
    let charged = profile.records.iter().map(|record| record.stack);
    for stack in charged
        .chain(profile.back_edges.iter().map(|edge| edge.from))
        .chain([StackId::ROOT])
    {
        used_stacks[stack.index()] = true;
    }
    for stack in profile.stack_ids().rev() {
        if let Some(parent) = profile.parent(stack) {
            used_stacks[parent.index()] |= used_stacks[stack.index()];
        }
    }
    let stacks = keep(&mut profile.stacks, &used_stacks);

    let latencies = || profile.latencies.iter();
    let used_frames = marked(
        profile.frames.len(),
        profile
            .stacks
            .iter()
            .map(|stack| stack.frame.0)
            .chain(latencies().map(|l| l.frame.0)),
    );
    let used_threads = marked(
        profile.threads.len(),
        profile
            .records
            .iter()
            .map(|record| record.thread.0)
            .chain(latencies().map(|l| l.thread.0)),
    );
    let (frames, threads) = (
        keep(&mut profile.frames, &used_frames),
        keep(&mut profile.threads, &used_threads),
    );

    let renumber = |id: &mut u32, new: &[u32]| *id = new[*id as usize];
    for stack in &mut profile.stacks {
        stack
            .parent
            .iter_mut()
            .for_each(|parent| renumber(&mut parent.0, &stacks));
        renumber(&mut stack.frame.0, &frames);
    }
    let records = profile
        .records
        .iter_mut()
        .map(|record| (&mut record.stack, &mut record.thread));
    for (stack, thread) in records.chain(
        profile
            .samples
            .iter_mut()
            .map(|sample| (&mut sample.stack, &mut sample.thread)),
    ) {
        renumber(&mut stack.0, &stacks);
        renumber(&mut thread.0, &threads);
    }
    for edge in &mut profile.back_edges {
        renumber(&mut edge.from.0, &stacks);
        renumber(&mut edge.to.0, &stacks);
        renumber(&mut edge.thread.0, &threads);
    }
    for latency in &mut profile.latencies {
        renumber(&mut latency.frame.0, &frames);
        renumber(&mut latency.thread.0, &threads);
    }
    profile
}

fn marked(len: usize, indices: impl Iterator<Item = u32>) -> Vec<bool> {
    let mut marks = vec![false; len];
    indices.for_each(|index| marks[index as usize] = true);
    marks
}

/// Keeps the used rows, and gives the new index of each old one.
fn keep<T>(table: &mut Vec<T>, used: &[bool]) -> Vec<u32> {
    let mut marks = used.iter();
    table.retain(|_| marks.next() == Some(&true));
    used.iter()
        .scan(0, |next, &is_used| {
            Some(std::mem::replace(next, *next + u32::from(is_used)))
        })
        .collect()
}
