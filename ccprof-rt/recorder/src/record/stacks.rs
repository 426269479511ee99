//! GHC's rules for making one stack from another.

use core::ptr;
use core::sync::atomic::Ordering::Relaxed;

use super::log::Log;
use super::{Access, Centre, Index, Tables};
use crate::format::{Flag, Frame, Stack, frame_kind};

/// Stands for `MAIN` before the recorder has started.
// SAFETY: zeros are a valid record, and this one has the ids of `MAIN`.
pub static EARLY_MAIN: Stack = unsafe { core::mem::zeroed() };

/// By parent and frame. Only [`Tables`] writes it.
static CHILDREN: Index<Stack> = Index::new();

pub(super) fn append(
    log: &mut Log,
    id: u32,
    parent: Option<&'static Stack>,
    frame: &'static Frame,
) -> Option<&'static Stack> {
    log.append(0, |stack: &mut Stack, _| {
        (stack.id, stack.parent_id, stack.frame_id) = (id, id, frame.id);
        stack.frame.point_at(frame);
        if let Some(parent) = parent {
            (stack.parent_id, stack.depth) = (parent.id, parent.depth + 1);
            stack.parent.point_at(parent);
            stack.root.point_at(parent.root());
        }
    })
}

impl Stack {
    #[inline]
    pub(crate) fn root(&'static self) -> &'static Stack {
        self.root.follow().unwrap_or(self)
    }

    /// This stack, then each shorter one down to the root.
    fn and_ancestors(&'static self) -> impl Iterator<Item = &'static Stack> {
        core::iter::successors(Some(self), |stack| stack.parent.follow())
    }

    fn key(&self, frame: &Frame) -> u64 {
        u64::from(self.id) << 32 | u64::from(frame.id)
    }

    /// Where pushing `frame` leads, if any thread has made that stack. It needs no lock.
    fn known_push(&'static self, frame: &Frame) -> Option<&'static Stack> {
        let recursion = || self.and_ancestors().find(|it| it.frame_id == frame.id);
        CHILDREN.get(self.key(frame)).or_else(recursion)
    }

    /// Whether this is `outer` or a stack below it.
    pub fn is_within(&'static self, outer: &Stack) -> bool {
        self.and_ancestors().any(|found| ptr::eq(found, outer))
    }

    /// The frames below `depth`, outermost first. Quadratic, like the pushes that it serves.
    fn frames_below(&'static self, depth: u32) -> impl Iterator<Item = &'static Frame> {
        (0..self.depth.saturating_sub(depth))
            .rev()
            .filter_map(move |up| self.and_ancestors().nth(up as usize)?.frame.follow())
    }

    /// The depth down to which two stacks have the same frames.
    fn shared_depth(&'static self, other: &'static Stack) -> u32 {
        let depth = self.depth.min(other.depth);
        let from_depth =
            |stack: &'static Stack| stack.and_ancestors().skip((stack.depth - depth) as usize);
        let differences = from_depth(self)
            .zip(from_depth(other))
            .filter(|(a, b)| a.frame_id != b.frame_id);
        differences
            .last()
            .map_or(depth, |(outermost, _)| outermost.depth - 1)
    }

    /// Whether this stack's costs belong to the `measure` that owns `root`.
    pub(crate) fn is_measured_by(&'static self, root: &Stack) -> bool {
        core::iter::successors(Some(self.root()), |root| root.within.follow())
            .any(|found| ptr::eq(found, root))
    }

    #[inline]
    pub(crate) fn note_captured(&'static self) {
        let captured = &self.root().captured;
        if captured.load(Relaxed) == 0 {
            captured.store(1, Relaxed);
        }
    }
}

/// These take the lock only for a stack or a centre that is new to the process.
pub trait Stacks: Access {
    /// The stack that entering `centre` leads to.
    fn push_centre(&mut self, stack: &'static Stack, centre: &'static Centre) -> &'static Stack {
        let new = |tables: &mut Tables| tables.frames.of_centre(&mut tables.log, centre);
        let frame = centre.known_frame().or_else(|| self.locked(new));
        push(self, stack, frame)
    }

    /// The stack of a closure that captured `captured` and is called under `caller`.
    fn enter_closure(
        &mut self,
        caller: &'static Stack,
        captured: &'static Stack,
    ) -> &'static Stack {
        // The call belongs to the later `measure`, be that the closure's or the caller's.
        let caller = if captured.root().id > caller.root().id {
            self.copy_under(captured.root(), caller)
        } else {
            caller
        };
        captured
            .frames_below(caller.shared_depth(captured))
            .filter(|frame| matches!(frame.kind, frame_kind::CENTRE | frame_kind::OVERFLOW))
            .fold(caller, |stack, frame| push(self, stack, Some(frame)))
    }

    /// A stack with the frames of `stack`, in the tree of `root`.
    fn copy_under(&mut self, root: &'static Stack, stack: &'static Stack) -> &'static Stack {
        stack
            .frames_below(0)
            .fold(root, |copy, frame| push(self, copy, Some(frame)))
    }
}

impl<A: Access> Stacks for A {}

fn push(
    access: &mut impl Access,
    stack: &'static Stack,
    frame: Option<&'static Frame>,
) -> &'static Stack {
    let known = frame.and_then(|frame| stack.known_push(frame));
    known.unwrap_or_else(|| access.locked(|tables| tables.push(stack, frame)))
}

impl Tables {
    /// `MAIN;name`, in the tree of `stack`, for a frame that is no centre.
    pub fn below_root(&mut self, stack: &'static Stack, kind: u32, name: &[u8]) -> &'static Stack {
        let frame = self.frames.named(&mut self.log, kind, name);
        self.push(stack.root(), frame)
    }

    /// Another `MAIN`, whose tree holds no costs yet.
    pub fn new_root(&mut self) -> Option<&'static Stack> {
        self.new_stack(None, self.main.frame.follow()?)
    }

    /// `frame` is `None` if there was no room for it.
    fn push(&mut self, stack: &'static Stack, frame: Option<&'static Frame>) -> &'static Stack {
        let Some(frame) = frame
            .filter(|frame| frame.kind != frame_kind::OVERFLOW && !ptr::eq(stack, self.overflow))
        else {
            return self.overflow;
        };
        let found = stack.known_push(frame).or_else(|| {
            CHILDREN.reserve_for(self.header())?;
            let child = self.new_stack(Some(stack), frame)?;
            CHILDREN.insert(stack.key(frame), child);
            Some(child)
        });
        found.unwrap_or(self.overflow)
    }

    fn new_stack(
        &mut self,
        parent: Option<&'static Stack>,
        frame: &'static Frame,
    ) -> Option<&'static Stack> {
        if self.stack_count >= self.header().max_stacks {
            self.header().raise(Flag::StackLimit);
            return None;
        }
        let stack = append(&mut self.log, self.stack_count, parent, frame)?;
        self.stack_count += 1;
        Some(stack)
    }
}
