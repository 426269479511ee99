//! The flat table: costs by centre.

use crate::analysis::Metric::{Allocs, Bytes, Cpu, Entries};
use crate::analysis::{Centre, Cutoff, Metric};
use crate::view::Subject;
use crate::view::cost_table::Figure::{Amount, ExactBytes, Margin, Share, Ticks};
use crate::view::cost_table::{AT_LEAST, CostRow, RECURSION_MARK, cost_table};
use crate::view::document::{Block, Section};

/// How many centres are shown when no cutoff is given.
pub const ROWS: usize = 50;

pub fn section(subject: &Subject, cutoff: Cutoff) -> Section {
    let tree = &subject.tree;
    let (shown, hidden) = cutoff.split(&subject.centres, |c| {
        tree.largest_share(&c.individual, &Metric::RANKING)
    });
    let rows = (shown.iter().map(|centre| row(centre)))
        .chain(CostRow::remainder(
            hidden.iter().map(|c| c.individual),
            "centre",
            "centres",
        ))
        .chain([CostRow::individual("(total)", *tree.total())])
        .collect();
    let individual = [
        Amount(Cpu),
        Share(Cpu),
        Margin(Cpu),
        Ticks(Cpu),
        Amount(Entries),
        Amount(Allocs),
        ExactBytes,
        Share(Bytes),
    ];
    let inherited = [Share(Cpu), Share(Bytes)];

    let mut blocks = vec![Block::Table(cost_table(
        tree,
        &individual,
        &inherited,
        "centre",
        rows,
    ))];
    if shown
        .iter()
        .any(|centre| centre.is_re_entered || centre.is_inside_cycle)
    {
        blocks.push(recursion_legend());
    }
    Section {
        title: "Cost centres",
        blocks,
    }
}

pub fn row(centre: &Centre) -> CostRow {
    CostRow {
        label: match centre.is_re_entered {
            true => format!("{} {RECURSION_MARK}", centre.frame.name),
            false => centre.frame.name.clone(),
        },
        individual: Some(centre.individual),
        inherited: Some(centre.inherited),
        is_lower_bound: centre.is_inside_cycle,
    }
}

pub fn recursion_legend() -> Block {
    Block::Paragraph(format!(
        "{RECURSION_MARK} marks recursion, which folds back onto the centre's first place in the \
         stack. Inside a cycle, inherited cost is therefore a lower bound ({AT_LEAST})."
    ))
}
