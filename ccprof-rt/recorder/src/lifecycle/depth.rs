//! Whether a thread has used half of its stack.

use super::local::local;
use crate::sys::stack;
use crate::sys::thread::ThreadId;

/// What is assumed of a thread that the recorder did not see start.
const UNKNOWN_SIZE: usize = 1 << 20;
/// The main thread's may have no limit.
const LARGEST_SIZE: usize = 2 << 30;

/// All zeros until the thread has begun.
#[derive(Clone, Copy)]
pub struct Extent {
    top: usize,
    size: usize,
    may_grow: bool,
}

/// Notes the size of the stack that the calling thread is near the top of, unless it is known.
pub(super) fn note_stack(size: Option<usize>) {
    if local().extent.get().top != 0 {
        return;
    }
    let is_main = size.is_none() && ThreadId::current().is_main();
    let size = size.or(is_main.then(stack::main_limit));
    set(Extent {
        top: stack::pointer(),
        size: size.unwrap_or(UNKNOWN_SIZE),
        may_grow: is_main,
    });
}

fn set(extent: Extent) {
    let half = extent.size.min(LARGEST_SIZE) / 2;
    local().extent.set(extent);
    local().stack_middle.set(extent.top.saturating_sub(half));
}

/// A quick test, which is also true on any other stack at a lower address, such as a coroutine's.
#[inline(always)]
pub fn may_be_deep() -> bool {
    stack::pointer() < super::local::stack_middle()
}

pub fn is_deep() -> bool {
    let mut extent = local().extent.get();
    // At start-up it was too early to tell.
    if extent.may_grow {
        (extent.size, extent.may_grow) = (stack::main_size(extent.size), false);
        set(extent);
    }
    may_be_deep() && stack::pointer() > extent.top.saturating_sub(extent.size)
}
