//! The exact costs of one call, with no extra counter on the hot path.
//!
//! The call runs under a copy of the current stack in a tree of its own. Work that it hands to
//! other threads stays in that tree, so it can be told from theirs; the tool lays the trees over
//! each other again.

use core::sync::atomic::Ordering::Relaxed;

use crate::format::{Flag, Node, Stack};
use crate::lifecycle::local::{current, local};
use crate::lifecycle::{attach, header, with_process};
use crate::record::{Ledger, Stacks, Tables, address};

/// What a call cost.
#[derive(Clone, Copy, Default)]
pub struct Costs {
    /// Centres entered.
    pub entries: u64,
    /// Allocations made.
    pub allocs: u64,
    /// Bytes asked for.
    pub bytes: u64,
    /// The same in whole words.
    pub words: u64,
}

/// Runs `work`. The costs are `None` unless they are exact.
pub fn measure<R>(work: impl FnOnce() -> R) -> (R, Option<Costs>) {
    let Some((measurement, stack)) = Measurement::begin() else {
        return (work(), None);
    };
    let restore = stack.resume_job();
    let result = work();
    drop(restore);
    (result, measurement.end())
}

struct Measurement {
    ledger: &'static Ledger,
    root: &'static Stack,
    before: Costs,
    lost_before: u64,
}

impl Measurement {
    fn begin() -> Option<(Self, &'static Stack)> {
        let (ledger, stack) = (attach()?, current().stack()?);
        with_process(|process| {
            let tables = &mut process.tables;
            let root = ledger.spare_root.take().or_else(|| tables.new_root())?;
            root.within.point_at(stack.root());
            let measurement = Self {
                ledger,
                root,
                before: totals(tables, ledger, root),
                lost_before: tables.header().lost.get(),
            };
            Some((measurement, tables.copy_under(root, stack)))
        })?
    }

    fn end(self) -> Option<Costs> {
        let after = with_process(|process| totals(&process.tables, self.ledger, self.root))?;
        let is_shared = self.root.captured.load(Relaxed) != 0;
        if is_shared {
            // The enclosing measurement has lost hold of work too.
            self.root.within.follow()?.note_captured();
        } else {
            self.root.within.clear();
            self.ledger.spare_root.set(Some(self.root));
        }
        let header = header()?;
        // Work that went to the overflow bucket, or to a pool with no hook, is no longer in the tree.
        let has_overflowed = [Flag::StackLimit, Flag::NoSpace, Flag::Interrupted]
            .into_iter()
            .any(|flag| header.has(flag));
        let has_leaked = header.has(Flag::ThreadRoots)
            || has_overflowed && (is_shared || local().is_in_pool.get());
        (header.has(Flag::AllocatorCounted) && header.lost.get() == self.lost_before && !has_leaked)
            .then_some(Costs {
                entries: after.entries.wrapping_sub(self.before.entries),
                allocs: after.allocs.wrapping_sub(self.before.allocs),
                bytes: after.bytes.wrapping_sub(self.before.bytes),
                words: after.words.wrapping_sub(self.before.words),
            })
    }
}

/// All that has been done in the tree of `root`, and all else that this thread has done, unless
/// that may be other callers' jobs.
fn totals(tables: &Tables, ledger: &Ledger, root: &Stack) -> Costs {
    let wanted = |node: &Node| {
        node.owner == address(ledger) && !local().is_in_pool.get()
            || node.stack().is_some_and(|stack| stack.is_measured_by(root))
    };
    let mut costs = Costs {
        entries: tables.entries_from(wanted),
        ..Costs::default()
    };
    for node in tables.log.records::<Node>().filter(|node| wanted(node)) {
        costs.entries += node.entries.get();
        costs.allocs += node.allocs.get();
        costs.bytes += node.bytes.get();
        costs.words += node.words.get();
    }
    costs
}
