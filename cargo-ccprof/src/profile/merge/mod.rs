//! Adds profiles up, matching frames and threads by name and stacks by path.
//!
//! Every rule here is a sum, a union, a least or a greatest, and the result is put in canonical
//! order. So neither the order nor the grouping of the inputs changes a byte of it.

mod runs;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::mem::take;

use anyhow::Result;

use super::table::Table;
use super::*;

/// Holds the sum so far, and nothing of the inputs.
#[derive(Default)]
pub struct Merge {
    run: Option<Run>,
    frames: Table<String, Frame>,
    stacks: Table<(Option<StackId>, FrameId), Stack>,
    threads: Table<String, String>,
    locations: Table<Location, Location>,
    records: Table<(StackId, ThreadId), Record>,
    back_edges: Table<(StackId, StackId, ThreadId), BackEdge>,
    samples: Table<(StackId, ThreadId, Category, Option<LocationId>), Sample>,
    latencies: Table<(FrameId, ThreadId), Latency>,
    heap_stacks: Table<StackId, HeapStack>,
    last_uses: Table<(StackId, StackId, Option<LocationId>), LastUse>,
    series: Vec<Series>,
    sites: BTreeMap<(String, SiteKind), Site>,
}

fn add(sum: &mut u64, amount: u64) {
    *sum = sum.saturating_add(amount);
}

impl Merge {
    /// The ids in `profile` must exist, and a parent come before its children. Its rows need not
    /// be distinct.
    pub fn add(&mut self, mut profile: Profile) {
        let frames = self.add_frames(take(&mut profile.frames));
        let stacks = self.add_stacks(&profile.stacks, &frames);
        let threads = self.threads.intern_all(take(&mut profile.threads));
        let locations = self.locations.intern_all(take(&mut profile.locations));
        profile
            .thread_ids_mut()
            .for_each(|id| id.0 = threads[id.index()]);
        profile
            .location_ids_mut()
            .for_each(|id| id.0 = locations[id.index()]);
        profile
            .heap
            .stack_ids_mut()
            .for_each(|id| *id = stacks[id.index()]);

        self.records.expect(profile.records.len());
        for mut record in profile.records {
            record.stack = stacks[record.stack.index()];
            self.records
                .add((record.stack, record.thread), record, |sum, new| {
                    sum.costs += new.costs
                });
        }
        for mut edge in profile.back_edges {
            (edge.from, edge.to) = (stacks[edge.from.index()], stacks[edge.to.index()]);
            self.back_edges
                .add((edge.from, edge.to, edge.thread), edge, |sum, new| {
                    add(&mut sum.count, new.count)
                });
        }
        for mut sample in profile.samples {
            sample.stack = stacks[sample.stack.index()];
            let key = (
                sample.stack,
                sample.thread,
                sample.category,
                sample.location,
            );
            self.samples
                .add(key, sample, |sum, new| add(&mut sum.ticks, new.ticks));
        }
        for mut latency in profile.latencies {
            latency.frame = frames[latency.frame.index()];
            latency.buckets = summed(latency.buckets);
            self.latencies
                .add((latency.frame, latency.thread), latency, add_latency);
        }
        for site in profile.sites {
            match self.sites.entry((site.name.clone(), site.kind)) {
                Entry::Occupied(mut sum) => sum.get_mut().absorb(site),
                Entry::Vacant(place) => _ = place.insert(site),
            }
        }
        if profile.run.heap.is_some() {
            self.add_heap(profile.heap);
        }
        self.run = Some(runs::add(self.run.take(), profile.run));
    }

    /// Forgets the series of all but the process with the highest peak.
    pub(super) fn keep_highest_series(&mut self) {
        let highest = take(&mut self.series).into_iter().max_by_key(Series::peak);
        self.series.extend(highest);
    }

    /// Fails if nothing was added, or a total overflows.
    pub fn finish(self) -> Result<Profile> {
        anyhow::ensure!(self.run.is_some(), "there is nothing to merge");
        let mut profile = Profile {
            run: self.run.unwrap_or_default(),
            frames: self.frames.into_rows(),
            stacks: self.stacks.into_rows(),
            threads: self.threads.into_rows(),
            records: self.records.into_rows(),
            back_edges: self.back_edges.into_rows(),
            samples: self.samples.into_rows(),
            locations: self.locations.into_rows(),
            latencies: self.latencies.into_rows(),
            sites: self.sites.into_values().collect(),
            heap: Heap {
                stacks: self.heap_stacks.into_rows(),
                last_uses: self.last_uses.into_rows(),
                timeline: Timeline::default(),
                other_runs: self.series,
            },
        };
        profile.records.retain(|record| !record.costs.is_zero());
        // Before anything relies on them.
        profile.validate()?;
        let mut profile = profile.without_unused().in_canonical_order();
        let series = take(&mut profile.heap.other_runs);
        profile.show_highest(series);
        runs::finish(&mut profile);
        Ok(profile)
    }

    fn add_frames(&mut self, frames: Vec<Frame>) -> Vec<FrameId> {
        // Builds may place a centre differently. The one that tells most is kept.
        fn preference(frame: &Frame) -> impl Ord {
            let is_quoted = frame.source.as_ref().map(|source| !source.lines.is_empty());
            (frame.kind, std::cmp::Reverse(is_quoted), &frame.source)
        }
        let choose = |known: &mut Frame, new: Frame| {
            if preference(&new) < preference(known) {
                *known = new;
            }
        };
        let rows = frames
            .into_iter()
            .map(|frame| self.frames.add(frame.name.clone(), frame, choose));
        rows.map(FrameId).collect()
    }

    fn add_stacks(&mut self, stacks: &[Stack], frames: &[FrameId]) -> Vec<StackId> {
        self.stacks.expect(stacks.len());
        let mut ids: Vec<StackId> = Vec::with_capacity(stacks.len());
        for stack in stacks {
            let parent = stack.parent.map(|parent| ids[parent.index()]);
            let frame = frames[stack.frame.index()];
            // All roots are one.
            let key = (parent, if parent.is_some() { frame } else { FrameId(0) });
            ids.push(StackId(self.stacks.add(
                key,
                Stack { parent, frame },
                |_, _| {},
            )));
        }
        ids
    }

    fn add_heap(&mut self, mut heap: Heap) {
        self.series.extend(heap.take_series());
        for held in heap.stacks {
            self.heap_stacks.add(held.stack, held, |sum, new| {
                sum.held += new.held;
                sum.churn += &new.churn;
            });
        }
        for last in heap.last_uses {
            self.last_uses.add(
                (last.stack, last.reader, last.location),
                last,
                |sum, new| add(&mut sum.drag, new.drag),
            );
        }
    }
}

fn add_latency(sum: &mut Latency, new: Latency) {
    add(&mut sum.total_ns, new.total_ns);
    sum.max_ns = sum.max_ns.max(new.max_ns);
    sum.buckets = summed(take(&mut sum.buckets).into_iter().chain(new.buckets));
}

fn summed(buckets: impl IntoIterator<Item = (u64, u64)>) -> Vec<(u64, u64)> {
    let mut sums = BTreeMap::new();
    for (middle_ns, calls) in buckets {
        add(sums.entry(middle_ns).or_default(), calls);
    }
    Vec::from_iter(sums)
}
