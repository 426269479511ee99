//! Drops the stacks, frames and threads that no cost needs, such as an empty `MAIN;OVERFLOW`.

use super::{Profile, StackId};

impl Profile {
    pub fn without_unused(mut self) -> Profile {
        let in_heap = Vec::from_iter(self.heap.stack_ids_mut().map(|stack| *stack));
        let charged = self.records.iter().map(|record| record.stack);
        let needed = charged
            .chain(self.back_edges.iter().map(|edge| edge.from))
            .chain(in_heap)
            .chain([StackId::ROOT]);
        let mut used_stacks = marked(self.stacks.len(), needed.map(|stack| stack.0));
        for stack in self.stack_ids().rev() {
            if let Some(parent) = self.parent(stack) {
                used_stacks[parent.index()] |= used_stacks[stack.index()];
            }
        }
        let stacks = keep(&mut self.stacks, &used_stacks);

        let latencies = || self.latencies.iter();
        let used_frames = marked(
            self.frames.len(),
            self.stacks
                .iter()
                .map(|stack| stack.frame.0)
                .chain(latencies().map(|l| l.frame.0)),
        );
        let used_threads = marked(
            self.threads.len(),
            self.records
                .iter()
                .map(|record| record.thread.0)
                .chain(latencies().map(|l| l.thread.0)),
        );
        let (frames, threads) = (
            keep(&mut self.frames, &used_frames),
            keep(&mut self.threads, &used_threads),
        );

        let renumber = |id: &mut u32, new: &[u32]| *id = new[*id as usize];
        for stack in &mut self.stacks {
            stack
                .parent
                .iter_mut()
                .for_each(|parent| renumber(&mut parent.0, &stacks));
            renumber(&mut stack.frame.0, &frames);
        }
        let records = self
            .records
            .iter_mut()
            .map(|record| (&mut record.stack, &mut record.thread));
        for (stack, thread) in records.chain(
            self.samples
                .iter_mut()
                .map(|sample| (&mut sample.stack, &mut sample.thread)),
        ) {
            renumber(&mut stack.0, &stacks);
            renumber(&mut thread.0, &threads);
        }
        for edge in &mut self.back_edges {
            renumber(&mut edge.from.0, &stacks);
            renumber(&mut edge.to.0, &stacks);
            renumber(&mut edge.thread.0, &threads);
        }
        self.heap
            .stack_ids_mut()
            .for_each(|stack| renumber(&mut stack.0, &stacks));
        for latency in &mut self.latencies {
            renumber(&mut latency.frame.0, &frames);
            renumber(&mut latency.thread.0, &threads);
        }
        self
    }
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
