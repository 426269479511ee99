//! Drops what a profile does not need: unused rows, such as an empty `MAIN;OVERFLOW`, and source text.

use super::order::Selection;
use super::{Profile, StackId};

impl Profile {
    /// Keeps the stacks, frames, threads and locations that some cost needs, in their order.
    pub fn without_unused(mut self) -> Profile {
        let charged = self.records.iter().map(|record| record.stack);
        let needed = charged
            .chain(self.back_edges.iter().map(|edge| edge.from))
            .chain(self.samples.iter().map(|sample| sample.stack))
            .chain(self.heap.stack_ids())
            .chain([StackId::ROOT]);
        let mut stacks = marked(self.stacks.len(), needed.map(|stack| stack.0));
        for stack in self.stack_ids().rev() {
            if let Some(parent) = self.parent(stack) {
                stacks[parent.index()] |= stacks[stack.index()];
            }
        }
        self.select_stacks(&selection(&stacks));

        let frames = (self.stacks.iter().map(|stack| stack.frame.0))
            .chain(self.latencies.iter().map(|latency| latency.frame.0));
        self.select_frames(&selection(&marked(self.frames.len(), frames)));

        let count = self.threads.len();
        let threads = marked(count, self.thread_ids_mut().map(|thread| thread.0));
        self.select_threads(&selection(&threads));

        let count = self.locations.len();
        let locations = marked(count, self.location_ids_mut().map(|location| location.0));
        self.select_locations(&selection(&locations));
        self
    }

    /// Keeps every name, file and line number.
    pub fn without_source(mut self) -> Profile {
        for source in self.frames.iter_mut().flat_map(|frame| &mut frame.source) {
            source.lines = Vec::new();
        }
        let sampled = self
            .locations
            .iter_mut()
            .flat_map(|location| &mut location.inlined);
        for line in sampled.chain(self.sites.iter_mut().flat_map(|site| &mut site.source)) {
            line.text = None;
        }
        self
    }

    /// Whether [`Profile::without_source`] would take anything out.
    pub fn has_source_text(&self) -> bool {
        let mut centres = self.frames.iter().flat_map(|frame| &frame.source);
        let sampled = self.locations.iter().flat_map(|it| &it.inlined);
        let mut lines = sampled.chain(self.sites.iter().flat_map(|site| &site.source));
        centres.any(|source| !source.lines.is_empty()) || lines.any(|line| line.text.is_some())
    }
}

fn marked(len: usize, indices: impl Iterator<Item = u32>) -> Vec<bool> {
    let mut marks = vec![false; len];
    indices.for_each(|index| marks[index as usize] = true);
    marks
}

fn selection(marks: &[bool]) -> Selection {
    Selection::new(
        marks.len(),
        (0..)
            .zip(marks)
            .filter_map(|(row, &is_used)| is_used.then_some(row))
            .collect(),
    )
}
