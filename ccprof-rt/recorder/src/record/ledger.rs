//! Ledgers: the counters of one thread. When it ends they pass to the next thread of the same
//! name, so the recording grows with the threads alive at once, not with all there have been.

use core::cell::Cell;
use core::num::NonZeroUsize;
use core::sync::atomic::Ordering::Release;
use core::sync::atomic::{AtomicPtr, fence};

use super::edges::NO_EDGES;
use super::index::Index;
use super::log::{Cursor, tail};
use super::sites::SiteTables;
use super::{Access, Tables, address};
use crate::format::{
    Census, Changes, Counter, Edges, Flag, Header, Heap, Histogram, Holding, LastUse, Link, Mark,
    Node, Record, Samples, Stack, Tag, Thread, ValueTable, Wall,
};
use crate::sys::memory;
use crate::sys::thread::ThreadId;

/// Threads with yet more names share one.
const MAX_NAMES: u32 = 256;
const OTHER_THREADS: &[u8] = b"(other threads)";

/// The current node of a thread that has no ledger yet. It has no edges and is never charged.
pub static DETACHED: Node = Node {
    tag: Tag::new(Tag::PADDING, 0, size_of::<Node>()),
    edge_mask: Counter::new(0),
    edges: AtomicPtr::new((&raw const NO_EDGES).cast_mut()),
    // Matches no thread, not even one without a ledger.
    owner: 1,
    allocs: Counter::new(0),
    bytes: Counter::new(0),
    words: Counter::new(0),
    stack: Link::null(),
    stack_id: 0,
    thread_id: 0,
    entries: Counter::new(0),
    ticks: Counter::new(0),
    suspended_ns: Counter::new(0),
    suspended: Counter::new(0),
    edge_count: Counter::new(0),
    histogram: Link::null(),
    wall: Link::null(),
};

/// A thread's use of a ledger.
#[derive(Clone, Copy)]
pub struct Tenancy {
    pub thread: ThreadId,
    /// Added to the thread's clocks, wrapping, these give the ledger's totals.
    pub cpu_offset_ns: u64,
    pub tick_offset: u64,
    /// The address of the thread's own state; `None` if that may be gone without notice.
    pub state: Option<NonZeroUsize>,
    /// The node under which the thread started.
    pub start: &'static Node,
}

pub struct Ledger {
    pub record: &'static Thread,
    overflow: Cell<&'static Node>,
    /// By stack id.
    nodes: Index<Node>,
    cursor: Cursor,
    /// By frame id.
    pub(super) histograms: Index<Histogram>,
    pub(super) samples: Cell<Option<&'static Samples>>,
    pub(super) sample_count: Cell<usize>,
    /// The tenant's ticks that have been charged to a stack, or came before its tenancy.
    pub ticks_charged: Counter,
    /// A root for `measure` that no work holds on to.
    pub spare_root: Cell<Option<&'static Stack>>,
    pub sites: SiteTables,

    /// Written by the tenant under the lock.
    pub tenancy: Cell<Option<Tenancy>>,
    /// The tenant's CPU clock at the last wall-clock sample. This and the rest need the lock.
    pub sampled_cpu_ns: Cell<u64>,
    /// The first ledger of this name, which heads the list of vacant ones.
    eldest: Cell<Option<&'static Ledger>>,
    first_vacant: Cell<Option<&'static Ledger>>,
    next_vacant: Cell<Option<&'static Ledger>>,
    older: Option<&'static Ledger>,
}

// SAFETY: a field is used either by the tenant alone or under the lock, which also orders one
// tenant after another.
unsafe impl Sync for Ledger {}

pub struct Ledgers {
    newest: Option<&'static Ledger>,
    /// The eldest of each name.
    by_name: Index<Ledger>,
    count: u32,
    name_count: u32,
}

impl Ledgers {
    pub const fn new() -> Self {
        Self {
            newest: None,
            by_name: Index::new(),
            count: 0,
            name_count: 0,
        }
    }
}

