//! Entering a function whose recursion the optimiser may have made a loop.
//!
//! To leave a centre is work after the function's last call, which then cannot be a jump. So such a
//! function has its body twice, with a guard and without, and each entry picks one:
//!
//! - In direct recursion the stack does not change, so there is nothing to restore.
//! - In a cycle of several centres, guards are kept until half of the thread's stack is used, which
//!   is several times a plain build's stack. From there on the cycle's centres are entered and not
//!   left, until one that has a guard returns. That is exact if their calls are tail calls.

use core::ptr;
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::enter::{Guard, count_entry};
use super::rarely::rarely;
use crate::format::{Flag, Node, Stack};
use crate::lifecycle::local::{current, set_current};
use crate::lifecycle::{depth, header};
use crate::record::Centre;

/// Evaluates a function's block, or a call of the closure that holds one, in a centre.
///
/// If the optimiser merged the ends of the two copies, it would no longer see the tail call in
/// `f()?; Ok(())` or `f() + 1`. So the guarded copy leaves by `return`, with a value that is opaque.
/// The arm that is never taken keeps that `return` from being unreachable code.
#[macro_export]
macro_rules! recursive {
    ($centre:expr, $body:tt) => {
        match $crate::enter_recursive($centre) {
            entry if entry.needs_guard() => match entry.guard() {
                _guard => {
                    return $crate::opaque(match () {
                        () if true => $body,
                        () => $crate::never_taken(),
                    });
                }
            },
            _ => $body,
        }
    };
}

/// Hides a value that is returned in registers from the optimiser. `black_box` would expose an address on
/// the stack, which keeps calls from being jumps.
#[inline(always)]
pub fn opaque<T>(value: T) -> T {
    if const { matches!(size_of::<T>(), 1..=16) } {
        let value = core::mem::ManuallyDrop::new(value);
        // SAFETY: the value is moved out, and never used again.
        unsafe { ptr::read_volatile(&*value) }
    } else {
        value
    }
}

/// An expression of any type that, for the compiler's lints, does not diverge.
#[inline(always)]
pub fn never_taken<T>() -> T {
    loop {
        core::hint::spin_loop();
    }
}

/// Gives a closure the return type that `output` stands for, and lets it return what it borrows.
#[inline(always)]
pub fn body<R, F: FnOnce() -> R>(_output: [fn() -> R; 0], body: F) -> F {
    body
}

/// An entry that has been counted.
#[derive(Clone, Copy)]
pub struct Entry {
    from: &'static Node,
    to: &'static Node,
    needs_guard: bool,
}

impl Entry {
    /// If not, the stack reached is current already.
    #[inline(always)]
    pub fn needs_guard(self) -> bool {
        self.needs_guard
    }

    /// Makes the stack reached current.
    #[inline(always)]
    pub fn guard(self) -> Guard {
        Guard::new(self.from, self.to)
    }
}

/// Counts an entry of `centre`.
#[inline(always)]
pub fn enter_recursive(centre: &'static Centre) -> Entry {
    let (from, to) = count_entry(centre);
    let is_idle = ptr::eq(from, to) && !cfg!(ccprof_latency);
    let needs_guard = !(is_idle || depth::may_be_deep() && ptr::eq(rarely(enter_for_good, to), to));
    Entry {
        from,
        to,
        needs_guard,
    }
}

/// By frame, whether a back edge has cut it off a stack in a thread that was deep.
static IS_IN_CYCLE: [AtomicBool; 1 << 14] = [const { AtomicBool::new(false) }; _];

fn is_in_cycle(stack: &Stack) -> &'static AtomicBool {
    &IS_IN_CYCLE[stack.frame_id as usize % IS_IN_CYCLE.len()]
}

/// Makes `to` current and returns it, if it needs no guard. Otherwise it returns another node.
///
/// What a cycle merely calls keeps its guard, so the costs after that call go to the right stack.
#[inline(never)]
extern "C" fn enter_for_good(to: &'static Node) -> &'static Node {
    let refusal = &crate::record::DETACHED;
    let (Some(from), Some(reached), Some(header)) = (current().stack(), to.stack(), header())
    else {
        return refusal;
    };
    let is_back_edge = reached.depth <= from.depth;
    if !depth::is_deep() || !(is_back_edge || is_in_cycle(reached).load(Relaxed)) {
        return refusal;
    }
    core::iter::successors(Some(from), |stack| stack.parent.follow())
        .take_while(|stack| stack.depth > reached.depth)
        .map(is_in_cycle)
        .filter(|mark| !mark.load(Relaxed))
        .for_each(|mark| mark.store(true, Relaxed));
    if !header.has(Flag::CentresNotLeft) {
        header.raise(Flag::CentresNotLeft);
    }
    set_current(to);
    to
}
