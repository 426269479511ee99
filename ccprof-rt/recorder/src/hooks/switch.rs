//! Making another stack current without an entry: closures, thunks, lazy statics and pools.

use core::marker::PhantomData;

use super::enter::follow;
use crate::format::{Node, Stack, frame_kind};
use crate::lifecycle::local::{current, local, set_current};
use crate::lifecycle::{attach, while_busy, with_process};
use crate::record::{EARLY_MAIN, Stacks, address};

/// Restores the earlier stack when dropped. It stays in its thread, as the node that it holds must.
#[must_use]
pub struct Switched(&'static Node, PhantomData<*const ()>);

impl Switched {
    #[inline(always)]
    pub(super) fn back_to(node: &'static Node) -> Self {
        Self(node, PhantomData)
    }

    /// `node` must be this thread's, or the current one.
    #[inline(always)]
    pub(super) fn to(node: &'static Node) -> Self {
        let switched = Self::back_to(current());
        set_current(node);
        switched
    }
}

impl Drop for Switched {
    #[inline(always)]
    fn drop(&mut self) {
        set_current(self.0);
    }
}

impl Stack {
    /// The current stack, for work that will run later or elsewhere.
    #[inline]
    pub fn current() -> &'static Stack {
        attach();
        let stack = current().stack().unwrap_or(&EARLY_MAIN);
        stack.note_captured();
        stack
    }

    /// Makes this stack current in place of the caller's, for a pool's job.
    #[inline]
    pub fn resume_job(&'static self) -> Switched {
        Switched::to(self.own_node())
    }

    /// The same for a thunk, which also belongs to a later `measure` that forces it.
    #[inline]
    pub fn resume(&'static self) -> Switched {
        #[cold]
        fn adopted(stack: &'static Stack, root: &'static Stack) -> &'static Stack {
            while_busy(|busy| busy.copy_under(root, stack)).unwrap_or(stack)
        }
        attach();
        match current().stack().map(Stack::root) {
            Some(root) if root.id > self.root().id => adopted(self, root).resume_job(),
            _ => self.resume_job(),
        }
    }

    /// Pushes what this stack does not share with the caller's, as for a closure.
    #[inline]
    pub fn enter_closure(&'static self) -> Switched {
        Switched::to(
            follow(address(self), |busy, caller| {
                busy.enter_closure(caller, self)
            })
            .target(),
        )
    }

    /// This stack's node in the calling thread's ledger.
    #[inline]
    pub(super) fn own_node(&'static self) -> &'static Node {
        #[cold]
        fn new_node(stack: &'static Stack) -> Option<&'static Node> {
            let ledger = attach()?;
            while_busy(|busy| ledger.node(busy, stack))
        }
        attach()
            .and_then(|ledger| ledger.known_node(self))
            .or_else(|| new_node(self))
            .unwrap_or_else(current)
    }
}

fn enter_below_root(kind: u32, name: &str) -> Switched {
    attach();
    let stack = current().stack().unwrap_or(&EARLY_MAIN);
    with_process(|process| process.tables.below_root(stack, kind, name.as_bytes()))
        .unwrap_or(stack)
        .resume_job()
}

/// Makes `MAIN;CAF` current, for the initialiser of a lazy static.
pub fn enter_caf() -> Switched {
    enter_below_root(frame_kind::CAF, "CAF")
}

/// An initialiser that runs under `MAIN;CAF`.
#[inline]
pub fn caf<T>(initialise: impl FnOnce() -> T) -> impl FnOnce() -> T {
    || {
        let _caf = enter_caf();
        initialise()
    }
}

/// Makes `MAIN;name` current, so that a pool's own work is not charged to whoever started it.
pub fn enter_pool(name: &str) -> Switched {
    local().is_in_pool.set(true);
    enter_harness(name)
}

/// Makes `MAIN;name` current, for a library's own work.
pub fn enter_harness(name: &str) -> Switched {
    enter_below_root(frame_kind::THREAD, name)
}

/// Enters `MAIN;name`, a centre whose name is known only to the running program.
pub fn enter_benchmark(name: &str) -> Switched {
    let switched = enter_below_root(frame_kind::CENTRE, name);
    if current().stack().is_some() {
        current().entries.add(1);
    }
    switched
}
