//! Adds up the heaps of several processes. Their peaks fell at different times, so the highest
//! stands for all, with its timeline.

use std::collections::BTreeMap;

use crate::profile::*;

#[derive(Default)]
pub struct HeapSum {
    /// The least that any process saw.
    reads: Option<Reads>,
    /// Without their peaks.
    stacks: BTreeMap<StackId, (Held, Churn)>,
    last_uses: BTreeMap<(StackId, StackId, Option<LocationId>), u64>,
    highest: Option<Heap>,
    processes: usize,
}

impl HeapSum {
    /// `heap` has the profile's ids.
    pub fn add(&mut self, reads: Reads, heap: Heap) {
        self.reads = Some(self.reads.map_or(reads, |others| others.min(reads)));
        self.processes += 1;
        for HeapStack { stack, held, churn } in &heap.stacks {
            let sums = self.stacks.entry(*stack).or_default();
            sums.0 += Held { peak: 0, ..*held };
            sums.1 += &Churn {
                peak_blocks: 0,
                ..churn.clone()
            };
        }
        for last in &heap.last_uses {
            let sum = self
                .last_uses
                .entry((last.stack, last.reader, last.location))
                .or_default();
            *sum = sum.saturating_add(last.drag);
        }
        if self
            .highest
            .as_ref()
            .is_none_or(|highest| heap.peak() > highest.peak())
        {
            self.highest = Some(heap);
        }
    }

    pub fn finish(mut self, profile: &mut Profile) {
        let Some(highest) = self.highest else { return };
        for HeapStack { stack, held, churn } in highest.stacks {
            let sums = self.stacks.entry(stack).or_default();
            sums.0 += Held {
                peak: held.peak,
                ..Held::default()
            };
            sums.1 += &Churn {
                peak_blocks: churn.peak_blocks,
                ..Churn::default()
            };
        }
        let last_use = |((stack, reader, location), drag)| LastUse {
            stack,
            reader,
            location,
            drag,
        };
        profile.heap = Heap {
            stacks: self
                .stacks
                .into_iter()
                .map(|(stack, (held, churn))| HeapStack { stack, held, churn })
                .collect(),
            last_uses: self.last_uses.into_iter().map(last_use).collect(),
            timeline: highest.timeline,
        };
        profile.run.heap = self.reads;
        if self.processes > 1 {
            profile.run.notes.push(format!(
                "The peak and the charts are those of the largest of {} processes. Other heap figures are sums.",
                self.processes
            ));
        }
    }
}
