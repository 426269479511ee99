//! The stacks as a graph of centres, and CPU time by the lines of those centres.

use std::collections::BTreeMap;

use super::{CallTree, Recursion};
use crate::profile::{Costs, FrameId, Location, Source, StackId};

/// A centre, whatever the path to it.
#[derive(Default)]
pub struct Node {
    pub individual: Costs,
    /// The part of the individual CPU time whose line is known.
    pub cpu_ns_by_line: BTreeMap<u32, u64>,
    pub callees: BTreeMap<FrameId, Calls>,
}

/// All that one centre asked of another.
#[derive(Default)]
pub struct Calls {
    /// Zero if the callee was only passed through, as by a closure.
    pub count: u64,
    /// Recursive calls add nothing here, since their costs were charged to the first call.
    pub inherited: Costs,
}

/// Every frame that is in some stack.
pub fn nodes(tree: &CallTree) -> BTreeMap<FrameId, Node> {
    let (profile, recursion) = (tree.profile, Recursion::new(tree.profile));
    let frame_of = |stack: StackId| profile.stacks[stack.index()].frame;
    let lines = SampledLines::new(tree);
    let mut nodes: BTreeMap<FrameId, Node> = BTreeMap::new();
    for stack in profile.stack_ids() {
        let node = nodes.entry(frame_of(stack)).or_default();
        node.individual += *tree.individual(stack);
        for (line, cpu_ns) in lines.of(stack) {
            *node.cpu_ns_by_line.entry(line).or_default() += cpu_ns;
        }
        for &child in tree.children(stack) {
            let calls = node.callees.entry(frame_of(child)).or_default();
            let entries = tree.individual(child).entries;
            let first_entries = entries.saturating_sub(recursion.re_entries(child));
            calls.count = calls.count.saturating_add(first_entries);
            calls.inherited += *tree.inherited(child);
        }
        for (target, count) in recursion.edges_from(stack) {
            let calls = node.callees.entry(frame_of(target)).or_default();
            calls.count = calls.count.saturating_add(count);
        }
    }
    nodes
}

/// The CPU time of the ticks that fell on a line of their stack's own centre, or in code inlined there.
pub struct SampledLines(BTreeMap<(StackId, u32), u64>);

impl SampledLines {
    pub fn new(tree: &CallTree) -> Self {
        let profile = tree.profile;
        let mut lines = BTreeMap::new();
        for sample in profile.samples.iter().filter(|sample| sample.ticks > 0) {
            let costs = tree.individual(sample.stack);
            if let Some(source) = &profile.leaf(sample.stack).source
                && let Some(location) = sample.location
                && let Some(line) = line_within(source, &profile.locations[location.index()])
                && let Some(tick_ns) = costs.cpu_ns.checked_div(costs.ticks)
            {
                *lines.entry((sample.stack, line)).or_default() += sample.ticks * tick_ns;
            }
        }
        SampledLines(lines)
    }

    /// Lines and their nanoseconds, which add up to at most the stack's individual CPU time.
    pub fn of(&self, stack: StackId) -> impl Iterator<Item = (u32, u64)> {
        let lines = self.0.range((stack, 0)..=(stack, u32::MAX));
        lines.map(|(&(_, line), &cpu_ns)| (line, cpu_ns))
    }
}

fn line_within(source: &Source, location: &Location) -> Option<u32> {
    location.inlined.iter().find_map(|place| {
        // Debug information may give in full the path that the compiler was given in part.
        let is_same_file = std::path::Path::new(place.file.as_ref()?).ends_with(&source.file);
        let span = source.first_line..=source.last_line;
        place
            .line
            .filter(|line| is_same_file && span.contains(line))
    })
}
