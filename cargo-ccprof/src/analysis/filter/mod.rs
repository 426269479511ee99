//! `--focus`, `--hide` and `--invert`, each from a valid profile to a valid profile, and the
//! patterns that name centres and stacks.

mod invert;
mod moving;
mod pattern;
mod search;
#[cfg(test)]
pub mod tests;

use anyhow::{Context, Result, ensure};

use crate::profile::{Category, Profile, Run, StackId, printable};

pub use invert::{Detail, Inversion, inverted, is_inverted};
pub use moving::{Stacks, charges};
pub use pattern::{ANY_CENTRES, Names, without_trait};
pub use search::{StackIndex, at_or_below};

const FOCUS_NOTE: &str = "Only the stacks that pass through ";
const HIDE_NOTE: &str = "The centres that match ";
pub const THREAD_NOTE: &str = "Only the threads named ";

/// Whether some of the run's costs have been left out or moved.
pub fn is_filtered(run: &Run) -> bool {
    let starts = [FOCUS_NOTE, HIDE_NOTE, THREAD_NOTE];
    (run.notes.iter()).any(|note| starts.iter().any(|start| note.starts_with(start)))
}

pub fn is_of_one_thread(run: &Run) -> bool {
    run.notes.iter().any(|note| note.starts_with(THREAD_NOTE))
}

/// Both kinds of pattern are matched against the stacks as they were recorded.
#[derive(Clone, Copy)]
pub struct Filter<'a> {
    /// Only the stacks that pass through one of these keep their costs.
    pub focus: &'a [String],
    /// These centres leave their stacks, and their costs go to their callers.
    pub hide: &'a [String],
}

impl Filter<'_> {
    /// A pattern is read the same way in all the profiles, and must match in one at least.
    pub fn apply<const N: usize>(self, mut profiles: [Profile; N]) -> Result<[Profile; N]> {
        if self.focus.is_empty() && self.hide.is_empty() {
            return Ok(profiles);
        }
        let names = Names::of(&profiles);
        let indices = profiles.each_ref().map(StackIndex::new);
        let matches = |flag: &str, patterns: &[String]| {
            let mut all = [const { Vec::new() }; N];
            for text in patterns {
                let found = find_in_all(&names, &indices, text)
                    .with_context(|| format!("cannot use {flag} {}", quoted(text)))?;
                ensure!(
                    flag != "--hide" || found.iter().flatten().any(|&it| it != StackId::ROOT),
                    "MAIN cannot be hidden, because it has no caller to take its costs"
                );
                all.iter_mut()
                    .zip(found)
                    .for_each(|(all, more)| all.extend(more));
            }
            Ok(all)
        };
        let (focused, hidden) = (
            matches("--focus", self.focus)?,
            matches("--hide", self.hide)?,
        );
        for ((profile, focused), hidden) in profiles.iter_mut().zip(focused).zip(hidden) {
            *profile = self.apply_to(std::mem::take(profile), &focused, &hidden);
        }
        Ok(profiles)
    }

    fn apply_to(self, mut profile: Profile, focused: &[StackId], hidden: &[StackId]) -> Profile {
        // One run of a merged profile is chosen before any filter, and the others are not shown.
        profile.heap.other_runs.clear();
        let mut is_hidden = vec![false; profile.stacks.len()];
        for &stack in hidden {
            is_hidden[stack.index()] = stack != StackId::ROOT;
        }
        let mut is_kept = vec![true; profile.stacks.len()];
        if !self.focus.is_empty() {
            is_kept = at_or_below(&profile, focused);
        }
        drop_partial_latencies(&mut profile, |stack| {
            !is_kept[stack.index()] || is_hidden[stack.index()]
        });
        if !self.focus.is_empty() {
            focus(&mut profile, &is_kept, &list(self.focus));
        }
        if !self.hide.is_empty() {
            hide(&mut profile, &is_hidden, &list(self.hide));
        }
        if !profile.sites.is_empty() {
            let note = "Value sites belong to no stack, so they are not filtered.";
            profile.run.notes.push(note.into());
        }
        profile.without_unused()
    }
}

fn find_in_all<const N: usize>(
    names: &Names,
    indices: &[StackIndex; N],
    text: &str,
) -> Result<[Vec<StackId>; N]> {
    let pattern = names.read(text)?;
    let found = indices.each_ref().map(|index| index.find(&pattern));
    ensure!(found.iter().any(|stacks| !stacks.is_empty()), NO_SUCH_STACK);
    Ok(found)
}

/// Why a pattern whose every name is known may still match nothing.
pub const NO_SUCH_STACK: &str = "each of its names is a centre, but no stack has them in this order; \
    `a;b` is a direct call, and `a;**;b` allows other centres between";

