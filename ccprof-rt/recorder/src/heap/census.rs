//! The heap's clock, its censuses and its marks, and the thread that keeps them going.
//!
//! Each column of the chart comes a hundredth of the run after the last. So a short run has many,
//! an hour has about 1,100, and none is ever taken out.

use core::ffi::c_void;
use core::num::NonZeroU64;

use super::{Tracker, lives, tracker};
use crate::format::{Band, CENSUS_VARIABLE, Census, Holding, MAX_COLUMNS, MAX_MARKS, Mark};
use crate::lifecycle::with_process;
use crate::record::Tables;
use crate::sys::clock::{self, Clock};
use crate::sys::thread::{ThreadId, Unseen};
use crate::sys::{KeptErrno, process, thread};

const PARTS_OF_THE_RUN: u64 = 100;
const SHORTEST_PERIOD_US: u64 = if cfg!(ccprof_ldv) { 200 } else { 2000 };
/// The step of the clock that lifetimes are measured by, and of the eras, once a run is long.
const LONGEST_STEP_US: u64 = 4000;
const LONGEST_ERA_US: u64 = 50_000;
/// Each part of a census is followed by so many times as long without that part. To poison blocks costs
/// their readers about as much again.
const REST: u64 = 40;
const LONGEST_REST_US: u64 = 1_000_000;
/// The stacks that a column names.
const BANDS: usize = 29;
/// A longer label is cut.
const LONGEST_MARK: usize = 200;

pub(super) struct Schedule {
    started_ns: u64,
    /// What the user chose in place of the usual schedule.
    fixed_period_us: Option<NonZeroU64>,
    next_poisoning_us: u64,
    next_column_us: u64,
    columns: usize,
}

impl Schedule {
    pub fn new() -> Self {
        let chosen_ms = process::number(CENSUS_VARIABLE, 0.1..=1e12);
        if chosen_ms.is_none() {
            let wanted = "a number of milliseconds from 0.1 to 1e12";
            with_process(|process| process.tables.note_if_set(CENSUS_VARIABLE, wanted));
        }
        let fixed_period_us = chosen_ms.and_then(|ms| NonZeroU64::new((ms * 1000.0) as u64));
        Self {
            started_ns: Clock::MONOTONIC.now_ns(),
            fixed_period_us,
            next_poisoning_us: fixed_period_us.map_or(0, NonZeroU64::get),
            next_column_us: fixed_period_us.map_or(0, NonZeroU64::get),
            columns: 0,
        }
    }

    fn fixed_period_or(&self, usual_us: u64) -> u64 {
        self.fixed_period_us.map_or(usual_us, NonZeroU64::get)
    }

    fn now_us(&self) -> u64 {
        Clock::MONOTONIC.now_ns().saturating_sub(self.started_ns) / 1000
    }

    /// Moves the heap's clock on.
    fn advance(&mut self, tracker: &Tracker) -> u64 {
        let now_us = self.now_us();
        tracker.heap.now_us.set(now_us);
        now_us
    }

    /// Takes a census if one is due, and gives the time until it should be called again.
    fn step(&mut self, tracker: &'static Tracker) -> u64 {
        let now_us = self.advance(tracker);
        let period_us = (now_us / PARTS_OF_THE_RUN).max(SHORTEST_PERIOD_US);
        let wants_column =
            now_us >= self.next_column_us && self.columns < MAX_COLUMNS - MAX_MARKS as usize;
        let poisons = cfg!(ccprof_ldv) && now_us >= self.next_poisoning_us;
        let is_due = match self.fixed_period_us {
            Some(_) if cfg!(ccprof_ldv) => poisons,
            _ => wants_column || poisons,
        };
        if is_due {
            let (_, [column_us, poisoning_us]) = self.take(tracker, wants_column, poisons);
            let rest_us = |cost_us: u64| (cost_us * REST).min(LONGEST_REST_US);
            if wants_column {
                let least_us = self.fixed_period_or(rest_us(column_us));
                self.next_column_us = now_us + period_us.max(least_us);
            }
            if poisons {
                let usual_us = period_us.min(LONGEST_ERA_US).max(rest_us(poisoning_us));
                self.next_poisoning_us = now_us + self.fixed_period_or(usual_us);
            }
        }
        period_us
            .min(LONGEST_STEP_US)
            .min(self.fixed_period_or(u64::MAX))
    }

