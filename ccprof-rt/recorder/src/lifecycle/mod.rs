//! The life of the process and of its threads: start-up, ticks, fork and exit.
//!
//! Nothing is saved at exit, since the counters are in the file already. The exit hook only adds
//! the status, and the CPU time since each thread's last tick.

pub mod depth;
mod fork;
pub mod local;
mod process_clock;
#[cfg(target_os = "linux")]
mod signals;
pub mod stand_ins;
mod thread;
mod ticks;
mod wall;

use core::ffi::CStr;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicBool, compiler_fence};

use crate::format::{
    DEFAULT_MAX_STACKS, DIR_VARIABLE, EXTENSION, Flag, Header, Link, MAX_STACKS_VARIABLE,
};
use crate::heap::{self, Following};
use crate::record::{Access, Log, Tables};
use crate::sys::clock::{self, Clock};
use crate::sys::lock::{Held, Lock};
use crate::sys::{self, KeptErrno, Path, process};

pub use thread::attach;
#[cfg(ccprof_ldv)]
pub use thread::detach;

/// What the build chose.
pub struct Settings {
    /// Whether to sample wall-clock time.
    pub wall: bool,
    /// What to follow in the heap.
    pub heap: Following,
    /// Whether threads start under their own names, and not under the stacks that started them.
    pub thread_roots: bool,
    /// Whether to record the command line, which may hold secrets.
    pub keep_args: bool,
    /// Sentences for the report, on what the build could not instrument.
    pub notes: &'static [&'static str],
    /// A line for each piece of code that `--auto` gave no centres.
    pub gaps: &'static str,
    /// The folder in which the program was compiled.
    pub workspace: &'static str,
    /// Its commit, toolchain and modes.
    pub build: &'static str,
    /// The path of `cargo-ccprof`, and a NUL.
    pub tool: &'static [u8],
}

pub struct Process {
    pub tables: Tables,
    pub tool: &'static CStr,
    exit_hook: sys::thread::ExitHook,
    /// The name that the kernel gives to threads which set none.
    default_name: sys::thread::Name,
    /// The monotonic and the fast clock at start-up.
    started: (u64, u64),
    /// Whether a ledger may be held by a thread that will get no other exit hook.
    has_stragglers: bool,
}

static PROCESS: Lock<Option<Process>> = Lock::new(None);
static HEADER: Link<Header> = Link::null();
static IS_ALLOCATOR_COUNTED: AtomicBool = AtomicBool::new(false);

fn own_threads() -> impl Iterator<Item = &'static sys::thread::Unseen> {
    [&wall::THREAD, &heap::census::THREAD]
        .into_iter()
        .chain(ticks::THREAD)
}

pub fn header() -> Option<&'static Header> {
    HEADER.follow()
}

/// Counts an entry or allocation that had nowhere to go.
pub fn count_lost() {
    if let Some(header) = header() {
        header.lost.0.fetch_add(1, Relaxed);
    }
}

/// Runs `work` under the lock. `None` before start-up, and in a signal handler that interrupted
/// the recorder.
pub fn with_process<R>(work: impl FnOnce(&mut Process) -> R) -> Option<R> {
    locking(|| Some(PROCESS.lock()), work)
}

/// The same for the tick handler, which must not wait: it may have interrupted `malloc`, whose
/// lock a forking thread wants while it holds ours.
#[cfg(target_os = "linux")]
fn try_with_process<R>(work: impl FnOnce(&mut Process) -> R) -> Option<R> {
    locking(|| PROCESS.try_lock(), work)
}

fn locking<R>(
    lock: fn() -> Option<Held<'static, Option<Process>>>,
    work: impl FnOnce(&mut Process) -> R,
) -> Option<R> {
    while_busy(|_| lock()?.as_mut().map(work))?
}

/// The calling thread, while its signal handlers are kept out of its ledger and from the lock.
pub struct Busy(&'static Header);

impl Access for Busy {
    fn header(&self) -> &'static Header {
        self.0
    }

    fn locked<R>(&mut self, work: impl FnOnce(&mut Tables) -> R) -> R {
        match PROCESS.lock().as_mut() {
            Some(process) => work(&mut process.tables),
            // There is a process before there is a header.
            None => process::abort(),
        }
    }
}

/// As [`with_process`], but it is left to `work` to take the lock.
pub fn while_busy<R>(work: impl FnOnce(&mut Busy) -> R) -> Option<R> {
    let (header, busy) = (header()?, &local::local().busy);
    // A handler that comes between the load and the store leaves the flag as it was.
    if busy.load(Relaxed) {
        return None;
    }
    busy.store(true, Relaxed);
    compiler_fence(SeqCst);
    let _errno = KeptErrno::keep();
    let result = work(&mut Busy(header));
    compiler_fence(SeqCst);
    busy.store(false, Relaxed);
    Some(result)
}

