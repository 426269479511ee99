//! What headers tell the reader of a report: how the processes ended, and what the recorder could not do.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;

use ccprof_recorder::format::{Flag, Header};

/// The note for each flag that stands for a loss.
const LOSSES: [(Flag, &str); 6] = [
    (
        Flag::NoSpace,
        "The recording could not grow (a full disk, a limit, or its file was out of reach), and the costs of later \
         stacks are in MAIN;OVERFLOW.",
    ),
    (
        Flag::Interrupted,
        "A signal handler entered a new stack while the recorder was busy in its thread, and those costs are in \
         MAIN;OVERFLOW.",
    ),
    (
        Flag::NoTimer,
        "A thread could not get a CPU timer, so its time is charged to MAIN.",
    ),
    (
        Flag::NoHeap,
        "The heap was not followed, or not over time: the recorder could not get the memory or the thread for that, \
         or the process is a fork of the 256th generation.",
    ),
    (
        Flag::NoWall,
        "Wall-clock time was not sampled: the recorder could not start the thread for that.",
    ),
    (
        Flag::SamplingEnded,
        "The main thread called `pthread_exit`. From then on there are no wall-clock samples and no censuses.",
    ),
];

/// What the recorders of a run could not do. Counts are summed, since equal notes become one.
#[derive(Default)]
pub struct Losses {
    notes: Vec<String>,
    counts: u64,
    blocks: u64,
    forks: u64,
}

impl Losses {
    pub fn of(header: &Header) -> Self {
        let raised = LOSSES.iter().filter(|(flag, _)| header.has(*flag));
        let mut notes = Vec::from_iter(raised.map(|(_, note)| note.to_string()));
        if header.has(Flag::StackLimit) {
            notes.push(format!(
                "The limit of {} stacks was reached, and the costs of later stacks are in MAIN;OVERFLOW. \
                 CCPROF_MAX_STACKS sets it.",
                header.max_stacks
            ));
        }
        if header.has(Flag::TicksWithheld) && !header.has(Flag::NoTimer) {
            let note = "A thread's CPU ticks did not arrive, so its time is charged to MAIN: the program blocks \
                        SIGURG, or has taken it over by a way that ccprof does not see.";
            notes.push(note.to_owned());
        }
        Self {
            notes,
            counts: header.lost.get(),
            blocks: header.lost_blocks.get(),
            forks: header.lost_forks.load(Relaxed).into(),
        }
    }

    pub fn add(&mut self, mut other: Self) {
        other.notes.retain(|note| !self.notes.contains(note));
        self.notes.append(&mut other.notes);
        self.counts = self.counts.saturating_add(other.counts);
        self.blocks = self.blocks.saturating_add(other.blocks);
        self.forks = self.forks.saturating_add(other.forks);
    }

    pub fn into_notes(self) -> Vec<String> {
        let Self {
            mut notes,
            counts,
            blocks,
            forks,
        } = self;
        let cause =
            "the recorder had no room for them, or a signal handler made them while it was busy";
        if counts > 0 {
            notes.push(format!(
                "{counts} entries and allocations are missing: {cause}."
            ));
        }
        if blocks > 0 {
            notes.push(format!(
                "The heap's figures miss {blocks} allocations, reads or frees: {cause}."
            ));
        }
        if forks > 0 {
            let processes = if forks == 1 { "process" } else { "processes" };
            notes.push(format!(
                "{forks} forked {processes} could not record (a full disk, a limit, or the folder was out of \
                 reach). Those costs are missing, with any descendant's."
            ));
        }
        notes
    }
}

/// How a process ended, as far as it could tell itself.
pub fn ending(header: &Header) -> String {
    if header.has(Flag::HasStatus) {
        format!("exited with status {}", header.exit_status.load(Relaxed))
    } else if header.has(Flag::Exited) {
        "exited".to_owned()
    } else {
        "left no exit status (a signal, _exit or exec ended it, or it runs elsewhere)".to_owned()
    }
}

/// The number of processes that had each ending.
#[derive(Default)]
pub struct Endings(BTreeMap<String, usize>);

impl Endings {
    pub fn add(&mut self, ending: &str) {
        *self.0.entry(ending.to_owned()).or_default() += 1;
    }

    pub fn describe(&self) -> Option<String> {
        if self.0.len() <= 1 {
            return self.0.keys().next().cloned();
        }
        let each = (self.0.iter()).map(|(ending, count)| format!("{count} {ending}"));
        Some(format!(
            "ended in several ways ({})",
            Vec::from_iter(each).join("; ")
        ))
    }
}
