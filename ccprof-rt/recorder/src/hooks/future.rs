//! The futures of async centres.
//!
//! The functions that make one are not `inline(always)`: unoptimised, each copy of the future on
//! its way in would stay in the frame of the function that awaits it.

use core::mem::ManuallyDrop;
use core::pin::Pin;
use core::ptr;
use core::task::{Context, Poll};

use super::Switched;
use super::enter::{count_entry, follow};
use super::in_stack::in_this_thread;
use super::rarely::rarely;
use super::stopwatch::Stopwatch;
use crate::format::Node;
use crate::lifecycle::local::{ledger_address, wall_now_ns};
use crate::record::{Centre, DETACHED, Stacks, address};

/// Enters `centre` now, which must be during the first poll of the function that calls this.
#[inline]
pub fn call_async<F: Future>(
    centre: &'static Centre,
    future: F,
) -> impl Future<Output = F::Output> {
    InCentre::new(count_entry(centre).1, Made, Stopwatch::start(), future)
}

/// Enters `centre` at the first poll.
#[inline]
pub fn enter_at_first_poll<F: Future>(
    centre: &'static Centre,
    future: F,
) -> impl Future<Output = F::Output> {
    InCentre::new(&DETACHED, Counted(centre), Stopwatch::STOPPED, future)
}

/// Runs under `centre` from the first poll, with no entry: the call that made the future had one.
#[inline]
pub fn continue_async<F: Future>(
    centre: &'static Centre,
    future: F,
) -> impl Future<Output = F::Output> {
    InCentre::new(&DETACHED, Uncounted(centre), Stopwatch::STOPPED, future)
}

/// How a future gets its stack at its first poll.
trait Entry: Copy {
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
    #[inline]
    fn enter(self) -> Option<&'static Node> {
        Some(
            follow(address(self.0), |busy, stack| {
                busy.push_centre(stack, self.0)
            })
            .target(),
        )
    }
}

/// A future's node in the thread that last polled it, or `DETACHED` until it has a stack. The low
/// bit is set while `--wall` counts it as suspended; a field for that would take another word.
struct Place(usize);

impl Place {
    #[inline(always)]
    fn new(node: &'static Node) -> Self {
        Self(ptr::from_ref(node).expose_provenance())
    }

    /// The calling thread's node.
    #[inline(always)]
    fn resume(&mut self) -> &'static Node {
        // SAFETY: without its low bit, it is the address that `new` was given.
        let mut node = unsafe { &*ptr::with_exposed_provenance::<Node>(self.0 & !1) };
        if node.owner != ledger_address() {
            node = rarely(in_this_thread, node);
            self.0 = Self::new(node).0 | self.0 & 1;
        }
        if self.0 & 1 != 0 {
            crate::hint::cold_path();
            self.0 ^= 1;
            node.note_suspension(-1, wall_now_ns().unwrap_or(0));
        }
        node
    }

    /// `node` is what `resume` gave.
    #[inline(always)]
    fn suspend(&mut self, node: &'static Node) {
        if let Some(now_ns) = wall_now_ns() {
            crate::hint::cold_path();
            self.0 |= 1;
            node.note_suspension(1, now_ns);
        }
    }
}

impl Node {
    /// One more, or one less, of this stack's futures is suspended.
    #[inline(always)]
    fn note_suspension(&self, change: i64, now_ns: u64) {
        self.suspended.add(change as u64);
        self.suspended_ns.add(now_ns.wrapping_mul(-change as u64));
    }
}

struct InCentre<F, E> {
    place: Place,
    entry: E,
    stopwatch: Stopwatch,
    future: ManuallyDrop<F>,
}

impl<F, E> InCentre<F, E> {
    #[inline(always)]
    fn new(node: &'static Node, entry: E, stopwatch: Stopwatch, future: F) -> Self {
        Self {
            place: Place::new(node),
            entry,
            stopwatch,
            future: ManuallyDrop::new(future),
        }
    }
}

impl<F: Future, E: Entry> Future for InCentre<F, E> {
    type Output = F::Output;

    #[inline(always)]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        // SAFETY: nothing is moved out.
        let this = unsafe { self.get_unchecked_mut() };
        if this.place.0 == Place::new(&DETACHED).0
            && let Some(node) = this.entry.enter()
        {
            (this.place, this.stopwatch) = (Place::new(node), Stopwatch::start());
        }
        let node = this.place.resume();
        let _restore = Switched::to(node);
        // SAFETY: the inner future is pinned with the wrapper, and dropped in place.
        let poll = unsafe { Pin::new_unchecked(&mut *this.future) }.poll(context);
        match poll {
            Poll::Pending => this.place.suspend(node),
            Poll::Ready(_) => this.stopwatch.stop(node),
        }
        poll
    }
}

impl<F, E> Drop for InCentre<F, E> {
    #[inline(always)]
    fn drop(&mut self) {
        let node = self.place.resume();
        let _restore = Switched::to(node);
        // A cancelled call took its time too.
        self.stopwatch.stop(node);
        // SAFETY: this is its only drop, and it is in place, as pinning asks.
        unsafe { ManuallyDrop::drop(&mut self.future) };
    }
}
