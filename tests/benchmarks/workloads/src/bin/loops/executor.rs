//! The least that can run a future.

use std::hint::black_box;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};

/// Polls until ready. As in a real executor, each poll is a call that the optimiser cannot see into.
#[inline(always)]
pub fn block_on(future: impl Future<Output = u64>) -> u64 {
    let future: Pin<&mut dyn Future<Output = u64>> = pin!(future);
    let mut future = black_box(future);
    let mut context = Context::from_waker(Waker::noop());
    loop {
        if let Poll::Ready(output) = future.as_mut().poll(&mut context) {
            return output;
        }
    }
}

/// Returns `Pending` so many times. It wakes nobody, since [`block_on`] never sleeps.
pub struct PendingTimes(pub u64);

impl Future for PendingTimes {
    type Output = ();

    #[inline(always)]
    fn poll(mut self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<()> {
        if self.0 == 0 {
            return Poll::Ready(());
        }
        self.0 -= 1;
        Poll::Pending
    }
}
