//! Reads a running program again and again, for `top`.
//!
//! A recording's ids last, so two readings subtract row by row. That takes a sixth of the time that
//! two profiles would, and the program is slowed by whatever time is taken.

use std::mem::{replace, take};
use std::path::Path;

use anyhow::Result;
use ccprof_recorder::format as raw;
use foldhash::HashMap;

use super::process::Process;
use super::process_clock::ProcessClocks;
use super::symbols::Symbols;
use super::{Quoting, counts, heap, namesakes, tables};
use crate::profile::{Costs, Held, Profile, portion};
use crate::recording::Recording;

/// Of one recording.
#[derive(Default)]
pub struct Follower {
    recording: Option<Recording>,
    totals: Totals,
}

/// What a process did between two readings, or before the first.
pub struct Step {
    /// Only the frames, the stacks and the run.
    pub outline: Profile,
    /// By stack.
    counts: Vec<Counts>,
}

#[derive(Default)]
struct Totals {
    /// By stack.
    counts: Vec<Counts>,
    /// By stack and thread.
    ticks: HashMap<(u32, u32), u64>,
    /// By thread.
    cpu_ns: Vec<u64>,
    /// The time that no thread has.
    unseen_ns: u64,
}

#[derive(Clone, Copy, Default)]
struct Counts {
    entries: u64,
    allocs: u64,
    bytes: u64,
    cpu_ns: u64,
    wall_ns: u64,
    /// It may wrap until every thread's part is in.
    live: u64,
}

impl Follower {
    /// `None` if the recording has not begun.
    pub fn advance(&mut self, file: &Path) -> Result<Option<Step>> {
        self.recording = Recording::read_over(file, self.recording.take())?;
        let Some(recording) = &self.recording else {
            return Ok(None);
        };
        let process = Process::read_outline(recording)?;
        let mut totals = Totals::read(recording, &process)?;
        totals.unseen_ns = totals.unseen_ns.max(self.totals.unseen_ns);
        let outline = outline(recording, process)?;
        let earlier = replace(&mut self.totals, totals);
        let counts = self.totals.since(earlier);
        Ok(Some(Step { outline, counts }))
    }
}

fn outline(recording: &Recording, mut process: Process) -> Result<Profile> {
    let (origin, losses) = (process.origin(), take(&mut process.losses));
    let mut outline = tables::of(process, &mut Symbols::new(Quoting::NoPlaces));
    namesakes::shorten(&mut outline.frames);
    let run = &mut outline.run;
    losses.add_to(run);
    (run.command, run.origins) = (origin.command.clone(), vec![origin]);
    if let Some(whole) = recording.records::<raw::Heap>().last() {
        run.heap = Some(heap::reads_of(&whole?.0)?).filter(|_| run.allocations_seen);
    }
    Ok(outline)
}

fn add(figure: &mut u64, amount: u64) {
    *figure = figure.saturating_add(amount);
}

impl Totals {
    fn read(recording: &Recording, outline: &Process) -> Result<Self> {
        let mut clocks = ProcessClocks::default();
        outline.clock.into_iter().for_each(|it| clocks.add(it));
        let mut totals = Self {
            unseen_ns: clocks.unseen().map_or(0, |thread| thread.cpu_ns),
            counts: vec![Counts::default(); outline.stacks.len()],
            ticks: HashMap::default(),
            cpu_ns: Vec::from_iter(outline.threads.iter().map(|thread| thread.cpu_ns)),
        };
        counts::for_each(recording, outline, |count| {
            let (total, costs) = (&mut totals.counts[count.stack as usize], count.costs);
            add(&mut total.entries, costs.entries);
            add(&mut total.allocs, costs.allocs);
            add(&mut total.bytes, costs.bytes);
            if costs.ticks > 0 {
                let ticks = totals.ticks.entry((count.stack, count.thread));
                add(ticks.or_default(), costs.ticks);
            }
        })?;
        for record in recording.records::<raw::Wall>() {
            let (wall, _) = record?;
            outline.check_owner(wall.stack_id, wall.thread_id)?;
            let total = &mut totals.counts[wall.stack_id as usize];
            add(&mut total.wall_ns, wall.wall_ns.get());
        }
        for record in recording.records::<raw::Holding>() {
            let (holding, _) = record?;
            if let Some(total) = totals.counts.get_mut(holding.stack_id as usize) {
                total.live = total.live.wrapping_add(holding.bytes.get());
            }
        }
        Ok(totals)
    }

    fn since(&self, mut earlier: Self) -> Vec<Counts> {
        earlier.counts.resize(self.counts.len(), Counts::default());
        earlier.cpu_ns.resize(self.cpu_ns.len(), 0);
        let mut counts = take(&mut earlier.counts);
        for (then, now) in counts.iter_mut().zip(&self.counts) {
            *then = Counts {
                entries: now.entries.saturating_sub(then.entries),
                allocs: now.allocs.saturating_sub(then.allocs),
                bytes: now.bytes.saturating_sub(then.bytes),
                cpu_ns: 0,
                wall_ns: now.wall_ns.saturating_sub(then.wall_ns),
                live: heap::settled(now.live),
            };
        }
        self.share_out_cpu(&earlier, &mut counts);
        counts
    }

    /// Each thread's time since then goes by its ticks since then, or to the root if it had none.
    fn share_out_cpu(&self, earlier: &Self, counts: &mut [Counts]) {
        let new_ticks = || {
            self.ticks.iter().map(|(key, ticks)| {
                let before = earlier.ticks.get(key).copied().unwrap_or(0);
                (key.0 as usize, key.1 as usize, ticks.saturating_sub(before))
            })
        };
        let cpu_ns = |thread: usize| self.cpu_ns[thread].saturating_sub(earlier.cpu_ns[thread]);
        let mut all_ticks = vec![0; self.cpu_ns.len()];
        new_ticks().for_each(|(_, thread, ticks)| add(&mut all_ticks[thread], ticks));
        for (stack, thread, ticks) in new_ticks() {
            let share_ns = portion(cpu_ns(thread), ticks, all_ticks[thread]);
            add(&mut counts[stack].cpu_ns, share_ns);
        }
        if let Some(root) = counts.first_mut() {
            add(&mut root.cpu_ns, self.unseen_ns - earlier.unseen_ns);
            let unsampled = (0..all_ticks.len()).filter(|&thread| all_ticks[thread] == 0);
            unsampled.for_each(|thread| add(&mut root.cpu_ns, cpu_ns(thread)));
        }
    }
}

impl Step {
    /// Each stack's, with the bytes that are live now.
    pub fn costs(&self) -> impl Iterator<Item = Costs> {
        self.counts.iter().map(|counts| Costs {
            entries: counts.entries,
            allocs: counts.allocs,
            bytes: counts.bytes,
            cpu_ns: counts.cpu_ns,
            wall_ns: counts.wall_ns,
            held: Held {
                live: counts.live,
                ..Held::default()
            },
            ..Costs::default()
        })
    }

    pub fn has_work(&self) -> bool {
        let has_work = |it: &Counts| it.entries | it.allocs | it.cpu_ns | it.wall_ns != 0;
        self.counts.iter().any(has_work)
    }
}
