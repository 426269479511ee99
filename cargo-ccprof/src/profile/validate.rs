//! The invariants of the model, checked. Analyses index and add freely because these hold.

use anyhow::{Result, bail, ensure};

use super::model::*;

impl Profile {
    /// Checks every id and invariant, and that no total overflows.
    pub fn validate(&self) -> Result<()> {
        distinct("frames have one name", self.frames.iter().map(|f| &f.name))?;
        distinct("threads have one name", self.threads.iter())?;
        self.validate_stacks()?;
        self.validate_records()?;
        self.validate_back_edges()?;
        self.validate_samples()?;
        self.validate_heap()?;
        distinct(
            "sites have one name and kind",
            self.sites.iter().map(|site| (&site.name, site.kind)),
        )?;
        self.sites.iter().try_for_each(super::Site::validate)?;
        self.validate_latencies()
    }

    fn validate_heap(&self) -> Result<()> {
        let heap = &self.heap;
        for stack in heap.stack_ids() {
            exists("stack", stack.0, &self.stacks)?;
        }
        for location in heap.last_uses.iter().filter_map(|last| last.location) {
            exists("location", location.0, &self.locations)?;
        }
        ensure!(
            heap.timelines()
                .all(|timeline| timeline.censuses.is_sorted_by_key(|census| census.time_ns)),
            "the censuses are out of order"
        );
        let figures = || heap.stacks.iter().map(|row| row.held);
        summable("peaks", figures().map(|held| held.peak))?;
        summable("live bytes", figures().map(|held| held.live))?;
        for state in 0..4 {
            summable(
                "byte-times",
                figures().map(|held| held.states.to_array()[state]),
            )?;
        }
        distinct(
            "heap records have one stack",
            heap.stacks.iter().map(|held| held.stack),
        )
    }

    fn validate_stacks(&self) -> Result<()> {
        ensure!(!self.stacks.is_empty(), "there is no root stack");
        for (index, stack) in self.stacks.iter().enumerate() {
            exists("frame", stack.frame.0, &self.frames)?;
            let is_root = index == StackId::ROOT.index();
            ensure!(
                stack
                    .parent
                    .map_or(is_root, |parent| parent.index() < index),
                "stack {index} does not follow a parent"
            );
        }
        ensure!(
            self.leaf(StackId::ROOT).kind == FrameKind::Root,
            "the first stack is not the root"
        );
        distinct(
            "stacks have one parent and frame",
            self.stacks.iter().map(|s| (s.parent, s.frame)),
        )
    }

    fn validate_records(&self) -> Result<()> {
        let mut totals = [0u128; Costs::COUNTERS];
        for record in &self.records {
            exists("stack", record.stack.0, &self.stacks)?;
            exists("thread", record.thread.0, &self.threads)?;
            ensure!(
                record.costs.blocked_ns <= record.costs.wall_ns,
                "stack {} is blocked for longer than its wall time",
                record.stack.0
            );
            for (total, counter) in totals.iter_mut().zip(record.costs.to_array()) {
                *total += u128::from(counter);
            }
        }
        ensure!(
            totals.iter().all(|&total| total < u64::MAX.into()),
            "the costs overflow when added"
        );
        distinct(
            "records have one stack and thread",
            self.records.iter().map(|r| (r.stack, r.thread)),
        )
    }

    fn validate_back_edges(&self) -> Result<()> {
        if self.back_edges.is_empty() {
            return Ok(());
        }
        let subtrees = self.subtree_ranges();
        for edge in &self.back_edges {
            exists("stack", edge.from.0, &self.stacks)?;
            exists("stack", edge.to.0, &self.stacks)?;
            exists("thread", edge.thread.0, &self.threads)?;
            ensure!(
                subtrees[edge.to.index()].contains(&subtrees[edge.from.index()].start),
                "the back edge from stack {} leads to stack {}, which is not an ancestor",
                edge.from.0,
                edge.to.0
            );
        }
        summable("back edges", self.back_edges.iter().map(|e| e.count))
    }

    /// The positions that each stack and its descendants take in a depth-first walk. They answer
    /// "is this an ancestor?" in one step, whatever the depth.
    fn subtree_ranges(&self) -> Vec<std::ops::Range<u32>> {
        let mut sizes = vec![1; self.stacks.len()];
        for stack in self.stack_ids().rev() {
            if let Some(parent) = self.parent(stack) {
                sizes[parent.index()] += sizes[stack.index()];
            }
        }
        // Each range starts with its own stack alone, and grows as its children are placed.
        let mut ranges = vec![0..1; self.stacks.len()];
        for stack in self.stack_ids() {
            if let Some(parent) = self.parent(stack) {
                let start = ranges[parent.index()].end;
                ranges[parent.index()].end += sizes[stack.index()];
                ranges[stack.index()] = start..start + 1;
            }
        }
        ranges
    }