impl Ledger {
    /// For the tenant alone.
    #[inline]
    pub fn known_node(&self, stack: &Stack) -> Option<&'static Node> {
        self.nodes.get(stack.id.into())
    }

    /// The node for `stack`, or the overflow node. For the tenant alone.
    pub fn node(&self, access: &mut impl Access, stack: &'static Stack) -> &'static Node {
        let known = self.known_node(stack).or_else(|| {
            let header = access.header();
            self.nodes.reserve_for(header)?;
            let node = self.append(access, node_links(header), self.node_of(stack))?;
            Some(self.adopt(node))
        });
        known.unwrap_or(self.overflow.get())
    }

    fn node_of(&self, stack: &'static Stack) -> impl FnOnce(&mut Node, &mut [Counter]) {
        move |node, _| {
            (node.stack_id, node.thread_id) = (stack.id, self.record.id);
            node.stack.point_at(stack);
            node.owner = address(self);
            node.forget_edges();
        }
    }

    fn adopt(&self, node: &'static Node) -> &'static Node {
        self.nodes.insert(node.stack_id.into(), node);
        // A sampler finds it whole once it is current.
        fence(Release);
        node
    }

    /// Adds a record to its chunk. For the tenant alone.
    pub(super) fn append<R: Record>(
        &self,
        access: &mut impl Access,
        items: usize,
        fill: impl FnOnce(&mut R, &mut [R::Item]),
    ) -> Option<&'static R> {
        if !self.cursor.has_room_for::<R>(items) {
            access.locked(|tables| self.cursor.renew::<R>(&mut tables.log, items))?;
        }
        self.cursor.append(items, fill)
    }

    pub fn name(&self) -> &[u8] {
        &tail(self.record)[..self.record.text_len as usize]
    }

    /// Where the tenant counts when there is no room for a node.
    pub fn overflow(&self) -> &'static Node {
        self.overflow.get()
    }

    pub fn vacate(&'static self) {
        if self.tenancy.take().is_some() {
            self.sites.begin_walk();
            let eldest = self.eldest.get().unwrap_or(self);
            self.next_vacant
                .set(eldest.first_vacant.replace(Some(self)));
        }
    }
}

/// The length of a node's tail.
fn node_links(header: &Header) -> usize {
    header.has(Flag::Heap).into()
}

impl Node {
    /// `None` for [`DETACHED`].
    #[inline(always)]
    pub(crate) fn stack(&self) -> Option<&'static Stack> {
        self.stack.follow()
    }
}

