//! Futures and iterators that run under the stack which made them, whoever drives them.

use core::mem::ManuallyDrop;
use core::pin::Pin;
use core::task::{Context, Poll};

use super::Switched;
use super::rarely::rarely;
use crate::format::{Node, Stack};
use crate::lifecycle::attach;
use crate::lifecycle::local::{current, ledger_address};

/// A value that is worked on, and dropped, under the stack that wrapped it.
pub struct InStack<T> {
    /// The stack's node in the thread that last used it: there, coming back takes one comparison.
    node: &'static Node,
    inner: ManuallyDrop<T>,
}

/// The calling thread's node for the same stack; the current one if there is no stack.
pub(super) extern "C" fn in_this_thread(node: &'static Node) -> &'static Node {
    // Before the caller saves the current node, or it would restore a detached one.
    attach();
    node.stack().map_or_else(current, Stack::own_node)
}

impl<T> InStack<T> {
    /// Captures the current stack.
    #[inline]
    pub fn new(inner: T) -> Self {
        Stack::current();
        Self {
            node: current(),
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
        if self.node.owner != ledger_address() {
            self.node = rarely(in_this_thread, self.node);
        }
        let _restore = Switched::to(self.node);
        work(&mut self.inner)
    }
}

impl<T: Clone> Clone for InStack<T> {
    fn clone(&self) -> Self {
        Self {
            node: self.node,
            inner: self.inner.clone(),
        }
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
        // SAFETY: `ManuallyDrop` makes this its only drop, and it is in place, as pinning asks.
        self.with_mut(|inner| unsafe { core::ptr::drop_in_place(inner) });
    }
}
