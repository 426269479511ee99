//! Wall-clock time: a thread that looks at every other thread's current stack. It sends no
//! signal, so no blocking call of the program's is interrupted.
//!
//! Reading a stack is one load, but asking whether a thread is asleep takes system calls. So each
//! sweep asks only a few threads, in turn, and the tool scales their answers.

use core::ffi::c_void;

use super::local::Position;
use super::with_process;
use crate::format::{Flag, Header, Wall};
use crate::record::{Ledger, Tables};
use crate::sys::clock::{self, Clock};
use crate::sys::thread::{self, ThreadId, Unseen};

const MEAN_PERIOD_NS: u64 = 4_000_000;
/// Past 400 threads the period grows with their number, to keep the sampler's share of time small.
const PERIOD_PER_THREAD_NS: u64 = 10_000;
/// What a sweep may spend on asking, in reads of a clock.
const BUDGET: u32 = 24;
const COST_OF_STATUS_FILE: u32 = 12;

pub(super) static THREAD: Unseen = Unseen::new();

pub(super) fn start(header: &Header) {
    header.wall_now_ns.set(Clock::MONOTONIC.now_ns());
    header.raise(match THREAD.spawn(sample_for_ever) {
        true => Flag::Wall,
        false => Flag::NoWall,
    });
}

extern "C" fn sample_for_ever(_: *mut c_void) -> *mut c_void {
    thread::stand_apart(c"ccprof-wall");
    let mut jitter = Jitter::new();
    let mut sampler = Sampler {
        threads: 0,
        first_to_ask: 0,
        spent: 0,
    };
    while !THREAD.is_dismissed() {
        jitter.sleep(MEAN_PERIOD_NS.max(sampler.threads * PERIOD_PER_THREAD_NS));
        with_process(|process| sampler.sweep(&mut process.tables));
    }
    core::ptr::null_mut()
}

/// Sleeps of random length. An even period would fall into step with a program's own timers.
pub(super) struct Jitter(u64);

impl Jitter {
    pub fn new() -> Self {
        Self(Clock::MONOTONIC.now_ns())
    }

    pub fn sleep(&mut self, mean_ns: u64) {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1);
        clock::sleep(mean_ns / 2 + (self.0 >> 24) % mean_ns);
    }
}

struct Sampler {
    /// As of the last sweep.
    threads: u64,
    /// A position in the list of ledgers.
    first_to_ask: usize,
    spent: u32,
}

impl Sampler {
    fn sweep(&mut self, tables: &mut Tables) {
        let (last_ns, now_ns) = (&tables.header().wall_now_ns, Clock::MONOTONIC.now_ns());
        let elapsed_ns = now_ns.saturating_sub(last_ns.get());
        last_ns.set(now_ns);
        (self.threads, self.spent) = (0, 0);
        let first = self.first_to_ask;
        let (from_first, before) = (
            tables.ledgers().enumerate().skip(first),
            tables.ledgers().enumerate().take(first),
        );
        for (position, ledger) in from_first.chain(before) {
            if self.spent < BUDGET {
                self.first_to_ask = position + 1;
            }
            self.sample(tables, ledger, elapsed_ns);
        }
    }

    fn sample(&mut self, tables: &mut Tables, ledger: &Ledger, elapsed_ns: u64) -> Option<()> {
        let tenancy = ledger.tenancy.get()?;
        self.threads += 1;
        // SAFETY: the sweep holds the lock, without which the tenant cannot end.
        let node = unsafe { Position::of(&tenancy) }?.node;
        let is_asleep = (self.spent < BUDGET).then(|| self.is_asleep(ledger, tenancy.thread));
        let header = tables.header();
        let wall = tables.wall(node)?;
        wall.add(header, elapsed_ns);
        if let Some(is_asleep) = is_asleep {
            wall.asked_ns.add(elapsed_ns);
            wall.asleep_ns.add(if is_asleep { elapsed_ns } else { 0 });
        }
        Some(())
    }

    /// The cheap questions first: has it run at all, and is it running this moment?
    fn is_asleep(&mut self, ledger: &Ledger, thread: ThreadId) -> bool {
        let cpu_ns = Clock::cpu(thread).now_ns();
        self.spent += 1;
        if ledger.sampled_cpu_ns.replace(cpu_ns) == cpu_ns {
            return true;
        }
        self.spent += 1;
        if Clock::cpu(thread).now_ns() != cpu_ns {
            return false;
        }
        self.spent += COST_OF_STATUS_FILE;
        !thread.is_runnable()
    }
}

impl Wall {
    fn add(&self, header: &Header, elapsed_ns: u64) {
        self.ticks.add(1);
        self.wall_ns.add(elapsed_ns);
        if let Some(is_stale) = header.flat_tally_is_stale(&self.flat_generation) {
            if is_stale {
                self.flat_wall_ns.set(0);
            }
            self.flat_wall_ns.add(elapsed_ns);
        }
    }
}