/// Starts recording, before `main`. Later calls do nothing.
pub fn start(settings: &Settings) {
    static HAS_STARTED: AtomicBool = AtomicBool::new(false);
    if HAS_STARTED.swap(true, Relaxed) {
        return;
    }
    let _errno = KeptErrno::keep();
    sys::real::look_up();
    let Some(process) = Process::new(settings) else {
        return;
    };
    let (header, in_file) = (process.tables.header(), process.tables.log.file().is_some());
    *PROCESS.lock() = Some(process);
    HEADER.point_at(header);
    process::at_fork(fork::prepare, fork::in_parent, fork::in_child);
    if IS_ALLOCATOR_COUNTED.load(Relaxed) {
        header.raise(Flag::AllocatorCounted);
    }
    if settings.thread_roots {
        header.raise(Flag::ThreadRoots);
    }
    if in_file {
        with_process(|process| {
            process.tables.describe_program(
                settings.workspace,
                settings.build,
                settings.notes,
                settings.gaps,
            );
            if settings.keep_args {
                process.tables.note_arguments();
            }
        });
        note_code();
        heap::start(header, settings.heap);
        if cfg!(ccprof_latency) {
            with_process(|process| process.calibrate_latency());
        }
        if settings.wall {
            wall::start(header);
        }
        ticks::start(header);
        process::handle_exit::<Exit>();
        process_clock::start();
    }
    attach();
    with_process(|process| process.tables.log.publish_all());
}

/// Runs before `main` in a program whose global allocator is a [`Counted`](crate::Counted). It comes
/// after [`start`] if a shared library made that call, or if the linker takes no priorities.
pub extern "C" fn note_counted_allocator() {
    IS_ALLOCATOR_COUNTED.store(true, Relaxed);
    header().inspect(|header| header.raise(Flag::AllocatorCounted));
}

impl Process {
    fn new(settings: &Settings) -> Option<Self> {
        // `MAIN` and `OVERFLOW` take two.
        let max_stacks = process::number(MAX_STACKS_VARIABLE, 3..=u32::MAX);
        let mut inherited = Path::new();
        let folder = process::variable(DIR_VARIABLE).or_else(|| {
            process::find_ancestors_folder(DIR_VARIABLE, EXTENSION, &mut inherited)?;
            Some(inherited.as_c_str())
        });
        let log = Log::create(folder, max_stacks.unwrap_or(DEFAULT_MAX_STACKS))?;
        let mut tables = Tables::new(log)?;
        if max_stacks.is_none() {
            tables.note_if_set(MAX_STACKS_VARIABLE, "a whole number from 3 to 4294967295");
        }
        Some(Self {
            tables,
            tool: CStr::from_bytes_until_nul(settings.tool).unwrap_or_default(),
            exit_hook: sys::thread::ExitHook::new(thread::end)?,
            default_name: sys::thread::name(),
            started: both_clocks(),
            has_stragglers: false,
        })
    }

    /// Finds the rate of the fast clock, to a thousandth at once and better the later it is called.
    fn calibrate_latency(&self) {
        let (start_ns, start) = self.started;
        while Clock::MONOTONIC.now_ns() < start_ns + 100_000 {}
        let (now_ns, now) = both_clocks();
        let unit_ns = (now_ns - start_ns) as f64 / now.wrapping_sub(start) as f64;
        self.tables.header().latency_unit_ns.set(unit_ns.to_bits());
    }
}

/// The monotonic and the fast clock at one moment: of a few tries, the least interrupted.
fn both_clocks() -> (u64, u64) {
    let read = || {
        (
            clock::fast_now(),
            Clock::MONOTONIC.now_ns(),
            clock::fast_now(),
        )
    };
    let tries = [read(), read(), read()];
    let (_, ns, fast) = tries
        .into_iter()
        .min_by_key(|(before, _, after)| after.wrapping_sub(*before))
        .unwrap_or_default();
    (ns, fast)
}

/// Records where each file is loaded, so that the tool can name addresses.
pub fn note_code() {
    // The loader's lock may be held for ever, by a thread that the fork left behind.
    if header().is_some_and(|header| header.has(Flag::Forked)) {
        return;
    }
    process::for_each_segment(&mut |segment| {
        with_process(|process| process.tables.note_segment(&segment));
    });
}

struct Exit;

impl process::OnExit for Exit {
    fn exit(status: Option<u8>) {
        let Some(header) = header() else { return };
        if let Some(status) = status {
            header.exit_status.store(status.into(), Relaxed);
            header.raise(Flag::HasStatus);
        }
        header.raise(Flag::Exited);
        heap::census::at_exit();
        note_code();
        process_clock::read();
        with_process(|process| {
            for ledger in process.tables.ledgers() {
                ticks::settle_and_check(ledger, header);
            }
            if cfg!(ccprof_latency) {
                process.calibrate_latency();
            }
        });
    }
}
