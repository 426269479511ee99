//! Futures and iterators that carry the stack which made them.

use core::iter::FusedIterator;
use core::pin::Pin;
use core::task::{Context, Poll};

#[cfg(ccprof)]
use __ccprof::InStack as Carrier;

/// Adds [`in_current_stack`](Self::in_current_stack) to futures and iterators.
///
/// ```
/// use ccprof_rt::InCurrentStack;
///
/// fn labels() -> impl Iterator<Item = String> {
///     (0..3).map(|n| n.to_string()).in_current_stack()
/// }
/// # assert_eq!(labels().collect::<String>(), "012");
/// ```
pub trait InCurrentStack: Sized {
    /// Charges each poll or step, and the drop, to the stack that is current now, whoever makes them.
    #[inline(always)]
    fn in_current_stack(self) -> InStack<Self> {
        InStack(Carrier::new(self))
    }
}

impl<T> InCurrentStack for T {}

/// Made by [`InCurrentStack::in_current_stack`]. One word larger than `T` in a profiled build.
#[must_use = "futures and iterators do nothing unless they are driven"]
#[derive(Clone)]
pub struct InStack<T>(Carrier<T>);

#[cfg(not(ccprof))]
#[derive(Clone)]
struct Carrier<T>(T);

#[cfg(not(ccprof))]
impl<T> Carrier<T> {
    #[inline(always)]
    fn new(inner: T) -> Self {
        Self(inner)
    }

    #[inline(always)]
    fn get_ref(&self) -> &T {
        &self.0
    }

    #[inline(always)]
    fn with_mut<R>(&mut self, work: impl FnOnce(&mut T) -> R) -> R {
        work(&mut self.0)
    }
}

/// The profiled one has a destructor, and borrows must be checked alike in both builds.
#[cfg(not(ccprof))]
impl<T> Drop for Carrier<T> {
    #[inline(always)]
    fn drop(&mut self) {}
}

impl<F: Future> Future for InStack<F> {
    type Output = F::Output;

    #[inline(always)]
    #[allow(unsafe_code)]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        // SAFETY: the inner future is pinned with its carrier, which drops it in place.
        unsafe {
            self.get_unchecked_mut()
                .0
                .with_mut(|inner| Pin::new_unchecked(inner).poll(context))
        }
    }
}

impl<I: Iterator> Iterator for InStack<I> {
    type Item = I::Item;

    #[inline(always)]
    fn next(&mut self) -> Option<I::Item> {
        self.0.with_mut(I::next)
    }

    #[inline(always)]
    fn nth(&mut self, n: usize) -> Option<I::Item> {
        self.0.with_mut(|inner| inner.nth(n))
    }

    #[inline(always)]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.get_ref().size_hint()
    }
}

impl<I: DoubleEndedIterator> DoubleEndedIterator for InStack<I> {
    #[inline(always)]
    fn next_back(&mut self) -> Option<I::Item> {
        self.0.with_mut(I::next_back)
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for InStack<I> {}

impl<I: FusedIterator> FusedIterator for InStack<I> {}

impl<T: core::fmt::Debug> core::fmt::Debug for InStack<T> {
    fn fmt(&self, formatter: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        self.0.get_ref().fmt(formatter)
    }
}
