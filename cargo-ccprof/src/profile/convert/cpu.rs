//! Turns ticks into time: the exact CPU time of the threads of each name is shared among their
//! stacks by ticks. So totals are right however short the threads, or the runs, were.

use std::collections::BTreeMap;

use super::process::Thread;
use super::tables::unplaced_sample;
use crate::profile::*;

/// By thread name.
#[derive(Default)]
pub struct Clocks(BTreeMap<String, Clock>);

#[derive(Default)]
struct Clock {
    cpu_ns: u64,
    /// The ticks that the kernel counted.
    due_ticks: u64,
    received_ticks: u64,
}

impl Clock {
    fn ticks(&self) -> u64 {
        self.due_ticks.max(self.received_ticks)
    }
}

impl Clocks {
    pub fn add(&mut self, threads: &[Thread]) {
        for thread in threads {
            let clock = self.0.entry(thread.name.clone()).or_default();
            clock.cpu_ns = clock.cpu_ns.saturating_add(thread.cpu_ns);
            clock.due_ticks = clock.due_ticks.saturating_add(thread.due_ticks);
        }
    }

    pub fn count_ticks(&mut self, process: &Profile) {
        for record in process
            .records
            .iter()
            .filter(|record| record.costs.ticks > 0)
        {
            let name = &process.threads[record.thread.index()];
            let clock = self.0.entry(name.clone()).or_default();
            clock.received_ticks = clock.received_ticks.saturating_add(record.costs.ticks);
        }
    }

    /// What goes to the root: ticks that never reached the recorder, and all the time of threads
    /// on which none fell.
    pub fn unsampled(&self) -> Profile {
        let mut profile = Profile {
            frames: vec![Frame {
                name: "MAIN".to_owned(),
                kind: FrameKind::Root,
                source: None,
            }],
            stacks: vec![Stack {
                parent: None,
                frame: FrameId(0),
            }],
            threads: self.0.keys().cloned().collect(),
            ..Profile::default()
        };
        profile.run.cpu_ns = self
            .0
            .values()
            .fold(0, |sum, clock| sum.saturating_add(clock.cpu_ns));
        if self.0.values().all(|clock| clock.ticks() == 0) {
            return profile;
        }
        for (thread, clock) in (0..).map(ThreadId).zip(self.0.values()) {
            let costs = Costs {
                ticks: clock.ticks() - clock.received_ticks,
                cpu_ns: if clock.ticks() == 0 { clock.cpu_ns } else { 0 },
                ..Costs::default()
            };
            profile.records.push(Record {
                stack: StackId::ROOT,
                thread,
                costs,
            });
            profile
                .samples
                .extend(unplaced_sample(StackId::ROOT, thread, costs.ticks));
        }
        profile
    }

    /// Fills in `cpu_ns` where ticks fell.
    pub fn share_out(&self, profile: &mut Profile) {
        for record in profile
            .records
            .iter_mut()
            .filter(|record| record.costs.ticks > 0)
        {
            let clock = &self.0[&profile.threads[record.thread.index()]];
            record.costs.cpu_ns = portion(clock.cpu_ns, record.costs.ticks, clock.ticks());
        }
    }
}
