//! The futures of async centres.
//!
//! For `--wall`, one counts as suspended from when it has a stack until it is dropped, except
//! while it is polled.

use core::mem::ManuallyDrop;
use core::pin::Pin;
use core::task::{Context, Poll};

use super::Switched;
use super::enter::{count_entry, follow};
use super::in_stack::in_this_thread;
use super::rarely::rarely;
use super::stopwatch::Stopwatch;
use crate::format::Node;
use crate::lifecycle::header;
use crate::lifecycle::local::poll_key;
use crate::record::{Centre, DETACHED, address};

/// Enters `centre` now, which must be during the first poll of the function that calls this.
#[inline(always)]
pub fn call_async<F: Future>(
    centre: &'static Centre,
    future: F,
) -> impl Future<Output = F::Output> {
    InCentre::new(suspend(count_entry(centre).1), Made, future)
}

/// Enters `centre` at the first poll.
#[inline(always)]
pub fn enter_at_first_poll<F: Future>(
    centre: &'static Centre,
    future: F,
) -> impl Future<Output = F::Output> {
    InCentre::new(&DETACHED, Counted(centre), future)
}

/// Runs under `centre` from the first poll, with no entry: the call that made the future had one.
#[inline(always)]
pub fn continue_async<F: Future>(
    centre: &'static Centre,
    future: F,
) -> impl Future<Output = F::Output> {
    InCentre::new(&DETACHED, Uncounted(centre), future)
}

/// How a future gets its stack at its first poll.
trait Entry: Copy {
    /// Whether the future is the call, for `--latency`.
    const TIMED: bool = true;

    /// `None` if it had its stack from the start.
    fn enter(self) -> Option<&'static Node>;
}

#[derive(Clone, Copy)]
struct Made;

impl Entry for Made {
    #[inline(always)]
    fn enter(self) -> Option<&'static Node> {
        None
    }
}

#[derive(Clone, Copy)]
struct Counted(&'static Centre);

impl Entry for Counted {
    #[inline(always)]
    fn enter(self) -> Option<&'static Node> {
        Some(count_entry(self.0).1)
    }
}

#[derive(Clone, Copy)]
struct Uncounted(&'static Centre);

impl Entry for Uncounted {
    const TIMED: bool = false;

    #[inline]
    fn enter(self) -> Option<&'static Node> {
        Some(
            follow(address(self.0), |tables, stack| {
                tables.push_centre(stack, self.0)
            })
            .target(),
        )
    }
}

struct InCentre<F, E> {
    /// As in [`InStack`](super::InStack); detached until it has a stack.
    node: &'static Node,
    entry: E,
    stopwatch: Stopwatch,
    future: ManuallyDrop<F>,
}

impl<F, E> InCentre<F, E> {
    #[inline(always)]
    fn new(node: &'static Node, entry: E, future: F) -> Self {
        Self {
            node,
            entry,
            stopwatch: Stopwatch::start(),
            future: ManuallyDrop::new(future),
        }
    }

    #[inline(always)]
    fn resume(&mut self) -> &'static Node {
        extern "C" fn slowly(node: &'static Node) -> &'static Node {
            let own = in_this_thread(node);
            if is_wall_sampled() && node.stack().is_some() {
                note_suspension(own, -1);
            }
            own
        }
        if self.node.owner != poll_key() {
            self.node = rarely(slowly, self.node);
        }
        self.node
    }
}

impl<F: Future, E: Entry> Future for InCentre<F, E> {
    type Output = F::Output;

    #[inline(always)]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        // SAFETY: nothing is moved out.
        let this = unsafe { self.get_unchecked_mut() };
        if core::ptr::eq(this.node, &DETACHED)
            && let Some(node) = this.entry.enter()
        {
            (this.node, this.stopwatch) = (suspend(node), Stopwatch::start());
        }
        let polled = Polled(this.resume());
        let _restore = Switched::to(polled.0);
        // SAFETY: the inner future is pinned with the wrapper, and dropped in place.
        let poll = unsafe { Pin::new_unchecked(&mut *this.future) }.poll(context);
        if E::TIMED && poll.is_ready() {
            this.stopwatch.stop(polled.0);
        }
        poll
    }
}

impl<F, E> Drop for InCentre<F, E> {
    #[inline(always)]
    fn drop(&mut self) {
        let _restore = Switched::to(self.resume());
        // SAFETY: it is not used again.
        unsafe { ManuallyDrop::drop(&mut self.future) };
    }
}

/// Suspends a future after a poll, even one that panics.
struct Polled(&'static Node);

impl Drop for Polled {
    #[inline(always)]
    fn drop(&mut self) {
        suspend(self.0);
    }
}

#[inline(always)]
fn is_wall_sampled() -> bool {
    poll_key() & 1 != 0
}

#[inline(always)]
fn suspend(node: &'static Node) -> &'static Node {
    extern "C" fn slowly(node: &'static Node) -> &'static Node {
        note_suspension(node, 1);
        node
    }
    if is_wall_sampled() {
        rarely(slowly, node);
    }
    node
}

/// Notes that one more, or one less, future of `node` is suspended. The time is that of the last
/// wall-clock sample, which costs no clock and is right on average.
fn note_suspension(node: &Node, change: i64) {
    if let Some(header) = header() {
        node.suspended.add(change as u64);
        node.suspended_ns
            .add(header.wall_now_ns.get().wrapping_mul(-change as u64));
    }
}
