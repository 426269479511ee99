//! What headers tell the reader of a report: how the processes ended, and what the recorder could not do.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::Ordering::Relaxed;

use ccprof_recorder::format::{Flag, Header};

use crate::profile::{Ending, Loss, Run};
use crate::recording::Recording;

/// Each flag that stands for a loss, with its kinds and its note.
const LOSSES: [(Flag, &[Loss], &str); 8] = [
    (
        Flag::CentresNotLeft,
        &[Loss::Stacks],
        "A cycle of calls filled half of a thread's stack, and from there on its centres were entered but \
         neither left nor timed. Each centre's entries are exact. So are the stacks if those were all tail calls; \
         after any other call within the cycle, costs went to the callee.",
    ),
    (
        Flag::Migrated,
        &[Loss::Counts],
        "A stackful coroutine moved to another thread inside a centre, so counts may be missing or under the \
         wrong stacks.",
    ),
    (
        Flag::NoSpace,
        &[Loss::Overflow],
        "The recording could not grow (a full disk, a limit, or its file was out of reach), and the costs of later \
         stacks are in MAIN;OVERFLOW.",
    ),
    (
        Flag::Interrupted,
        &[Loss::Overflow],
        "A signal handler entered a new stack while the recorder was busy in its thread, and those costs are in \
         MAIN;OVERFLOW.",
    ),
    (
        Flag::NoTimer,
        &[Loss::Cpu],
        "A thread could not get a CPU timer, so its time is charged to MAIN.",
    ),
    (
        Flag::NoHeap,
        &[Loss::Heap],
        "The heap was not followed, or not over time: the recorder could not get the memory or the thread for that, \
         or the process is a fork of the 256th generation.",
    ),
    (
        Flag::NoWall,
        &[Loss::Wall],
        "Wall-clock time was not sampled: the recorder could not start the thread for that.",
    ),
    (
        Flag::SamplingEnded,
        &[Loss::Wall, Loss::Heap],
        "The main thread called `pthread_exit`. From then on there are no wall-clock samples and no censuses.",
    ),
];

/// What the recorders of a run could not do. Counts are summed, since equal notes become one.
#[derive(Default)]
pub struct Losses {
    kinds: BTreeSet<Loss>,
    notes: Vec<String>,
    counts: u64,
    blocks: u64,
    forks: u64,
}

impl Losses {
    pub fn of(recording: &Recording) -> Self {
        let header = &recording.header;
        let raised = LOSSES.iter().filter(|(flag, ..)| header.has(*flag));
        let mut kinds =
            BTreeSet::from_iter(raised.clone().flat_map(|(_, kinds, _)| *kinds).copied());
        let mut notes = Vec::from_iter(raised.map(|(.., note)| note.to_string()));
        if recording.is_cut_short {
            kinds.insert(Loss::Process);
            let note = "A recording was cut short, because its disk was full or failed, or its file was truncated. \
                        Its process ran on, and the later costs are missing.";
            notes.push(note.to_owned());
        }
        if header.has(Flag::StackLimit) {
            kinds.insert(Loss::Overflow);
            notes.push(format!(
                "The limit of {} stacks was reached, and the costs of later stacks are in MAIN;OVERFLOW. \
                 CCPROF_MAX_STACKS sets it.",
                header.max_stacks
            ));
        }
        if header.has(Flag::TicksWithheld) && !header.has(Flag::NoTimer) {
            let note = "A thread's CPU ticks did not arrive, so its time is charged to MAIN: the program blocks \
                        SIGURG, or has taken it over by a way that ccprof does not see.";
            kinds.insert(Loss::Cpu);
            notes.push(note.to_owned());
        }
        Self {
            kinds,
            notes,
            counts: header.lost.get(),
            blocks: header.lost_blocks.get(),
            forks: header.lost_forks.load(Relaxed).into(),
        }
    }

    pub fn add(&mut self, mut other: Self) {
        other.notes.retain(|note| !self.notes.contains(note));
        self.kinds.append(&mut other.kinds);
        self.notes.append(&mut other.notes);
        self.counts = self.counts.saturating_add(other.counts);
        self.blocks = self.blocks.saturating_add(other.blocks);
        self.forks = self.forks.saturating_add(other.forks);
    }

    /// Their notes come before the run's others.
    pub fn add_to(self, run: &mut Run) {
        let Self {
            mut kinds,
            mut notes,
            counts,
            blocks,
            forks,
        } = self;
        let cause =
            "the recorder had no room for them, or a signal handler made them while it was busy";
        if counts > 0 {
            kinds.insert(Loss::Counts);
            notes.push(format!(
                "{counts} entries and allocations are missing: {cause}."
            ));
        }
        if blocks > 0 {
            kinds.insert(Loss::Heap);
            notes.push(format!(
                "The heap's figures miss {blocks} allocations, reads or frees: {cause}."
            ));
        }
        if forks > 0 {
            kinds.insert(Loss::Process);
            let processes = if forks == 1 { "process" } else { "processes" };
            notes.push(format!(
                "{forks} forked {processes} could not record (a full disk, a limit, or the folder was out of \
                 reach). Those costs are missing, with any descendant's."
            ));
        }
        run.losses.append(&mut kinds);
        run.notes.splice(..0, notes);
    }
}

/// How a process ended, as far as it could tell itself, and that in words.
pub fn ending(header: &Header) -> (Ending, String) {
    if header.has(Flag::HasStatus) {
        let ending = Ending::Status(header.exit_status.load(Relaxed).cast_signed());
        return (ending.clone(), ending.to_string());
    }
    let words = match header.has(Flag::Exited) {
        true => "exited",
        false => "left no exit status (a signal, _exit or exec ended it, or it runs elsewhere)",
    };
    (Ending::Unknown, words.to_owned())
}

/// The number of processes that had each ending.
#[derive(Default)]
pub struct Endings(BTreeMap<(Ending, String), usize>);

impl Endings {
    pub fn add(&mut self, ending: (Ending, String)) {
        *self.0.entry(ending).or_default() += 1;
    }

    /// Forks alone do not tell how their program ended.
    pub fn kinds(&self) -> BTreeSet<Ending> {
        let known = self.0.keys().map(|(ending, _)| ending.clone());
        BTreeSet::from_iter(known.chain(self.0.is_empty().then_some(Ending::Unknown)))
    }

    pub fn describe(&self) -> Option<String> {
        if self.0.len() <= 1 {
            return self.0.keys().next().map(|(_, words)| words.clone());
        }
        let each = (self.0.iter()).map(|((_, words), count)| format!("{count} {words}"));
        Some(format!(
            "ended in several ways ({})",
            Vec::from_iter(each).join("; ")
        ))
    }
}
