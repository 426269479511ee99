//! Each thread's own state: one block of fixed size, with no destructor.

use core::cell::{Cell, UnsafeCell};
use core::mem::MaybeUninit;
use core::num::NonZeroUsize;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;

use crate::format::{Counter, Link, Node, Stack, activity};
use crate::record::{Ledger, Tenancy};
use crate::sys::thread::ThreadId;
use crate::sys::timer::Timer;

pub use access::{
    current, is_in_allocator, ledger_address, local, set_current, set_in_allocator, stack_middle,
    wall_now_ns,
};

/// A new thread's is all zeros, except that `current` is [`DETACHED`](crate::record::DETACHED).
/// Under `ccprof_static_tls`, only assembly reads and writes its first two fields.
#[repr(C)]
struct State {
    /// The node of the current stack, in this thread's ledger. See [`current`].
    current: Link<Node>,
    in_allocator: AtomicBool,
    local: Local,
}

#[repr(C)]
pub struct Local {
    /// Set once `current` has left `DETACHED`.
    pub ledger: Cell<Option<&'static Ledger>>,
    /// Under `--wall`, the time of the latest sample: a clock that costs one load and is right on average.
    pub(super) wall_clock: Cell<Option<&'static Counter>>,
    /// The address that is halfway down the thread's stack.
    pub(super) stack_middle: Cell<usize>,
    pub(super) extent: Cell<super::depth::Extent>,
    /// Set while the thread adds to its ledger, or wants or holds the lock.
    pub busy: AtomicBool,
    /// Set while the thread holds the lock for a fork.
    pub(super) forking: Cell<bool>,
    pub(super) mask_before_fork: Cell<u64>,
    /// Set once the thread's exit hook has run.
    pub(super) ended: Cell<bool>,
    /// `NONE` until the recorder has met the thread.
    pub(super) id: Cell<ThreadId>,
    pub(super) timer: Cell<Option<Timer>>,
    pub(super) is_timer_paused: Cell<bool>,
    #[cfg(target_os = "linux")]
    pub(super) signal_stack: crate::sys::signal_stack::SignalStack,
    /// The ledger that the thread holds, which may be only until its name is known.
    pub(super) leased: Cell<Option<&'static Ledger>>,
    /// The stack that started the thread.
    pub(super) starter: Cell<Option<&'static Stack>>,
    /// The thread's CPU clock and ticks from before it had its present ledger.
    pub(super) before: Cell<(u64, u64)>,
    /// Set in a hooked pool's threads, which may take up anyone's job while they wait.
    pub is_in_pool: Cell<bool>,
    /// Under `--heap`, that of the ledger, once the thread has needed it.
    pub share: Cell<Option<&'static crate::heap::Share>>,
    /// Under `--ldv`, set while the thread is working on blocks.
    pub follows_blocks: Cell<bool>,
    /// See [`Arguments`](crate::Arguments).
    pub arguments: UnsafeCell<MaybeUninit<[u64; 16]>>,
}

/// For the calling thread's [`Tenancy::state`].
pub(super) fn state_address() -> NonZeroUsize {
    NonZeroUsize::new(access::state().expose_provenance()).unwrap_or(NonZeroUsize::MAX)
}

/// What the calling thread is doing, as it is interrupted.
#[cfg_attr(target_os = "macos", expect(dead_code))]
pub(super) fn activity() -> u32 {
    activity_of(local().busy.load(Relaxed), is_in_allocator())
}

fn activity_of(is_busy: bool, is_in_allocator: bool) -> u32 {
    match (is_busy, is_in_allocator) {
        (true, _) => activity::PROFILER,
        (_, true) => activity::ALLOCATOR,
        _ => activity::PROGRAM,
    }
}

/// Where another thread is.
pub(super) struct Position {
    pub node: &'static Node,
    #[cfg_attr(target_os = "linux", expect(dead_code))]
    pub activity: u32,
}

