//! Entering and leaving a cost centre: the hot path.

use super::Switched;
use super::rarely::rarely;
#[cfg(ccprof_latency)]
use super::stopwatch::Stopwatch;
use crate::format::{Edge, Flag, Node, Stack};
use crate::lifecycle::local::{current, set_current};
use crate::lifecycle::{Busy, attach, count_lost, header, while_busy};
use crate::record::{Centre, Ledger, Stacks, address};

/// Leaves a centre when dropped.
#[must_use]
pub struct Guard {
    _restore: Switched,
    #[cfg(ccprof_latency)]
    timing: (&'static Node, Stopwatch),
}

#[cfg(ccprof_latency)]
impl Drop for Guard {
    #[inline(always)]
    fn drop(&mut self) {
        let (entered, stopwatch) = &mut self.timing;
        stopwatch.stop(entered);
    }
}

impl Guard {
    /// Makes `to` current in place of `from`.
    #[inline(always)]
    pub(super) fn new(from: &'static Node, to: &'static Node) -> Self {
        set_current(to);
        Self {
            _restore: Switched::back_to(from),
            #[cfg(ccprof_latency)]
            timing: (to, Stopwatch::start()),
        }
    }
}

/// A statement that enters the centre of the test which it is in.
#[macro_export]
macro_rules! enter_test {
    () => {
        let _guard = $crate::enter($crate::centre!(
            $crate::file!(),
            $crate::line!(),
            $crate::line!()
        ));
    };
}

/// Enters `centre`: counts one entry and makes the stack reached current.
#[inline(always)]
pub fn enter(centre: &'static Centre) -> Guard {
    let (from, to) = count_entry(centre);
    Guard::new(from, to)
}

/// The same for a function that makes a future, whose polls are what `--latency` times.
#[inline(always)]
pub fn enter_untimed(centre: &'static Centre) -> Switched {
    Switched::to(count_entry(centre).1)
}

/// Counts an entry, and gives the current node and the one reached.
#[inline(always)]
pub(super) fn count_entry(centre: &'static Centre) -> (&'static Node, &'static Node) {
    let from = current();
    let edge = from.home(address(centre));
    if edge.has_key(address(centre)) {
        edge.count.add(1);
        (from, edge.target())
    } else {
        let to = rarely(count_entry_away_from_home, centre);
        // The thread may have attached meanwhile.
        (current(), to)
    }
}

#[inline(never)]
extern "C" fn count_entry_away_from_home(centre: &'static Centre) -> &'static Node {
    match follow(address(centre), |busy, stack| {
        busy.push_centre(stack, centre)
    }) {
        Step::Through(edge) => {
            edge.count.add(1);
            if current().is_cramped(edge) {
                widen();
            }
            edge.target()
        }
        Step::To(node) => {
            node.entries.add(1);
            node
        }
        Step::Nowhere => {
            count_lost();
            current()
        }
    }
}

#[cold]
fn widen() {
    if let Some(ledger) = attach() {
        while_busy(|busy| {
            let node = own_current(busy, ledger)?;
            ledger.widen_edges(busy, node)
        });
    }
}

/// The current node, which only its own thread may change. A stackful coroutine that has moved
/// between threads restores another thread's.
fn own_current(busy: &mut Busy, ledger: &Ledger) -> Option<&'static Node> {
    let stack = current().stack()?;
    if current().owner != address(ledger) {
        header()?.raise(Flag::Migrated);
        set_current(ledger.node(busy, stack));
    }
    Some(current())
}

pub(super) enum Step {
    Through(&'static Edge),
    /// There was no room for an edge.
    To(&'static Node),
    Nowhere,
}

impl Step {
    #[inline]
    pub fn target(&self) -> &'static Node {
        match self {
            Self::Through(edge) => edge.target(),
            Self::To(node) => node,
            Self::Nowhere => current(),
        }
    }
}

/// The way out of the current node for `key`. The first time, `find` says where it leads.
#[inline]
pub(super) fn follow(key: u64, find: impl Fn(&mut Busy, &'static Stack) -> &'static Stack) -> Step {
    match current().edge(key) {
        Some(edge) => Step::Through(edge),
        None => add_edge(key, find).unwrap_or(Step::Nowhere),
    }
}

#[cold]
#[inline(never)]
fn add_edge(key: u64, find: impl Fn(&mut Busy, &'static Stack) -> &'static Stack) -> Option<Step> {
    let (ledger, header) = (attach()?, header()?);
    // No edge can be made, so every such entry comes here, and must not wait for the lock.
    if header.has(Flag::NoSpace) {
        let inherited = current().edge(key);
        return Some(inherited.map_or(Step::To(ledger.overflow()), Step::Through));
    }
    let step = while_busy(|busy| {
        let from = own_current(busy, ledger)?;
        // A ledger that was just taken over has the edges of earlier threads.
        if let Some(edge) = from.edge(key) {
            return Some(Step::Through(edge));
        }
        let stack = find(busy, from.stack()?);
        let to = ledger.node(busy, stack);
        let edge = ledger.add_edge(busy, from, key, to);
        Some(edge.map_or(Step::To(to), Step::Through))
    });
    step.unwrap_or_else(|| {
        header.raise(Flag::Interrupted);
        Some(Step::To(ledger.overflow()))
    })
}