pub fn quoted(text: &str) -> String {
    format!("\"{}\"", printable(text))
}

fn list(patterns: &[String]) -> String {
    Vec::from_iter(patterns.iter().map(|text| quoted(text))).join(" or ")
}

/// Durations are known by centre, so they are true only of a centre that keeps all its stacks.
fn drop_partial_latencies(profile: &mut Profile, is_lost: impl Fn(StackId) -> bool) {
    let mut loses_some = vec![false; profile.frames.len()];
    let mut keeps_some = loses_some.clone();
    for stack in profile.stack_ids() {
        let frame = profile.stacks[stack.index()].frame.index();
        loses_some[frame] |= is_lost(stack);
        keeps_some[frame] |= !is_lost(stack);
    }
    let mut timed = profile.latencies.iter().map(|it| it.frame.index());
    if timed.any(|frame| loses_some[frame] && keeps_some[frame]) {
        let note =
            "Latencies are known by centre, so a centre that lost some of its stacks has none.";
        profile.run.notes.push(note.into());
    }
    profile.latencies.retain(|it| !loses_some[it.frame.index()]);
}

fn focus(profile: &mut Profile, is_kept: &[bool], patterns: &str) {
    let kept = |stack: StackId| is_kept[stack.index()];
    profile.run.notes.push(format!(
        "{FOCUS_NOTE}{patterns} are counted. Their callers show no costs or entries of their own."
    ));
    if kept(StackId::ROOT) {
        return;
    }
    profile.records.retain(|record| kept(record.stack));
    profile.samples.retain(|sample| kept(sample.stack));
    profile.run.cpu_ns = profile.records.iter().map(|it| it.costs.cpu_ns).sum();

    if (profile.back_edges.iter()).any(|edge| kept(edge.from) && !kept(edge.to)) {
        profile.run.notes.push(
            "Recursion leads from these stacks back to their callers, where its work is charged, so \
             their inherited costs are lower bounds."
                .into(),
        );
    }
    profile.back_edges.retain(|edge| kept(edge.to));

    profile.heap.stacks.retain(|held| kept(held.stack));
    profile.heap.last_uses.retain(|last| kept(last.stack));
    for census in &mut profile.heap.timeline.censuses {
        census.stacks.retain(|&(stack, _)| kept(stack));
        let bands = census.stacks.iter();
        census.live = bands.fold(0, |sum, &(_, bytes)| sum.saturating_add(bytes));
        census.highest = census.live;
    }
    if profile.run.heap.is_some() {
        profile.run.notes.push(
            "The peak is what these stacks held at the whole process's peak. Over time, a stack counts \
             only while it is among the largest, and the resident size and the states of a census are \
             the whole process's."
                .into(),
        );
    }
}

fn hide(profile: &mut Profile, is_hidden: &[bool], patterns: &str) {
    let hidden = |stack: StackId| is_hidden[stack.index()];
    profile.run.notes.push(format!(
        "{HIDE_NOTE}{patterns} are hidden: their costs go to their callers, and their entries are left out."
    ));
    let mut stacks = Stacks::new(profile.stacks[StackId::ROOT.index()].frame);
    let mut places: Vec<StackId> = Vec::with_capacity(profile.stacks.len());
    for (id, stack) in profile.stack_ids().zip(&profile.stacks) {
        places.push(match stack.parent {
            None => StackId::ROOT,
            Some(parent) if hidden(id) => places[parent.index()],
            Some(parent) => stacks.child(places[parent.index()], stack.frame),
        });
    }

    // These two describe the centre itself, and would be false of its caller.
    for record in profile.records.iter_mut().filter(|it| hidden(it.stack)) {
        (record.costs.entries, record.costs.suspended_ns) = (0, 0);
    }
    for sample in profile.samples.iter_mut().filter(|it| hidden(it.stack)) {
        sample.category = match (sample.category, places[sample.stack.index()]) {
            (Category::Own | Category::Callee, StackId::ROOT) => Category::Unknown,
            (Category::Own, _) => Category::Callee,
            (other, _) => other,
        };
    }

    let mut lost_edges = profile.back_edges.iter().filter(|edge| hidden(edge.to));
    if lost_edges.any(|edge| places[edge.from.index()] != places[edge.to.index()]) {
        profile.run.notes.push(
            "Recursion leads back to a hidden centre, so the inherited costs of the centres inside that \
             cycle are lower bounds, though they are not marked."
                .into(),
        );
    }
    profile.back_edges.retain(|edge| !hidden(edge.to));
    moving::move_costs(profile, stacks.into_table(), &places);
}
