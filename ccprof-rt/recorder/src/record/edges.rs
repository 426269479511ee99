//! Each node's table of the ways out of it.
//!
//! A key is the address of a centre, and its home is picked by masking that address, so entering
//! needs no state of the centre's own and a leaf with many parents costs no more than any other.
//! An edge that is not at home is found by probing, out of line; if it proves hot, the table grows
//! until it is.

use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::compiler_fence;

use super::log::tail;
use super::{Access, Ledger, Tables};
use crate::format::{Counter, Edge, Edges, Link, Node};

/// The table of every node that has no edges.
pub(super) static NO_EDGES: Edge = Edge {
    key: Counter::new(0),
    count: Counter::new(0),
    target: Link::null(),
    target_id: Counter::new(0),
};

const EDGE_SIZE: u64 = size_of::<Edge>() as u64;
/// Entries through an edge that is away from home before that is worth a larger table.
const HOT: u64 = 2048;

impl Node {
    /// The slot in which the edge for `key` is looked for first.
    #[inline(always)]
    pub(crate) fn home(&self, key: u64) -> &'static Edge {
        let offset = key & self.edge_mask.get();
        // SAFETY: the mask stays within the table. It is read first and written last, and tables
        // only grow, so that holds even if a signal handler replaces the table in between. LLVM keeps
        // atomic loads in order; a fence would also hold back the program's own loads and stores.
        unsafe { &*self.edges.load(Relaxed).byte_add(offset as usize) }
    }

    fn slot_count(&self) -> u64 {
        self.edge_mask.get() / EDGE_SIZE + 1
    }

    /// The slots in the order in which they are tried for `key`.
    #[inline]
    fn probe(&self, key: u64) -> impl Iterator<Item = &'static Edge> {
        (0..self.slot_count()).map(move |step| self.home(key.wrapping_add(step * EDGE_SIZE)))
    }

    #[inline]
    pub(crate) fn edge(&self, key: u64) -> Option<&'static Edge> {
        self.probe(key)
            .find(|edge| edge.key.get() == key || edge.key.get() == 0)
            .filter(|edge| edge.key.get() == key)
    }

    /// Whether `edge`, which is away from home, has just earned a larger table.
    #[inline]
    pub(crate) fn is_cramped(&self, edge: &Edge) -> bool {
        edge.count.get() == HOT && self.slot_count() < 1024 + 16 * self.edge_count.get()
    }

    pub(super) fn forget_edges(&self) {
        self.edge_mask.set(0);
        self.edges.store((&raw const NO_EDGES).cast_mut(), Relaxed);
        self.edge_count.set(0);
    }
}

impl Edge {
    /// Not an atomic load, which the compiler would not fold into the comparison.
    #[inline(always)]
    pub(crate) fn has_key(&self, key: u64) -> bool {
        // SAFETY: only the thread that is asking writes its edges.
        unsafe { self.key.0.as_ptr().read() == key }
    }

    /// Only for a slot that is in use.
    #[inline(always)]
    pub(crate) fn target(&self) -> &'static Node {
        // SAFETY: `Edge::fill` sets the target before the key, by which the caller found the edge.
        unsafe { self.target.follow().unwrap_unchecked() }
    }

    fn fill(&self, key: u64, target: &'static Node) {
        self.target.point_at(target);
        self.target_id.set(target.stack_id.into());
        compiler_fence(SeqCst);
        self.key.set(key);
    }
}

/// For the tenant alone, and its own nodes.
impl Ledger {
    pub fn add_edge(
        &self,
        access: &mut impl Access,
        node: &'static Node,
        key: u64,
        target: &'static Node,
    ) -> Option<&'static Edge> {
        let (edges, slots) = (node.edge_count.get(), node.slot_count());
        if edges == 0 {
            self.replace_edges(access, node, 1)?;
        } else if edges >= slots - slots / 4 {
            self.widen_edges(access, node)?;
        }
        let edge = node.probe(key).find(|edge| edge.key.get() == 0)?;
        edge.fill(key, target);
        node.edge_count.add(1);
        Some(edge)
    }

    pub fn widen_edges(&self, access: &mut impl Access, node: &'static Node) -> Option<()> {
        self.replace_edges(access, node, node.slot_count() * 2)
    }

    /// The counts stay behind in the old table, where the reader finds them.
    fn replace_edges(
        &self,
        access: &mut impl Access,
        node: &'static Node,
        slots: u64,
    ) -> Option<()> {
        let table = self.append(access, slots as usize, |table: &mut Edges, _| {
            (table.stack_id, table.thread_id) = (node.stack_id, node.thread_id);
            table.node.point_at(node);
        })?;
        let new = &tail(table)[..slots as usize];
        // Hot edges go first, to get their homes.
        for hot in [true, false] {
            for old in node
                .probe(0)
                .filter(|old| old.key.get() != 0 && (old.count.get() >= HOT / 2) == hot)
            {
                let (before, from_home) =
                    new.split_at((old.key.get() / EDGE_SIZE % slots) as usize);
                let free = from_home
                    .iter()
                    .chain(before)
                    .find(|edge| edge.key.get() == 0)?;
                free.fill(old.key.get(), old.target());
            }
        }
        node.edges.store(new.as_ptr().cast_mut(), Relaxed);
        compiler_fence(SeqCst);
        node.edge_mask.set((slots - 1) * EDGE_SIZE);
        Some(())
    }
}

impl Tables {
    /// The entries made from every node that `wanted` accepts.
    pub fn entries_from(&self, wanted: impl Fn(&Node) -> bool) -> u64 {
        let tables = self
            .log
            .records::<Edges>()
            .filter(|table| table.node.follow().is_some_and(&wanted));
        tables.flat_map(tail).map(|edge| edge.count.get()).sum()
    }
}