impl Position {
    /// # Safety
    /// The tenant must not end meanwhile.
    pub unsafe fn of(tenancy: &Tenancy) -> Option<Self> {
        let state = core::ptr::with_exposed_provenance::<State>(tenancy.state?.get());
        // SAFETY: the state lasts as long as its thread, and the field that is borrowed is atomic.
        let ((node, is_in_allocator), is_busy) =
            unsafe { (access::look_at(state), (*state).local.busy.load(Relaxed)) };
        Some(Self {
            node: node.stack().map_or(tenancy.start, |_| node),
            activity: activity_of(is_busy, is_in_allocator),
        })
    }
}

/// Addresses the block straight from the thread pointer. With `thread_local!`, a library crate is
/// compiled as if each access called `__tls_get_addr`, and saves its registers for that.
///
/// The block must be in the static TLS, of which a library loaded by `dlopen` gets little, so the
/// tool does not choose this for a workspace that builds one.
#[cfg(ccprof_static_tls)]
mod access {
    use core::arch::{asm, global_asm};
    use core::mem::offset_of;

    use super::{Counter, Local, Node, State};

    global_asm!(
        ".pushsection .tdata.__ccprof_local, \"awT\", @progbits",
        ".globl __ccprof_local",
        ".balign {align}",
        "__ccprof_local:",
        ".quad {detached}",
        ".zero {size} - 8",
        ".size __ccprof_local, {size}",
        ".popsection",
        align = const align_of::<State>(),
        size = const size_of::<State>(),
        detached = sym crate::record::DETACHED,
    );

    /// From the thread pointer to the block; the linker makes it a constant. It is not `pure`, or
    /// the compiler would keep it in a saved register from entry to exit.
    #[inline(always)]
    fn offset() -> usize {
        let offset;
        // SAFETY: it reads an entry of the offset table, which never changes.
        unsafe {
            asm!("mov {}, [rip + __ccprof_local@GOTTPOFF]", out(reg) offset, options(nomem, nostack, preserves_flags))
        };
        offset
    }

    #[inline(always)]
    pub(super) fn state() -> *const State {
        let thread_pointer: *const State;
        // SAFETY: `fs:[0]` is the thread pointer.
        unsafe {
            asm!("mov {}, fs:[0]", out(reg) thread_pointer, options(pure, readonly, nostack, preserves_flags))
        };
        thread_pointer.wrapping_byte_add(offset())
    }

    #[inline(always)]
    pub fn local() -> &'static Local {
        // SAFETY: `Local` is not `Sync`, so the reference stays in the thread that the block lasts for.
        unsafe { &(*state()).local }
    }

    // No Rust code reads or writes `current` and `in_allocator`. They are private to the blocks below, which
    // are not `pure` and so keep their order. So these can say `nomem`, and leave the program's own loads
    // and stores to the optimiser.

    /// # Safety
    /// It must be the state of a live thread.
    pub(super) unsafe fn look_at(state: *const State) -> (&'static Node, bool) {
        let (node, is_in_allocator): (*const Node, u8);
        // SAFETY: the caller's promise, and the first field always points to a node. A load acquires here.
        unsafe {
            asm!(
                "mov {node}, [{state}]",
                "mov {inside}, [{state} + {field}]",
                state = in(reg) state,
                node = out(reg) node,
                inside = out(reg_byte) is_in_allocator,
                field = const offset_of!(State, in_allocator),
                options(nostack, preserves_flags),
            );
            (&*node, is_in_allocator != 0)
        }
    }

    #[inline(always)]
    pub fn is_in_allocator() -> bool {
        let is_inside: u8;
        // SAFETY: it reads that field.
        unsafe {
            asm!(
                "mov {}, fs:[{} + {field}]",
                lateout(reg_byte) is_inside,
                in(reg) offset(),
                field = const offset_of!(State, in_allocator),
                options(nomem, nostack, preserves_flags),
            );
        }
        is_inside != 0
    }

    #[inline(always)]
    pub fn current() -> &'static Node {
        let node: *const Node;
        // SAFETY: the first field always points to a node.
        unsafe {
            asm!("mov {}, fs:[{}]", lateout(reg) node, in(reg) offset(), options(nomem, nostack, preserves_flags));
            &*node
        }
    }

    #[inline(always)]
    pub fn set_current(node: &'static Node) {
        // SAFETY: it writes the first field.
        unsafe {
            asm!("mov fs:[{}], {}", in(reg) offset(), in(reg) core::ptr::from_ref(node).expose_provenance(), options(nomem, nostack, preserves_flags))
        };
    }

    #[inline(always)]
    pub fn set_in_allocator<const INSIDE: bool>() {
        // SAFETY: it writes a `bool` to that field.
        unsafe {
            asm!(
                "mov byte ptr fs:[{} + {field}], {inside}",
                in(reg) offset(),
                field = const offset_of!(State, in_allocator),
                inside = const INSIDE as u8,
                options(nomem, nostack, preserves_flags),
            );
        }
    }

    #[inline(always)]
    fn word<const FIELD: usize>() -> u64 {
        let word;
        // SAFETY: the callers below name fields of this size.
        unsafe {
            asm!(
                "mov {}, fs:[{} + {field}]",
                lateout(reg) word,
                in(reg) offset(),
                field = const FIELD,
                options(readonly, nostack, preserves_flags),
            );
        }
        word
    }

    /// What [`Node::owner`] is for this thread's nodes; zero without a ledger.
    #[inline(always)]
    pub fn ledger_address() -> u64 {
        word::<{ offset_of!(State, local.ledger) }>()
    }

    #[inline(always)]
    pub fn stack_middle() -> usize {
        word::<{ offset_of!(State, local.stack_middle) }>() as usize
    }

    #[inline(always)]
    pub fn wall_now_ns() -> Option<u64> {
        let clock = core::ptr::with_exposed_provenance::<Counter>(word::<
            { offset_of!(State, local.wall_clock) },
        >() as usize);
        // SAFETY: that field is null or a `'static` reference.
        unsafe { clock.as_ref() }.map(Counter::get)
    }
}

