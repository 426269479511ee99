//! The first view: the totals, the notes, the dearest centres and lines, and what to change.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;

use super::advice;
use super::markup::{self, bar, source_link};
use super::spots::{PROFILER, Place, Spots};
use crate::analysis::{CallTree, Centre, Metric, percent};
use crate::view::cost_table::AT_LEAST;
use crate::view::document::Block;
use crate::view::report::{ldv, overview};
use crate::view::text::escape;
use crate::view::{Subject, notes, units};

pub const LEADERS: usize = 8;

/// The metrics that get a total, and a list of their dearest centres.
const HEADLINES: [Metric; 6] = [
    Metric::Cpu,
    Metric::Bytes,
    Metric::Wall,
    Metric::Peak,
    Metric::Allocs,
    Metric::Entries,
];

pub fn write(html: &mut String, subject: &Subject, spots: &Spots) -> fmt::Result {
    let tree = &subject.tree;
    let metrics = Vec::from_iter(HEADLINES.into_iter().filter(|&it| tree.has_data(it)));

    html.push_str("<div class=\"tiles\">\n");
    for &metric in &metrics {
        let total = figure(metric, metric.of(tree.total()));
        markup::write_tile(html, metric, &total, &detail(tree, metric))?;
    }
    write_waste(html, tree)?;
    html.push_str("</div>\n");
    let mut run = overview::section(subject);
    run.title = "The run";
    // The heap's notes stay beside its facts.
    let all_notes = markup::take_notes(&mut run).into_iter();
    let (of_the_heap, general) = all_notes.partition(|note| notes::is_about_the_heap(note));
    run.blocks.push(Block::Notes(of_the_heap));
    markup::write_notes(html, &general)?;

    let (first, others) = metrics.split_at(metrics.len().min(2));
    html.push_str("<div class=\"pair\">\n");
    for &metric in first {
        write_leaders(html, subject, metric)?;
    }
    html.push_str("</div>\n");
    advice::write(html, subject)?;
    html.push_str("<div class=\"pair\">\n");
    write_hottest_code(html, tree, spots)?;
    for &metric in others {
        write_leaders(html, subject, metric)?;
    }
    html.push_str("</div>\n");
    markup::write_section(html, &run)
}

fn write_waste(html: &mut String, tree: &CallTree) -> fmt::Result {
    let run = &tree.profile.run;
    if !Metric::Void.is_measured(run) || tree.byte_time() == 0 {
        return Ok(());
    }
    let [.., bound] = ldv::bounds(run);
    let share = units::share(tree.waste(tree.total()), tree.byte_time());
    markup::write_tile_to(
        html,
        "data-view=\"heap\" data-chart=\"ldv\"",
        "Lag, drag and void",
        &escape(&format!("{bound}{share}")),
        "of the heap over time",
    )
}

/// An amount under a heading that already says what is counted.
pub fn figure(metric: Metric, value: u64) -> String {
    match metric {
        Metric::Entries | Metric::Allocs | Metric::Words => units::count(value),
        _ => units::amount(metric, value),
    }
}

fn detail(tree: &CallTree, metric: Metric) -> String {
    let total = tree.total();
    match metric {
        Metric::Cpu => format!("sampled in {}", units::ticks(total.ticks)),
        Metric::Wall => format!("{} blocked", units::time(total.blocked_ns)),
        Metric::Peak => format!("{} at exit", units::bytes(total.held.live)),
        Metric::Allocs => {
            let mean = units::bytes(total.bytes / total.allocs.max(1));
            format!("{mean} on average")
        }
        Metric::Entries => {
            let stacks = tree.profile.stacks.len() as u64;
            format!("in {}", units::counted(stacks, "stack", "stacks"))
        }
        _ => "in total, not live".into(),
    }
}

fn write_leaders(html: &mut String, subject: &Subject, metric: Metric) -> fmt::Result {
    let total = subject.tree.total();
    let whole = metric.of(total);
    let has_cost = |centre: &&Centre| metric.of(&centre.individual) > 0;
    let mut centres = Vec::from_iter(subject.centres.iter().filter(has_cost));
    centres.sort_by_key(|centre| Reverse(metric.of(&centre.individual)));

    let row = |centre: &Centre| {
        let (name, value) = (&centre.frame.name, metric.of(&centre.individual));
        let share = units::share(value, whole);
        let mut cells = vec![
            source_link(name, metric, &markup::name(name)),
            bar(percent(value, whole), &figure(metric, value), &share),
        ];
        if let Some((ticks, all)) = metric.ticks(&centre.individual).zip(metric.ticks(total)) {
            let (count, margin) = (units::count(ticks), units::margin(ticks, all));
            cells.push(format!("{count} <span class=\"share\">{margin}</span>"));
        }
        let bound = if centre.is_inside_cycle { AT_LEAST } else { "" };
        let inherited = units::share(metric.of(&centre.inherited), whole);
        cells.push(escape(&format!("{bound}{inherited}")).into_owned());
        cells
    };
    let headings = match metric.ticks(total) {
        Some(_) => &["Centre", "Individual", "Ticks, ±", "Inherited"][..],
        None => &["Centre", "Individual", "Inherited"],
    };
    let rows = centres.into_iter().take(LEADERS).map(row);
    markup::write_ranking(html, units::heading(metric), headings, rows)
}

fn write_hottest_code(html: &mut String, tree: &CallTree, spots: &Spots) -> fmt::Result {
    // The profiler gets one row for all centres, or under `--ldv` it would fill the list.
    let mut ticks: BTreeMap<(Option<u32>, u32), u64> = BTreeMap::new();
    for spot in &spots.ticks {
        let is_ours = spots.places[spot.at.place as usize].function.0 == PROFILER;
        let frame = (!is_ours).then_some(spot.at.frame);
        *ticks.entry((frame, spot.at.place)).or_default() += spot.amount;
    }
    if ticks.is_empty() {
        return Ok(());
    }
    let mut hottest = Vec::from_iter(ticks);
    hottest.sort_by_key(|&(_, ticks)| Reverse(ticks));
    let all = tree.total().ticks;
    let row = |((frame, place), ticks): ((Option<u32>, u32), u64)| {
        let place = &spots.places[place as usize];
        let label = match frame.map(|frame| &tree.profile.frames[frame as usize].name) {
            Some(centre) => source_link(centre, Metric::Cpu, &place_label(place, centre)),
            None => place_label(place, "all centres"),
        };
        let (count, share) = (units::count(ticks), units::share(ticks, all));
        vec![label, bar(percent(ticks, all), &count, &share)]
    };
    let rows = hottest.into_iter().take(LEADERS - 2).map(row);
    markup::write_ranking(
        html,
        "Hottest code",
        &["Line or function", "CPU ticks"],
        rows,
    )
}

fn place_label(place: &Place, centre: &str) -> String {
    let line = place.file.zip(place.line).map(|(file, line)| {
        let name = file.0.rsplit('/').next().unwrap_or(file.0);
        format!(", at {name}:{line}")
    });
    // What does not fit is cut from the left.
    format!(
        "<span class=\"place\"><code>{}</code> <small><bdi dir=\"ltr\">under {}{}</bdi></small></span>",
        escape(place.text.unwrap_or(place.function).0),
        escape(centre),
        escape(&line.unwrap_or_default()),
    )
}
