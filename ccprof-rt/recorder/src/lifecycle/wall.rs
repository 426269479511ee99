//! Wall-clock time: a thread that looks at every other thread's current stack. It sends no
//! signal, so no blocking call of the program's is interrupted.

use core::ffi::c_void;

use super::with_process;
use crate::format::{Flag, Header};
use crate::record::{Ledger, Link, Tables};
use crate::sys::clock::{self, Clock};
use crate::sys::thread::{self, ThreadId};

const MEAN_PERIOD_NS: u64 = 4_000_000;
/// With many threads, samples are spaced so that taking them uses this fraction of one processor.
const REST_PER_WORK: u64 = 200;

pub(super) fn start(header: &Header) {
    header.wall_now_ns.set(Clock::MONOTONIC.now_ns());
    if thread::spawn_unseen(sample_for_ever) {
        header.raise(Flag::Wall);
    }
}

extern "C" fn sample_for_ever(_: *mut c_void) -> *mut c_void {
    thread::stand_apart(c"ccprof-wall");
    let own_cpu = Clock::cpu(ThreadId::current());
    let (mut work_ns, mut random) = (0, Clock::MONOTONIC.now_ns());
    loop {
        // An even period would fall into step with a program's own timers.
        random = random.wrapping_mul(6364136223846793005).wrapping_add(1);
        let period_ns = MEAN_PERIOD_NS.max(work_ns * REST_PER_WORK);
        clock::sleep(period_ns / 2 + (random >> 24) % period_ns);
        let before_ns = own_cpu.now_ns();
        with_process(|process| sample_all(&mut process.tables));
        work_ns = own_cpu.now_ns() - before_ns;
    }
}

fn sample_all(tables: &mut Tables) {
    let (last_ns, now_ns) = (&tables.header().wall_now_ns, Clock::MONOTONIC.now_ns());
    let elapsed_ns = now_ns.saturating_sub(last_ns.get());
    last_ns.set(now_ns);
    for ledger in tables.ledgers() {
        sample(tables, ledger, elapsed_ns);
    }
}

fn sample(tables: &mut Tables, ledger: &Ledger, elapsed_ns: u64) -> Option<()> {
    let tenancy = ledger.tenancy.get()?;
    let node = tenancy
        .current?
        .follow()
        .filter(|node| node.stack().is_some())
        .unwrap_or(tenancy.start);
    let clock = Clock::cpu(tenancy.thread);
    let cpu_ns = clock.now_ns();
    // The cheap questions first: has it run at all, and is it running this moment?
    let has_run = ledger.sampled_cpu_ns.replace(cpu_ns) != cpu_ns;
    let is_awake = has_run && (clock.now_ns() != cpu_ns || tenancy.thread.is_runnable());
    let wall = tables.wall(node)?;
    wall.ticks.add(1);
    wall.wall_ns.add(elapsed_ns);
    if !is_awake {
        wall.blocked_ns.add(elapsed_ns);
    }
    Some(())
}