impl Tables {
    pub fn ledgers(&self) -> impl Iterator<Item = &'static Ledger> + use<> {
        core::iter::successors(self.ledgers.newest, |ledger| ledger.older)
    }

    /// A ledger for a thread of this name. The caller gives it a tenancy before it unlocks.
    pub fn vacant_ledger(&mut self, name: &[u8]) -> Option<&'static Ledger> {
        match self
            .ledgers
            .by_name
            .find_text(name, |ledger| ledger.name() == name)
        {
            Ok(eldest) => match eldest.first_vacant.get() {
                Some(vacant) => {
                    eldest.first_vacant.set(vacant.next_vacant.take());
                    Some(vacant)
                }
                None => self
                    .new_ledger(name)
                    .inspect(|new| new.eldest.set(Some(eldest))),
            },
            Err(_) if self.ledgers.name_count >= MAX_NAMES && name != OTHER_THREADS => {
                self.vacant_ledger(OTHER_THREADS)
            }
            Err(key) => {
                let eldest = self.new_ledger(name)?;
                self.ledgers.name_count += 1;
                self.ledgers.by_name.insert(key, eldest);
                Some(eldest)
            }
        }
    }

    fn new_ledger(&mut self, name: &[u8]) -> Option<&'static Ledger> {
        self.log.is_essential = true;
        let ledger = self.append_ledger(name);
        self.log.is_essential = false;
        ledger
    }

    fn append_ledger(&mut self, name: &[u8]) -> Option<&'static Ledger> {
        let id = self.ledgers.count;
        let record = self.log.append_text(&[name], |thread: &mut Thread, len| {
            (thread.text_len, thread.id) = (len, id)
        })?;
        self.ledgers.count += 1;
        let ledger = memory::keep_in_want(Ledger {
            record,
            overflow: Cell::new(&DETACHED),
            nodes: Index::new(),
            cursor: Cursor::default(),
            histograms: Index::new(),
            samples: Cell::new(None),
            sample_count: Cell::new(0),
            ticks_charged: Counter::new(0),
            spare_root: Cell::new(None),
            sites: SiteTables::new(),
            tenancy: Cell::new(None),
            sampled_cpu_ns: Cell::new(0),
            eldest: Cell::new(None),
            first_vacant: Cell::new(None),
            next_vacant: Cell::new(None),
            older: self.ledgers.newest,
        })?;
        // Made now, so that there is somewhere to count when nothing more can be made.
        let fill = ledger.node_of(self.overflow);
        let overflow = self.log.append(node_links(self.header()), fill)?;
        ledger.overflow.set(ledger.adopt(overflow));
        self.ledgers.newest = Some(ledger);
        Some(ledger)
    }

    /// The wall-clock counters of a node, which only the sampler writes.
    pub fn wall(&mut self, node: &'static Node) -> Option<&'static Wall> {
        node.wall.follow().or_else(|| {
            let wall = self.log.append(0, |wall: &mut Wall, _| {
                (wall.stack_id, wall.thread_id) = (node.stack_id, node.thread_id)
            })?;
            node.wall.point_at(wall);
            Some(wall)
        })
    }

    /// Zeroes every count, and drops every link that may lead to a record made after a fork.
    pub(super) fn clear_counts(&mut self) {
        self.ledgers().for_each(|it| it.cursor.undo_later_records());
        let zero = |counters: &[&Counter]| counters.iter().for_each(|counter| counter.set(0));
        let now = self.header().wall_now_ns.get();
        for node in self.log.records::<Node>() {
            zero(&[
                &node.allocs,
                &node.bytes,
                &node.words,
                &node.entries,
                &node.ticks,
            ]);
            node.suspended_ns
                .set(node.suspended.get().wrapping_mul(now).wrapping_neg());
            node.forget_edges();
            node.histogram.clear();
            node.wall.clear();
            tail(node).iter().for_each(|link| link.set(0));
        }
        self.log
            .records::<Stack>()
            .for_each(|stack| stack.within.clear());
        self.log
            .records::<Thread>()
            .for_each(|thread| zero(&[&thread.cpu_ns, &thread.due_ticks]));
        self.log
            .records::<Edges>()
            .flat_map(tail)
            .for_each(|edge| edge.count.set(0));
        self.log
            .records::<Samples>()
            .flat_map(tail)
            .for_each(|sample| sample.ticks.set(0));
        self.log.records::<Wall>().for_each(|wall| {
            zero(&[
                &wall.ticks,
                &wall.wall_ns,
                &wall.asked_ns,
                &wall.asleep_ns,
                &wall.flat_wall_ns,
            ])
        });
        for histogram in self.log.records::<Histogram>() {
            zero(&[&histogram.total, &histogram.max]);
            tail(histogram).iter().for_each(|bucket| bucket.set(0));
        }
        for ledger in self.ledgers() {
            ledger.samples.set(None);
            ledger.sites.forget();
        }
        self.header().lost_values.set(0);
        // The child follows only the blocks that it makes itself, and the values that it sees.
        self.log.retire(&[
            Heap::KIND,
            Holding::KIND,
            Census::KIND,
            Mark::KIND,
            Changes::KIND,
            LastUse::KIND,
            ValueTable::KIND,
        ]);
        self.log.publish_all();
    }
}
