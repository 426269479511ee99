//! A thread begins, attaches to a ledger and ends.
//!
//! It attaches at its first entry or allocation, since only then has it set its name. Whatever must be
//! counted before that goes to a ledger that it only leases.

use core::ffi::c_void;

use super::local::{local, set_current, state_address};
use super::{Process, header, ticks, with_process};
use crate::format::{Flag, Header, Node, frame_kind};
use crate::record::{DETACHED, Ledger, Tables, Tenancy};
use crate::sys::KeptErrno;
use crate::sys::thread::{self, ThreadId};
use crate::sys::timer::Timer;

/// Starts the calling thread's ticks. What its clocks showed until now counts only if it `is_new`:
/// a process keeps its clocks across `exec`.
pub(super) fn begin(header: &Header, is_new: bool) {
    let _errno = KeptErrno::keep();
    let Some((exit_hook, in_file)) =
        with_process(|process| (process.exit_hook, process.tables.log.file().is_some()))
    else {
        return;
    };
    let (local, id) = (local(), ThreadId::current());
    local.id.set(id);
    super::depth::note_stack(None);
    local.before.set(if is_new {
        (0, 0)
    } else {
        ticks::clocks(id, header)
    });

    super::process_clock::count_thread();
    exit_hook.arm();
    if in_file && !local.ended.get() {
        local.timer.set(Timer::new(id));
        match local.timer.get() {
            Some(timer) => local.is_timer_paused.set(!timer.resume_unless_blocked()),
            None => header.raise(Flag::NoTimer),
        }
    }
    if (header.has(Flag::Wall) || ticks::NEEDS_LEASE) && local.ledger.get().is_none() {
        // The thread may sleep before it does anything that would attach it.
        with_process(lease);
    }
}

/// The calling thread's ledger. Unless that is `None`, the current node is in it.
#[inline]
pub fn attach() -> Option<&'static Ledger> {
    local().ledger.get().or_else(attach_now)
}

#[cold]
fn attach_now() -> Option<&'static Ledger> {
    if local().id.get() == ThreadId::NONE {
        begin(header()?, false);
    }
    with_process(attach_locked)?
}

fn attach_locked(process: &mut Process) -> Option<&'static Ledger> {
    let local = local();
    // A signal handler may have come first.
    if local.ledger.get().is_none() {
        let ledger = lease(process)?;
        set_current(ledger.tenancy.get()?.start);
        let header = process.tables.header();
        local
            .wall_clock
            .set(header.has(Flag::Wall).then_some(&header.wall_now_ns));
        local.ledger.set(Some(ledger));
    }
    local.ledger.get()
}

/// Goes back to a lease. The thread must hold no node: no guard may have been made since it attached.
#[cfg(ccprof_ldv)]
pub fn detach() {
    let local = local();
    with_process(|_| {
        local.ledger.set(None);
        local.share.set(None);
        set_current(&DETACHED);
    });
}

/// Takes a ledger for the name that the thread has now.
pub(super) fn lease(process: &mut Process) -> Option<&'static Ledger> {
    let local = local();
    if let Some(provisional) = local.leased.take() {
        if let Some(tenancy) = provisional.tenancy.get() {
            let cpu_ns = provisional.record.cpu_ns.get();
            let counted_ns = cpu_ns.wrapping_sub(tenancy.cpu_offset_ns);
            local
                .before
                .set((counted_ns, provisional.ticks_charged.get()));
        }
        provisional.vacate();
    }
    if process.has_stragglers {
        process.has_stragglers = evict_stragglers(&process.tables);
    }
    let tables = &mut process.tables;
    let is_main = local.id.get().is_main();
    let own_name = thread::name();
    let name: &[u8] = match &*own_name {
        _ if is_main => b"main",
        name if *name == *process.default_name => b"(unnamed)",
        name => name,
    };
    let ledger = tables.vacant_ledger(name)?;
    let start = if tables.header().has(Flag::ThreadRoots) && !is_main {
        tables.below_root(tables.main, frame_kind::THREAD, ledger.name())
    } else {
        local.starter.get().unwrap_or(tables.main)
    };
    let start = ledger.node(tables, start);
    occupy(process, ledger, start);
    Some(ledger)
}

/// Frees the ledgers of threads that worked in the last round of destructors, and have gone since.
/// Says whether any such thread is still there.
fn evict_stragglers(tables: &Tables) -> bool {
    let mut is_any_left = false;
    for ledger in tables.ledgers() {
        match ledger.tenancy.get().filter(|it| it.state.is_none()) {
            Some(straggler) if straggler.thread.has_gone() => ledger.vacate(),
            Some(_) => is_any_left = true,
            None => {}
        }
    }
    is_any_left
}

pub(super) fn occupy(process: &mut Process, ledger: &'static Ledger, start: &'static Node) {
    let local = local();
    process.has_stragglers |= local.ended.get();
    let (cpu_ns, ticks) = local.before.get();
    ledger.ticks_charged.set(ticks);
    ledger.tenancy.set(Some(Tenancy {
        thread: local.id.get(),
        cpu_offset_ns: ledger.record.cpu_ns.get().wrapping_sub(cpu_ns),
        tick_offset: ledger.record.due_ticks.get().wrapping_sub(ticks),
        // A thread that is back for another destructor may not get another exit hook.
        state: (!local.ended.get()).then(state_address),
        start,
    }));
    local.leased.set(Some(ledger));
}

/// The exit hook. A later destructor that allocates makes the thread begin and end once more.
pub(super) extern "C" fn end(_: *mut c_void) {
    let local = local();
    // The main thread is here only after `pthread_exit`. The process then ends with its last thread,
    // which must be one of the program's.
    if local.id.get().is_main() {
        for _ in super::own_threads().filter(|thread| thread.dismiss()) {
            header().inspect(|header| header.raise(Flag::SamplingEnded));
        }
    }
    if let Some(timer) = local.timer.take() {
        timer.stop();
    }
    #[cfg(target_os = "linux")]
    local.signal_stack.release();
    with_process(|process| {
        if let Some(ledger) = attach_locked(process) {
            ticks::settle_and_check(ledger, process.tables.header());
            ledger.vacate();
        }
        local.ledger.set(None);
        local.share.set(None);
        local.leased.set(None);
        set_current(&DETACHED);
        local.id.set(ThreadId::NONE);
        local.ended.set(true);
    });
}
