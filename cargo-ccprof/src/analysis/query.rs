//! One stack's or one function's costs, from a profile that is not loaded.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use anyhow::{Context, Result, bail, ensure};

use super::filter::{ANY_CENTRES, Names, StackIndex, quoted};
use super::{Metric, dearest_first};
use crate::profile::{
    ContentId, Costs, Frame, FrameId, Run, StackId, Store, StoredStack, printable,
};

/// What a query names.
#[derive(Clone)]
enum Subject {
    Function(FrameId),
    /// Those of a function's stacks that a pattern matches.
    Matches(FrameId, Vec<StackId>),
    Stack(StackId),
}

pub struct Answer {
    pub run: Run,
    /// `None` if a stack was asked for.
    pub function: Option<Frame>,
    /// If only the function's stacks that match it are counted.
    pub pattern: Option<String>,
    /// The sum of all the stacks, shown or not.
    pub total: Figures,
    pub stack_count: usize,
    /// The dearest first.
    pub stacks: Vec<(Vec<String>, Figures)>,
}

#[derive(Default)]
pub struct Figures {
    pub individual: Costs,
    pub inherited: Costs,
    pub is_lower_bound: bool,
}

impl Figures {
    /// No stack holds a centre twice, so those of one function inherit nothing from each other.
    fn of(stacks: &[StoredStack]) -> Self {
        Self {
            individual: stacks.iter().map(|stack| stack.individual).sum(),
            inherited: stacks.iter().map(|stack| stack.inherited).sum(),
            is_lower_bound: stacks.iter().any(|stack| stack.is_inside_cycle),
        }
    }
}

/// Names at most `limit` stacks: the largest by `metric`, inherited.
pub fn answer(store: &Store, what: &str, metric: Option<Metric>, limit: usize) -> Result<Answer> {
    let subject = subject(store, what)?;
    let pattern = matches!(subject, Subject::Matches(..)).then(|| what.to_owned());
    let (function, stacks) = match subject {
        Subject::Matches(frame, matches) => {
            let mut stacks = store.costs_of_frame(frame)?;
            stacks.retain(|it| matches.binary_search(&it.stack).is_ok());
            (Some(store.frame(frame)?), stacks)
        }
        Subject::Function(frame) => (Some(store.frame(frame)?), store.costs_of_frame(frame)?),
        Subject::Stack(stack) => (None, vec![store.costs_of_stack(stack)?]),
    };
    let (total, stack_count) = (Figures::of(&stacks), stacks.len());
    let rank = |(at, stack): (usize, &StoredStack)| {
        let chosen = metric.map(|metric| metric.of(&stack.inherited));
        Reverse((Reverse(chosen), dearest_first(&stack.inherited), at))
    };
    let mut ranks = BinaryHeap::from_iter(stacks.iter().enumerate().map(rank));
    let shown = std::iter::from_fn(|| ranks.pop())
        .take(limit)
        .map(|Reverse((.., at))| {
            Ok((store.path(stacks[at].stack)?, Figures::of(&stacks[at..=at])))
        });
    Ok(Answer {
        run: store.run()?,
        function,
        pattern,
        total,
        stack_count,
        stacks: shown.collect::<Result<_>>()?,
    })
}

fn subject(store: &Store, what: &str) -> Result<Subject> {
    if let Some(frame) = store.frame_named(what)? {
        return Ok(Subject::Function(frame));
    }
    if let Some(id) = ContentId::parse(what) {
        let frames = store.frames_with_id(id)?.into_iter().map(Subject::Function);
        let stacks = store.stacks_with_id(id)?.into_iter().map(Subject::Stack);
        return match &Vec::from_iter(frames.chain(stacks))[..] {
            [one] => Ok(one.clone()),
            [] => bail!("no function or stack of this profile has the id {id}"),
            _ => bail!("two names have the id {id}; ask by name"),
        };
    }
    if !what.contains(';') {
        // A whole name needs no search through all the others.
        if let Some(frame) = store.frame_named(what)? {
            return Ok(Subject::Function(frame));
        }
        let frames = store.frames()?;
        let name = only_function(what, names_of(&frames).meant_by(what)?)?;
        return frame_named(store, name).map(Subject::Function);
    }
    match whole_stack(store, what)? {
        Some(stack) => Ok(Subject::Stack(stack)),
        None => matches(store, what),
    }
}

fn names_of(frames: &[Frame]) -> Names<'_> {
    Names::new(frames.iter().map(|frame| frame.name.as_str()))
}

fn frame_named(store: &Store, name: &str) -> Result<FrameId> {
    let frame = store.frame_named(name)?;
    frame.context("the table of names is damaged")
}

/// The stack, if each step means one function and they lead down from the root, which may be left out.
fn whole_stack(store: &Store, path: &str) -> Result<Option<StackId>> {
    let mut steps = Vec::from_iter(path.split(';'));
    if steps[0] != "MAIN" {
        steps.insert(0, "MAIN");
    }
    if steps.iter().any(|step| step.trim() == ANY_CENTRES) {
        return Ok(None);
    }
    if let Some(stack) = store.stack_named(&steps)? {
        return Ok(Some(stack));
    }
    let frames = store.frames()?;
    let names = names_of(&frames);
    let function = |step: &&str| only_function(step, names.meant_by(step).ok()?).ok();
    match steps.iter().map(function).collect::<Option<Vec<_>>>() {
        Some(path) => store.stack_named(&path),
        None => Ok(None),
    }
}

/// This alone reads the table of all stacks.
fn matches(store: &Store, pattern: &str) -> Result<Subject> {
    let tree = store.bare_tree()?;
    let mut stacks = StackIndex::new(&tree).find(&Names::of([&tree]).read(pattern)?);
    ensure!(
        !stacks.is_empty(),
        "no stack ends in {}; `a;b` is b where a calls it directly, and `a;**;b` where a is among its callers. A query for the function alone lists its stacks",
        quoted(pattern)
    );
    let leaf = |stack: &StackId| {
        tree.frames[tree.stacks[stack.index()].frame.index()]
            .name
            .as_str()
    };
    let leaves = BTreeSet::from_iter(stacks.iter().map(leaf));
    let name = only_function(pattern, leaves.into_iter().collect())?;
    stacks.retain(|stack| leaf(stack) == name);
    Ok(Subject::Matches(frame_named(store, name)?, stacks))
}

/// Of the functions that a pattern means, a name that ends in its last step is preferred.
fn only_function<'n>(pattern: &str, mut meant: Vec<&'n str>) -> Result<&'n str> {
    const LISTED: usize = 10;

    let tail = format!("::{}", pattern.rsplit(';').next().unwrap_or(pattern));
    if meant.iter().any(|name| name.ends_with(&tail)) {
        meant.retain(|name| name.ends_with(&tail));
    }
    let [name] = meant[..] else {
        let listed = meant.iter().take(LISTED);
        bail!(
            "{} functions match {pattern:?}, and a query is of one; `cargo ccprof report --focus PATTERN` shows several together. Choose one, such as:{}",
            meant.len(),
            String::from_iter(listed.map(|name| format!("\n  {}", printable(name))))
        );
    };
    Ok(name)
}