    /// Closes an era. It gives its end, and the CPU time of the column and of the poisoning. Those leave
    /// out the waits for other threads, which on a busy machine are far longer than the work.
    fn take(
        &mut self,
        tracker: &'static Tracker,
        wants_column: bool,
        poisons: bool,
    ) -> (u64, [u64; 2]) {
        let (resident, resident_us) = timed(|| wants_column.then(process::resident_bytes));
        let pause = lives::Pause::begin(tracker);
        let now_us = self.advance(tracker);
        let column = resident.and_then(|bytes| {
            tracker.heap.resident_bytes.set(bytes);
            with_process(|process| timed(|| add_column(tracker, &mut process.tables)))
        });
        let (added, column_us) = column.unwrap_or_default();
        self.columns += usize::from(added.is_some());
        let ((), poisoning_us) = timed(|| pause.next_era(now_us, self.columns, poisons));
        tracker.heap.censuses.add(1);
        (now_us, [resident_us + column_us, poisoning_us])
    }
}

/// Also gives the microseconds of CPU time that `work` took.
fn timed<R>(work: impl FnOnce() -> R) -> (R, u64) {
    let clock = Clock::cpu(ThreadId::current());
    let before_ns = clock.now_ns();
    let result = work();
    (result, clock.now_ns().saturating_sub(before_ns) / 1000)
}

fn add_column(tracker: &Tracker, tables: &mut Tables) -> Option<&'static Census> {
    let holdings = || {
        core::iter::successors(tracker.newest_holding.follow(), |holding| {
            holding.older.follow()
        })
    };
    let (mut bytes, mut bands) = (0, [Band::default(); BANDS]);
    // A stack's eldest holding comes after all its others.
    for holding in holdings() {
        let eldest: &Holding = holding.eldest.follow().unwrap_or(holding);
        eldest.sum.add(holding.bytes.get());
        if !core::ptr::eq(eldest, holding) {
            continue;
        }
        // Without a pause, the free of a block may have been seen and not its allocation.
        let held = holding.sum.get().cast_signed().max(0).cast_unsigned();
        holding.sum.set(0);
        bytes += held;
        if held > bands[BANDS - 1].bytes {
            let rank = bands.partition_point(|band| band.bytes >= held);
            bands[rank..].rotate_right(1);
            bands[rank] = Band {
                stack_id: holding.stack_id.into(),
                bytes: held,
            };
        }
    }
    let bands = &bands[..bands.partition_point(|band| band.bytes > 0)];
    tables.log.append(bands.len(), |census: &mut Census, tail| {
        (census.time_us, census.resident_bytes) =
            (tracker.heap.now_us.get(), tracker.heap.resident_bytes.get());
        (census.bytes, census.highest_bytes) = (bytes, tracker.heap.take_highest());
        tail.copy_from_slice(bands);
    })
}

pub static THREAD: Unseen = Unseen::new();

pub(super) fn start() -> bool {
    extern "C" fn keep_time(_: *mut c_void) -> *mut c_void {
        thread::stand_apart(c"ccprof-heap");
        while let Some(tracker) = tracker().filter(|_| !THREAD.is_dismissed()) {
            let wait_us = tracker.schedule.lock().step(tracker);
            clock::sleep(wait_us * 1000);
        }
        core::ptr::null_mut()
    }
    THREAD.spawn(keep_time)
}

/// Labels this moment on the heap's chart, and takes a census.
pub fn mark(text: &str) {
    let Some(tracker) = tracker() else { return };
    let _errno = KeptErrno::keep();
    let mut schedule = tracker.schedule.lock();
    tracker.heap.marks.add(1);
    if tracker.heap.marks.get() <= MAX_MARKS {
        let (time_us, _) = schedule.take(tracker, true, true);
        let text = &text.as_bytes()[..text.floor_char_boundary(LONGEST_MARK)];
        with_process(|process| {
            process
                .tables
                .log
                .append_text(&[text], |mark: &mut Mark, len| {
                    (mark.text_len, mark.time_us) = (len, time_us)
                })
        });
    }
}

/// The reader takes the end of the recording for a last census, and only needs its time.
pub fn at_exit() {
    if let Some(tracker) = tracker() {
        tracker.heap.resident_bytes.set(process::resident_bytes());
        // If the lock is held, the clock is fresh; and this may be a signal handler inside `mark`.
        if let Some(mut schedule) = tracker.schedule.try_lock() {
            schedule.advance(tracker);
        }
    }
}
