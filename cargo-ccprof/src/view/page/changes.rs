//! The overview of two profiles: the totals, and the centres that changed most.

use std::cmp::Reverse;
use std::fmt;

use super::markup::{self, bar, source_link};
use super::overview::{LEADERS, figure};
use crate::analysis::diff::{Change, Difference, Pair};
use crate::analysis::{Metric, percent};
use crate::profile::FrameId;
use crate::view::diff::{Report, figures};
use crate::view::document::Section;
use crate::view::text::escape;
use crate::view::units;

const NO_CHANGE: &str = "No centre's own cost changed by more than its noise.";

/// `sections` are the comparison's facts, which go last, and then the gate's verdict.
pub fn write(html: &mut String, report: &Report, sections: Vec<Section>) -> fmt::Result {
    html.push_str("<div class=\"tiles\">\n");
    for difference in report.differences.iter().filter(|it| it.total.larger() > 0) {
        write_total(html, difference)?;
    }
    html.push_str("</div>\n");

    let mut sections = sections.into_iter();
    let mut facts = sections.next();
    if let Some(facts) = &mut facts {
        markup::write_notes(html, &markup::take_notes(facts))?;
    }
    markup::write_sections(html, sections)?;

    let changes = report.differences.iter().map(|it| (it, it.centres()));
    let changes = Vec::from_iter(changes.filter(|(_, centres)| !centres.is_empty()));
    if changes.is_empty() {
        html.push_str(&format!("<p class=\"card\">{NO_CHANGE}</p>\n"));
    }
    html.push_str("<div class=\"pair\">\n");
    for (difference, centres) in changes {
        write_leaders(html, difference, centres)?;
    }
    html.push_str("</div>\n");
    markup::write_sections(html, facts)
}

fn write_total(html: &mut String, difference: &Difference) -> fmt::Result {
    let Difference { metric, total, .. } = *difference;
    let headline = match difference.total_verdict() {
        Some(_) => {
            let growth = growth(total);
            format!("<span class=\"{}\">{}</span>", way(total), escape(&growth))
        }
        None => {
            let verdict = figures::verdict(None, total);
            format!("<span class=\"same\">{verdict}</span>")
        }
    };
    let (old, new) = (figure(metric, total.old), figure(metric, total.new));
    markup::write_tile(html, metric, &headline, &format!("{old} → {new}"))
}

fn write_leaders(
    html: &mut String,
    difference: &Difference,
    mut centres: Vec<Change<FrameId>>,
) -> fmt::Result {
    let metric = difference.metric;
    centres.sort_by_key(|centre| Reverse(centre.amounts.distance()));
    let largest = centres.first().map_or(0, |it| it.amounts.distance());
    let row = |centre: &Change<FrameId>| {
        let (name, amounts) = (&difference.comparison.frame(centre.id).name, centre.amounts);
        let change = bar(
            percent(amounts.distance(), largest),
            &change(metric, amounts),
            &growth(amounts),
        );
        vec![
            source_link(name, metric, &markup::name(name)),
            figure(metric, amounts.old),
            figure(metric, amounts.new),
            format!("<span class=\"got-{}\">{change}</span>", way(amounts)),
        ]
    };
    let headings = ["Centre", "Old", "New", "Individual change"];
    let rows = centres.iter().take(LEADERS).map(row);
    markup::write_ranking(html, units::heading(metric), &headings, rows)
}

/// As `signedAmount` in the script words it.
fn change(metric: Metric, amounts: Pair) -> String {
    let sign = if amounts.new > amounts.old {
        '+'
    } else {
        '−'
    };
    format!("{sign}{}", figure(metric, amounts.distance()))
}

fn growth(amounts: Pair) -> String {
    figures::growth(amounts).replace('-', "−")
}

/// A class of the style sheet.
fn way(amounts: Pair) -> &'static str {
    if amounts.new > amounts.old {
        "more"
    } else {
        "less"
    }
}
