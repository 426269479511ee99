//! Rearranges the tables. In the canonical order, profiles that say the same are the same bytes.

use std::cmp::Reverse;

use super::*;

/// Some of a table's rows, in a new order.
pub(super) struct Selection {
    rows: Vec<u32>,
    /// By old row.
    new_ids: Vec<u32>,
}

impl Selection {
    pub(super) fn new(table_len: usize, rows: Vec<u32>) -> Self {
        let mut new_ids = vec![u32::MAX; table_len];
        (0..)
            .zip(&rows)
            .for_each(|(new, &old)| new_ids[old as usize] = new);
        Self { rows, new_ids }
    }

    fn sorting<'t, T, K: Ord>(table: &'t [T], key: impl Fn(&'t T) -> K) -> Self {
        let mut rows = Vec::from_iter(0..table.len() as u32);
        rows.sort_by_key(|&row| key(&table[row as usize]));
        Self::new(table.len(), rows)
    }

    fn take_rows<T>(&self, table: &mut Vec<T>) {
        let mut old = Vec::from_iter(table.drain(..).map(Some));
        table.extend(self.rows.iter().filter_map(|&row| old[row as usize].take()));
    }

    fn renumber<'a>(&self, ids: impl Iterator<Item = &'a mut u32>) {
        ids.for_each(|id| *id = self.new_ids[*id as usize]);
    }
}

impl Profile {
    /// Frames and threads by name, stacks breadth first, and the other tables by their ids.
    pub fn in_canonical_order(mut self) -> Profile {
        self.select_frames(&Selection::sorting(&self.frames, |frame| {
            (frame.kind != FrameKind::Root, &frame.name)
        }));
        self.select_threads(&Selection::sorting(&self.threads, |name| name));
        self.select_locations(&Selection::sorting(&self.locations, |location| location));
        self.select_stacks(&self.breadth_first());

        // Records are large, so their keys are sorted instead.
        self.records
            .sort_by_cached_key(|record| (record.stack, record.thread));
        self.back_edges
            .sort_by_key(|edge| (edge.from, edge.to, edge.thread));
        self.samples.sort_by_key(|sample| {
            (
                sample.stack,
                sample.thread,
                sample.category,
                sample.location,
            )
        });
        self.latencies
            .sort_by_key(|latency| (latency.frame, latency.thread));
        self.heap.stacks.sort_by_cached_key(|held| held.stack);
        self.heap
            .last_uses
            .sort_by_key(|last| (last.stack, last.reader, last.location));
        self
    }

    fn breadth_first(&self) -> Selection {
        let keys = (0..).zip(&self.stacks);
        let mut by_parent = Vec::from_iter(
            keys.filter_map(|(row, stack): (u32, _)| Some((stack.parent?, stack.frame, row))),
        );
        by_parent.sort_unstable();
        let mut children = vec![&by_parent[..0]; self.stacks.len()];
        for siblings in by_parent.chunk_by(|a, b| a.0 == b.0) {
            children[siblings[0].0.index()] = siblings;
        }
        let mut rows = vec![StackId::ROOT.0];
        for next in 0..self.stacks.len() {
            rows.extend(children[rows[next] as usize].iter().map(|&(.., row)| row));
        }
        Selection::new(self.stacks.len(), rows)
    }

    /// Makes the peak and the charts those of the run whose peak is the highest.
    pub(super) fn show_highest(&mut self, mut series: Vec<Series>) {
        series
            .iter_mut()
            .for_each(|series| series.at_peak.sort_unstable());
        series.sort();
        series.sort_by_cached_key(|series| Reverse(series.peak()));
        if !series.is_empty() {
            self.heap.show_series(series, 0);
        }
    }

    pub(super) fn select_stacks(&mut self, selection: &Selection) {
        selection.take_rows(&mut self.stacks);
        let ids = (self.stacks.iter_mut().flat_map(|stack| &mut stack.parent))
            .chain(self.records.iter_mut().map(|record| &mut record.stack))
            .chain(self.samples.iter_mut().map(|sample| &mut sample.stack))
            .chain(
                self.back_edges
                    .iter_mut()
                    .flat_map(|edge| [&mut edge.from, &mut edge.to]),
            )
            .chain(self.heap.stack_ids_mut());
        selection.renumber(ids.map(|id| &mut id.0));
    }

    pub(super) fn select_frames(&mut self, selection: &Selection) {
        selection.take_rows(&mut self.frames);
        selection.renumber(self.stacks.iter_mut().map(|stack| &mut stack.frame.0));
        selection.renumber(
            self.latencies
                .iter_mut()
                .map(|latency| &mut latency.frame.0),
        );
    }

    pub(super) fn select_threads(&mut self, selection: &Selection) {
        selection.take_rows(&mut self.threads);
        selection.renumber(self.thread_ids_mut().map(|id| &mut id.0));
    }

    pub(super) fn select_locations(&mut self, selection: &Selection) {
        selection.take_rows(&mut self.locations);
        selection.renumber(self.location_ids_mut().map(|id| &mut id.0));
    }

    pub(super) fn thread_ids_mut(&mut self) -> impl Iterator<Item = &mut ThreadId> {
        (self.records.iter_mut().map(|record| &mut record.thread))
            .chain(self.samples.iter_mut().map(|sample| &mut sample.thread))
            .chain(self.back_edges.iter_mut().map(|edge| &mut edge.thread))
            .chain(self.latencies.iter_mut().map(|latency| &mut latency.thread))
    }

    pub(super) fn location_ids_mut(&mut self) -> impl Iterator<Item = &mut LocationId> {
        (self
            .samples
            .iter_mut()
            .flat_map(|sample| &mut sample.location))
        .chain(
            self.heap
                .last_uses
                .iter_mut()
                .flat_map(|last| &mut last.location),
        )
    }
}
