//! Futures and iterators that run under a stack of their own, whoever drives them.

use core::mem::ManuallyDrop;
use core::pin::Pin;
use core::task::{Context, Poll};

use super::Switched;
use super::enter::{count_entry, follow};
use super::stopwatch::Stopwatch;
use crate::format::{Node, Stack};
use crate::lifecycle::local::{current, ledger_address};
use crate::lifecycle::{header, samples_wall};
use crate::record::{Centre, DETACHED, address};

/// A stack, held as its node in the thread that last used it: coming back to it in the same
/// thread takes one comparison.
#[derive(Clone, Copy)]
struct Carried(&'static Node);

impl Carried {
    /// Moves to the calling thread's node. `first` gives the node if there is none yet.
    #[inline(always)]
    fn bring_here(&mut self, first: impl FnOnce() -> &'static Node) -> &'static Node {
        #[inline(never)]
        fn moved(stack: &'static Stack) -> &'static Node {
            stack.own_node()
        }
        if self.0.owner.get() != ledger_address() {
            core::hint::cold_path();
            self.0 = self.0.stack().map_or_else(first, moved);
        }
        self.0
    }

    #[inline(always)]
    fn resume(&mut self) -> Switched {
        Switched::to(self.bring_here(current))
    }
}

/// A future or iterator that runs, and is dropped, under the stack that wrapped it.
pub struct InStack<T> {
    stack: Carried,
    inner: ManuallyDrop<T>,
}

impl<T> InStack<T> {
    /// Captures the current stack.
    #[inline]
    pub fn new(inner: T) -> Self {
        Stack::current();
        Self {
            stack: Carried(current()),
            inner: ManuallyDrop::new(inner),
        }
    }

    /// The wrapped value.
    pub fn get_ref(&self) -> &T {
        &self.inner
    }

    /// Works on the wrapped value under the captured stack.
    #[inline(always)]
    pub fn with_mut<R>(&mut self, work: impl FnOnce(&mut T) -> R) -> R {
        let _restore = self.stack.resume();
        work(&mut self.inner)
    }
}

impl<F: Future> Future for InStack<F> {
    type Output = F::Output;

    #[inline(always)]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        // SAFETY: the inner future is pinned with the wrapper, and dropped in place.
        unsafe {
            self.get_unchecked_mut()
                .with_mut(|inner| Pin::new_unchecked(inner).poll(context))
        }
    }
}

impl<T> Drop for InStack<T> {
    #[inline]
    fn drop(&mut self) {
        // A future that was never polled has no stack, and is dropped under the current one.
        let _restore = self.stack.resume();
        // SAFETY: it is not used again.
        unsafe { ManuallyDrop::drop(&mut self.inner) };
    }
}

/// How a centre's future gets its stack at its first poll.
trait Entry: Copy {
    /// Whether that was done already, as the future was made.
    const MADE: bool = false;
    /// Whether the future is the call, for `--latency`.
    const TIMED: bool = true;
    fn node(self) -> &'static Node;
}

#[derive(Clone, Copy)]
struct Made;

impl Entry for Made {
    const MADE: bool = true;

    #[inline(always)]
    fn node(self) -> &'static Node {
        current()
    }
}

#[derive(Clone, Copy)]
struct Counted(&'static Centre);

impl Entry for Counted {
    #[inline(always)]
    fn node(self) -> &'static Node {
        count_entry(self.0).1
    }
}

#[derive(Clone, Copy)]
struct Uncounted(&'static Centre);

impl Entry for Uncounted {
    const TIMED: bool = false;

    #[inline]
    fn node(self) -> &'static Node {
        follow(address(self.0), |tables, stack| {
            tables.push_centre(stack, self.0)
        })
        .target()
    }
}

/// The future of an async centre. For `--wall` it counts as suspended whenever it has a stack and
/// is not being polled.
struct InCentre<F, E: Entry> {
    future: InStack<F>,
    entry: E,
    stopwatch: Stopwatch,
}

impl<F, E: Entry> InCentre<F, E> {
    #[inline(always)]
    fn new(node: &'static Node, entry: E, future: F) -> Self {
        if E::MADE {
            note_suspension(node, 1);
        }
        let future = InStack {
            stack: Carried(node),
            inner: ManuallyDrop::new(future),
        };
        Self {
            future,
            entry,
            stopwatch: Stopwatch::start(),
        }
    }
}

impl<F: Future, E: Entry> Future for InCentre<F, E> {
    type Output = F::Output;

    #[inline(always)]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        // SAFETY: nothing is moved out, and the inner future is pinned with the wrapper.
        let Self {
            future,
            entry,
            stopwatch,
        } = unsafe { self.get_unchecked_mut() };
        let node = future.stack.bring_here(|| {
            let node = entry.node();
            *stopwatch = Stopwatch::start();
            note_suspension(node, 1);
            node
        });
        let _polling = Polling::start(node);
        let _restore = Switched::to(node);
        // SAFETY: as above.
        let poll = unsafe { Pin::new_unchecked(&mut *future.inner) }.poll(context);
        if E::TIMED && poll.is_ready() {
            stopwatch.stop(node);
        }
        poll
    }
}

impl<F, E: Entry> Drop for InCentre<F, E> {
    #[inline(always)]
    fn drop(&mut self) {
        if samples_wall() && self.future.stack.0.stack().is_some() {
            note_suspension(self.future.stack.bring_here(current), -1);
        }
    }
}

/// A break in a future's suspension.
struct Polling(&'static Node);

impl Polling {
    #[inline(always)]
    fn start(node: &'static Node) -> Self {
        note_suspension(node, -1);
        Self(node)
    }
}

impl Drop for Polling {
    #[inline(always)]
    fn drop(&mut self) {
        note_suspension(self.0, 1);
    }
}

/// Notes that one more, or one less, future of `node` is suspended. The time is that of the last
/// wall-clock sample, which costs no clock and is right on average.
#[inline(always)]
fn note_suspension(node: &'static Node, change: i64) {
    if samples_wall() {
        core::hint::cold_path();
        if let Some(header) = header() {
            node.suspended.add(change as u64);
            node.suspended_ns
                .add(header.wall_now_ns.get().wrapping_mul(-change as u64));
        }
    }
}

/// Enters `centre` now, which must be during the first poll of the function that calls this.
#[inline(always)]
pub fn call_async<F: Future>(
    centre: &'static Centre,
    future: F,
) -> impl Future<Output = F::Output> {
    InCentre::new(count_entry(centre).1, Made, future)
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
