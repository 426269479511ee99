//! Finds the stacks that a pattern matches. Without `**`, that takes time only for the stacks which
//! end in the right centre, so a pattern for every centre takes one pass in all.

use foldhash::{HashMap, HashSet};

use super::pattern::{Pattern, Step};
use crate::profile::{FrameId, Profile, StackId};

pub struct StackIndex<'p> {
    profile: &'p Profile,
    frames: HashMap<&'p str, FrameId>,
    /// For each frame, the stacks that end in it.
    ending_in: Vec<Vec<StackId>>,
}

impl<'p> StackIndex<'p> {
    pub fn new(profile: &'p Profile) -> Self {
        let mut ending_in = vec![Vec::new(); profile.frames.len()];
        for (id, stack) in profile.stack_ids().zip(&profile.stacks) {
            ending_in[stack.frame.index()].push(id);
        }
        let names = profile.frames.iter().map(|frame| frame.name.as_str());
        let frames = names.zip((0..).map(FrameId)).collect();
        StackIndex {
            profile,
            frames,
            ending_in,
        }
    }

    /// The stacks that end in the pattern, in order of id.
    pub fn find(&self, pattern: &Pattern) -> Vec<StackId> {
        let mut found: Option<Vec<StackId>> = None;
        for run in &pattern.runs {
            let allowed = found.map(|earlier| at_or_below(self.profile, &earlier));
            let follows = |caller: Option<StackId>| match &allowed {
                Some(allowed) => caller.is_some_and(|it| allowed[it.index()]),
                None => true,
            };
            found = Some(self.ending_in_run(run, follows));
        }
        found.unwrap_or_default()
    }

    /// `follows` judges the stack just above the run's first step.
    fn ending_in_run(
        &self,
        run: &[Step],
        follows: impl Fn(Option<StackId>) -> bool,
    ) -> Vec<StackId> {
        let frames = |step: &Step| -> HashSet<FrameId> {
            step.iter()
                .filter_map(|name| self.frames.get(name))
                .copied()
                .collect()
        };
        let steps = Vec::from_iter(run.iter().rev().map(frames));
        let mut found: Vec<StackId> = match steps.first() {
            Some(last) => last
                .iter()
                .flat_map(|it| &self.ending_in[it.index()])
                .copied()
                .collect(),
            None => self.profile.stack_ids().collect(),
        };
        found.retain(|&stack| {
            let caller = steps.iter().try_fold(Some(stack), |at, step| {
                let at = self.profile.stacks[at?.index()];
                step.contains(&at.frame).then_some(at.parent)
            });
            caller.is_some_and(&follows)
        });
        found.sort_unstable();
        found
    }
}

/// For each stack, whether it is one of `tops` or has one among its callers.
pub fn at_or_below(profile: &Profile, tops: &[StackId]) -> Vec<bool> {
    let mut marks = vec![false; profile.stacks.len()];
    tops.iter().for_each(|top| marks[top.index()] = true);
    for stack in profile.stack_ids() {
        if let Some(parent) = profile.parent(stack) {
            marks[stack.index()] |= marks[parent.index()];
        }
    }
    marks
}