    fn validate_samples(&self) -> Result<()> {
        ensure!(
            self.locations.iter().all(|l| !l.inlined.is_empty()),
            "a location names no function"
        );
        let mut surplus = vec![0i128; self.stacks.len()];
        for sample in &self.samples {
            exists("stack", sample.stack.0, &self.stacks)?;
            exists("thread", sample.thread.0, &self.threads)?;
            if let Some(location) = sample.location {
                exists("location", location.0, &self.locations)?;
            }
            surplus[sample.stack.index()] += i128::from(sample.ticks);
        }
        for record in &self.records {
            surplus[record.stack.index()] -= i128::from(record.costs.ticks);
        }
        if let Some(stack) = surplus.iter().position(|&ticks| ticks != 0) {
            bail!("the samples of stack {stack} do not add up to its ticks");
        }
        Ok(())
    }

    fn validate_latencies(&self) -> Result<()> {
        for latency in &self.latencies {
            exists("frame", latency.frame.0, &self.frames)?;
            exists("thread", latency.thread.0, &self.threads)?;
            ensure!(
                latency.buckets.is_sorted_by(|a, b| a.0 < b.0),
                "the latency buckets of frame {} do not ascend",
                latency.frame.0
            );
        }
        let buckets = self.latencies.iter().flat_map(|l| &l.buckets);
        summable("timed calls", buckets.map(|&(_, calls)| calls))?;
        distinct(
            "latencies have one frame and thread",
            self.latencies.iter().map(|l| (l.frame, l.thread)),
        )
    }
}

fn exists<T>(kind: &str, id: u32, table: &[T]) -> Result<()> {
    let count = table.len();
    ensure!(
        (id as usize) < count,
        "{kind} {id} is referred to, but there are only {count}"
    );
    Ok(())
}

fn distinct<K: Ord>(clash: &str, keys: impl Iterator<Item = K>) -> Result<()> {
    let mut keys: Vec<K> = keys.collect();
    keys.sort_unstable();
    ensure!(keys.is_sorted_by(|a, b| a < b), "two {clash}");
    Ok(())
}

fn summable(what: &str, mut counts: impl Iterator<Item = u64>) -> Result<()> {
    ensure!(
        // Sums saturate, so the largest number is no true one.
        counts.try_fold(1, u64::checked_add).is_some(),
        "the {what} overflow when added"
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::profile::fixtures::{self, APPLY, PARSE, stack_named};

    #[track_caller]
    fn assert_rejected(expected: &str, damage: impl FnOnce(&mut Profile)) {
        let mut profile = fixtures::interpreter();
        profile.latencies = fixtures::server().latencies;
        profile.validate().unwrap();
        damage(&mut profile);
        let error = profile.validate().unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }

    #[test]
    fn dangling_ids_are_rejected() {
        assert_rejected("frame 99", |p| p.stacks[1].frame = FrameId(99));
        assert_rejected("frame 99", |p| p.latencies[0].frame = FrameId(99));
        assert_rejected("stack 99", |p| p.records[0].stack = StackId(99));
        assert_rejected("stack 99", |p| p.samples[0].stack = StackId(99));
        assert_rejected("stack 99", |p| p.back_edges[0].from = StackId(99));
        assert_rejected("stack 99", |p| p.back_edges[0].to = StackId(99));
        assert_rejected("thread 99", |p| p.records[0].thread = ThreadId(99));
        assert_rejected("thread 99", |p| p.samples[0].thread = ThreadId(99));
        assert_rejected("thread 99", |p| p.back_edges[0].thread = ThreadId(99));
        assert_rejected("thread 99", |p| p.latencies[0].thread = ThreadId(99));
        assert_rejected("location 99", |p| {
            p.samples[0].location = Some(LocationId(99))
        });
    }

    #[test]
    fn stacks_must_form_one_tree() {
        assert_rejected("stack 0 does not follow", |p| {
            p.stacks[0].parent = Some(StackId(0))
        });
        assert_rejected("stack 2 does not follow", |p| {
            p.stacks[2].parent = Some(StackId(2))
        });
        assert_rejected("stack 2 does not follow", |p| p.stacks[2].parent = None);
        assert_rejected("not the root", |p| p.stacks[0].frame = FrameId(1));
        assert_rejected("not an ancestor", |p| {
            p.back_edges[0].to = stack_named(p, PARSE)
        });
        assert_rejected("not an ancestor", |p| {
            p.back_edges[1].to = stack_named(p, APPLY)
        });
    }

    #[test]
    fn duplicates_are_rejected() {
        assert_rejected("two frames", |p| p.frames.push(p.frames[1].clone()));
        assert_rejected("two threads", |p| p.threads.push("main".into()));
        assert_rejected("two stacks", |p| p.stacks.push(p.stacks[1]));
        assert_rejected("two records", |p| p.records.push(p.records[1]));
        assert_rejected("two latencies", |p| {
            p.latencies.push(p.latencies[0].clone())
        });
    }

    #[test]
    fn figures_must_add_up() {
        assert_rejected("do not add up", |p| p.samples[0].ticks += 1);
        assert_rejected("blocked for longer", |p| p.records[0].costs.blocked_ns = 1);
        assert_rejected("costs overflow", |p| p.records[0].costs.bytes = u64::MAX);
        assert_rejected("edges overflow", |p| p.back_edges[0].count = u64::MAX);
        assert_rejected("calls overflow", |p| p.latencies[0].buckets[0].1 = u64::MAX);
        assert_rejected("do not ascend", |p| p.latencies[0].buckets.reverse());
        assert_rejected("names no function", |p| p.locations[0].inlined.clear());
    }
}
