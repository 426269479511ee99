//! Which boxes a graph has, where they lie, and what they say.

use super::colour::{self, Colour, Palette};
use crate::analysis::filter::is_inverted;
use crate::analysis::{self, Branch, CallTree, Cutoff, Metric, Siblings};
use crate::profile::{Costs, Source, StackId};
use crate::view::cost_table::{AT_LEAST, RECURSION_MARK};
use crate::view::{Subject, units};

/// `start` and `width` are in the metric's unit.
pub struct FlameBox<'p> {
    pub depth: usize,
    pub start: u64,
    pub width: u64,
    pub label: String,
    /// Holds no parenthesis: the script takes the last one in a box's title for the label's end.
    pub figures: String,
    pub source: Option<&'p Source>,
    pub colour: Colour,
}

pub const REMAINDER_LABEL: &str = "[smaller stacks]";

/// Where the next box starts, at each depth down to the current one.
#[derive(Default)]
pub struct Starts(Vec<u64>);

impl Starts {
    /// The start of a box. Parents must come before their children.
    pub fn place(&mut self, depth: usize, width: u64) -> u64 {
        self.0.resize(depth + 1, 0);
        let start = self.0[depth];
        self.0[depth] = start.saturating_add(width);
        self.0.push(start);
        start
    }
}

/// Parents come before their children. Beyond `most_stacks`, the narrowest are summed.
pub fn lay_out<'p>(subject: &Subject<'p>, metric: Metric, most_stacks: usize) -> Vec<FlameBox<'p>> {
    let tree = &subject.tree;
    let widths = tree
        .profile
        .stack_ids()
        .map(|stack| metric.of(tree.inherited(stack)));
    let stacks = how_many_to_draw(widths.filter(|&width| width > 0).collect(), most_stacks);

    let palette = Palette::new(tree.profile);
    let mut boxes = Vec::new();
    let mut starts = Starts::default();
    for (branch, depth) in
        analysis::outline(tree, &[metric], Cutoff::Rows(stacks), Siblings::ByName)
    {
        let width = match &branch {
            Branch::Stack(stack) => metric.of(tree.inherited(*stack)),
            Branch::Hidden { costs, .. } => metric.of(costs),
        };
        let start = starts.place(depth, width);
        let flame_box = match branch {
            Branch::Stack(stack) => stack_box(subject, &palette, metric, stack, depth, start),
            Branch::Hidden { .. } if width == 0 => continue,
            Branch::Hidden { costs, .. } => FlameBox {
                depth,
                start,
                width,
                label: REMAINDER_LABEL.into(),
                figures: figures(tree, metric, &costs),
                source: None,
                colour: colour::REMAINDER,
            },
        };
        boxes.push(flame_box);
    }
    boxes
}

/// Stacks of one width are all drawn or all summed, or equal branches would look different. The
/// widest are drawn in any case.
pub fn how_many_to_draw(mut widths: Vec<u64>, most: usize) -> usize {
    if widths.len() <= most {
        return widths.len();
    }
    let (wider, &mut first_left_out, _) = widths.select_nth_unstable_by(most, |a, b| b.cmp(a));
    match wider
        .iter()
        .filter(|&&width| width > first_left_out)
        .count()
    {
        0 => most,
        count => count,
    }
}

fn stack_box<'p>(
    subject: &Subject<'p>,
    palette: &Palette,
    metric: Metric,
    stack: StackId,
    depth: usize,
    start: u64,
) -> FlameBox<'p> {
    let Subject {
        tree, recursion, ..
    } = subject;
    let frame = tree.profile.leaf(stack);
    let (inherited, individual) = (tree.inherited(stack), tree.individual(stack));
    let (re_entries, is_inside_cycle) = (
        recursion.re_entries(stack),
        recursion.is_inside_cycle(stack),
    );

    let bound = if is_inside_cycle { AT_LEAST } else { "" };
    let mut figures = format!("{bound}{}", figures(tree, metric, inherited));
    // Inverted, a box's figures are those of the centre at the foot of its tower.
    if !is_inverted(&tree.profile.run) {
        figures += &format!("; own {}", units::amount(metric, metric.of(individual)));
        if metric != Metric::Entries && individual.entries > 0 {
            figures += &format!("; {}", units::amount(Metric::Entries, individual.entries));
        }
    }
    if re_entries > 0 {
        figures += &format!(", {} recursive", units::count(re_entries));
    }
    if is_inside_cycle {
        figures += "; inside a recursive cycle";
    }
    FlameBox {
        depth,
        start,
        width: metric.of(inherited),
        label: match re_entries > 0 || is_inside_cycle {
            true => format!("{} {RECURSION_MARK}", frame.name),
            false => frame.name.clone(),
        },
        figures,
        source: frame.source.as_ref(),
        colour: palette.colour(frame),
    }
}

fn figures(tree: &CallTree, metric: Metric, costs: &Costs) -> String {
    let value = metric.of(costs);
    let (amount, share) = (
        units::amount(metric, value),
        units::share(value, metric.of(tree.total())),
    );
    match metric.ticks(costs).zip(metric.ticks(tree.total())) {
        Some((ticks, total)) => {
            format!(
                "{amount}, {share} {}, {}",
                units::margin(ticks, total),
                units::ticks(ticks)
            )
        }
        None => format!("{amount}, {share}"),
    }
}