#[cfg(not(ccprof_static_tls))]
mod access {
    use core::sync::atomic::Ordering::{Acquire, Relaxed, SeqCst};
    use core::sync::atomic::compiler_fence;

    use super::{Counter, Link, Local, Node, State};
    use crate::record::{DETACHED, address};

    std::thread_local! {
        static STATE: State = const {
            // SAFETY: zeros are valid for every field.
            State { current: Link::to(&DETACHED), ..unsafe { core::mem::zeroed() } }
        };
    }

    #[inline(always)]
    pub(super) fn state() -> *const State {
        STATE.with(core::ptr::from_ref)
    }

    #[inline(always)]
    pub fn local() -> &'static Local {
        // SAFETY: `Local` is not `Sync`, so the reference stays in the thread that it lasts for.
        unsafe { &(*state()).local }
    }

    /// # Safety
    /// It must be the state of a live thread.
    pub(super) unsafe fn look_at(state: *const State) -> (&'static Node, bool) {
        // SAFETY: the caller's promise, and both fields are atomic.
        let (current, in_allocator) = unsafe { (&(*state).current, &(*state).in_allocator) };
        let node = current.load(Acquire).unwrap_or(&DETACHED);
        (node, in_allocator.load(Relaxed))
    }

    #[inline(always)]
    pub fn is_in_allocator() -> bool {
        STATE.with(|state| state.in_allocator.load(Relaxed))
    }

    #[inline(always)]
    pub fn current() -> &'static Node {
        // SAFETY: the field always points to a node.
        STATE.with(|state| unsafe { state.current.follow().unwrap_unchecked() })
    }

    /// The fences keep a store where the tick handler must see it.
    #[inline(always)]
    fn in_place(store: impl FnOnce(&State)) {
        compiler_fence(SeqCst);
        STATE.with(store);
        compiler_fence(SeqCst);
    }

    #[inline(always)]
    pub fn set_current(node: &'static Node) {
        in_place(|state| state.current.point_at(node));
    }

    #[inline(always)]
    pub fn set_in_allocator<const INSIDE: bool>() {
        in_place(|state| state.in_allocator.store(INSIDE, Relaxed));
    }

    /// What [`Node::owner`] is for this thread's nodes; zero without a ledger.
    #[inline(always)]
    pub fn ledger_address() -> u64 {
        local().ledger.get().map_or(0, address)
    }

    #[inline(always)]
    pub fn stack_middle() -> usize {
        local().stack_middle.get()
    }

    #[inline(always)]
    pub fn wall_now_ns() -> Option<u64> {
        local().wall_clock.get().map(Counter::get)
    }
}
