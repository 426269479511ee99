//! The costs of a running program, gathered from one interval of one process after another.

use foldhash::HashMap;

use crate::profile::{Costs, Frame, FrameId, Held, Profile, Stack, StackId};

/// Its ids last, whatever those of the profiles were.
#[derive(Default)]
pub struct Activity {
    /// Only the frames, the stacks and what the run measures.
    pub outline: Profile,
    frame_ids: HashMap<String, FrameId>,
    stack_ids: HashMap<(Option<StackId>, FrameId), StackId>,
    /// By stack. The live bytes in both are those of the latest interval's end.
    total: Vec<Costs>,
    latest: Vec<Costs>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Span {
    #[default]
    Latest,
    Total,
}

/// A centre with its costs by each stack, as far as they concern another centre.
pub struct Share {
    pub frame: FrameId,
    pub costs: Costs,
}

/// Who calls a centre, and whom it calls. A caller has the centre's inherited costs under it.
pub struct Neighbours {
    pub callers: Vec<Share>,
    pub own: Costs,
    pub callees: Vec<Share>,
}

impl Activity {
    pub fn begin_interval(&mut self) {
        self.latest.fill(Costs::default());
        self.total.iter_mut().for_each(|it| it.held.live = 0);
    }

    /// Adds one process's costs, by the stacks of `profile`. They count as the latest interval's if
    /// they all fell in it.
    pub fn add(
        &mut self,
        profile: &Profile,
        costs: impl IntoIterator<Item = Costs>,
        is_latest: bool,
        is_running: bool,
    ) {
        let run = &mut self.outline.run;
        run.allocations_seen |= profile.run.allocations_seen;
        run.wall |= profile.run.wall;
        run.heap = run.heap.max(profile.run.heap);

        let frames = Vec::from_iter(profile.frames.iter().map(|frame| self.frame(frame)));
        let mut stacks: Vec<StackId> = Vec::with_capacity(profile.stacks.len());
        for stack in &profile.stacks {
            let parent = stack.parent.map(|parent| stacks[parent.index()]);
            stacks.push(self.stack(parent, frames[stack.frame.index()]));
        }
        for (stack, mut costs) in stacks.into_iter().zip(costs) {
            let live = if is_running { costs.held.live } else { 0 };
            costs.held = Held {
                live,
                ..Held::default()
            };
            self.total[stack.index()] += costs;
            let latest = &mut self.latest[stack.index()];
            match is_latest {
                true => *latest += costs,
                false => latest.held += costs.held,
            }
        }
    }

    fn frame(&mut self, frame: &Frame) -> FrameId {
        if let Some(&known) = self.frame_ids.get(&frame.name) {
            return known;
        }
        let id = FrameId(self.outline.frames.len() as u32);
        self.outline.frames.push(frame.clone());
        self.frame_ids.insert(frame.name.clone(), id);
        id
    }

    fn stack(&mut self, parent: Option<StackId>, frame: FrameId) -> StackId {
        *self.stack_ids.entry((parent, frame)).or_insert_with(|| {
            self.outline.stacks.push(Stack { parent, frame });
            self.total.push(Costs::default());
            self.latest.push(Costs::default());
            StackId(self.total.len() as u32 - 1)
        })
    }

    fn individual(&self, span: Span) -> &[Costs] {
        match span {
            Span::Latest => &self.latest,
            Span::Total => &self.total,
        }
    }

    /// With those of callees, except that entries stay the stack's own.
    fn inherited(&self, span: Span) -> Vec<Costs> {
        let individual = self.individual(span);
        let mut inherited = self.outline.inherit(individual.to_vec());
        for (all, own) in inherited.iter_mut().zip(individual) {
            all.entries = own.entries;
        }
        inherited
    }

    pub fn sum(&self, span: Span) -> Costs {
        self.individual(span).iter().copied().sum()
    }

    pub fn centres(&self, span: Span, with_callees: bool) -> Vec<Share> {
        let leaf = |stack: &Stack| Some(stack.frame);
        match with_callees {
            true => self.grouped(&self.inherited(span), leaf),
            false => self.grouped(self.individual(span), leaf),
        }
    }

    pub fn neighbours(&self, span: Span, centre: FrameId) -> Neighbours {
        let inherited = self.inherited(span);
        let caller = |stack: &Stack| Some(self.outline.stacks[stack.parent?.index()].frame);
        let stacks = self.outline.stacks.iter().zip(self.individual(span));
        let own = stacks.filter(|(stack, _)| stack.frame == centre);
        Neighbours {
            callers: self.grouped(&inherited, |it| caller(it).filter(|_| it.frame == centre)),
            own: own.map(|(_, costs)| *costs).sum(),
            callees: self.grouped(&inherited, |it| {
                (caller(it) == Some(centre)).then_some(it.frame)
            }),
        }
    }

    fn grouped(&self, costs: &[Costs], group: impl Fn(&Stack) -> Option<FrameId>) -> Vec<Share> {
        let mut sums: Vec<Option<Costs>> = vec![None; self.outline.frames.len()];
        for (stack, costs) in self.outline.stacks.iter().zip(costs) {
            if let Some(frame) = group(stack) {
                *sums[frame.index()].get_or_insert_default() += *costs;
            }
        }
        let share = |(costs, index): (Option<Costs>, _)| {
            costs.map(|costs| Share {
                frame: FrameId(index),
                costs,
            })
        };
        sums.into_iter().zip(0..).filter_map(share).collect()
    }
}
