//! One stack's or one function's costs, from a profile that is not loaded.

use std::cmp::Reverse;

use anyhow::{Context, Result, bail};

use super::filter::Names;
use super::{Metric, dearest_first};
use crate::profile::{
    ContentId, Costs, Frame, FrameId, Run, StackId, Store, StoredStack, printable,
};

/// What a query names.
#[derive(Clone, Copy)]
enum Subject {
    Function(FrameId),
    Stack(StackId),
}

pub struct Answer {
    pub run: Run,
    /// `None` if a stack was asked for.
    pub function: Option<Frame>,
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
    let (function, mut stacks) = match subject(store, what)? {
        Subject::Function(frame) => (Some(store.frame(frame)?), store.costs_of_frame(frame)?),
        Subject::Stack(stack) => (None, vec![store.costs_of_stack(stack)?]),
    };
    let (total, stack_count) = (Figures::of(&stacks), stacks.len());
    stacks.sort_by_cached_key(|stack| {
        (
            Reverse(metric.map(|metric| metric.of(&stack.inherited))),
            dearest_first(&stack.inherited),
        )
    });
    let shown = stacks
        .chunks(1)
        .take(limit)
        .map(|one| Ok((store.path(one[0].stack)?, Figures::of(one))));
    Ok(Answer {
        run: store.run()?,
        function,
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
        return match Vec::from_iter(frames.chain(stacks))[..] {
            [one] => Ok(one),
            [] => bail!("no function or stack of this profile has the id {id}"),
            _ => bail!("two names have the id {id}; ask by name"),
        };
    }
    if what.contains(';') {
        return stack(store, what).map(Subject::Stack);
    }
    function(store, what).map(|(frame, _)| Subject::Function(frame))
}

fn stack(store: &Store, path: &str) -> Result<StackId> {
    let mut names = Vec::from_iter(path.split(';').map(str::to_owned));
    if names[0] != "MAIN" {
        names.insert(0, "MAIN".to_owned());
    }
    let find =
        |names: &[String]| store.stack_named(&Vec::from_iter(names.iter().map(String::as_str)));
    if let Some(stack) = find(&names)? {
        return Ok(stack);
    }
    for end in 1..=names.len() {
        names[end - 1] = function(store, &names[end - 1])?.1;
        match find(&names[..end])? {
            Some(stack) if end == names.len() => return Ok(stack),
            Some(_) => {}
            None => bail!(
                "there is no such stack: {} was never entered directly under {}. A query's stack starts at MAIN; a query for the function alone lists its stacks",
                printable(&names[end - 1]),
                printable(&names[..end - 1].join(";"))
            ),
        }
    }
    bail!("the stack is empty")
}

/// The one function that a pattern's step means. Of several, a name that ends in it is preferred.
fn function(store: &Store, step: &str) -> Result<(FrameId, String)> {
    const LISTED: usize = 10;

    let frames = store.frames()?;
    let mut meant = Names::new(frames.iter().map(|frame| frame.name.as_str())).meant_by(step)?;
    let tail = format!("::{step}");
    if meant.iter().any(|name| name.ends_with(&tail)) {
        meant.retain(|name| name.ends_with(&tail));
    }
    let [name] = meant[..] else {
        let listed = meant.iter().take(LISTED);
        bail!(
            "{} functions match {step:?}, and a query is of one function or one stack; `cargo ccprof report --focus` takes any pattern. Choose one, such as:{}",
            meant.len(),
            String::from_iter(listed.map(|name| format!("\n  {}", printable(name))))
        );
    };
    let frame = store.frame_named(name)?;
    Ok((
        frame.context("the table of names is damaged")?,
        name.to_owned(),
    ))
}
