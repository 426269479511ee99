//! The lists that `--heap` and `--ldv` fill in the JSON export.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::json;

use super::json::{Path, Stacks, write_list};
use crate::analysis::Metric;
use crate::profile::{Census, Churn, Line, Mark, Reads, Series, Timeline};

#[derive(Serialize)]
struct BlocksRow<'p> {
    stack: Path<'p>,
    #[serde(flatten)]
    churn: &'p Churn,
}

#[derive(Serialize)]
struct LastUseRow<'p> {
    stack: Path<'p>,
    reader: Path<'p>,
    location: Option<&'p [Line]>,
    drag: u64,
}

pub fn write(stacks: &Stacks, out: &mut dyn Write) -> io::Result<()> {
    let profile = stacks.profile;
    let (heap, timeline) = (&profile.heap, &profile.heap.timeline);
    let whole = profile.run.heap.map(|_| peak(heap.peak(), timeline));
    write!(out, ",\n\"peak\":{}", json!(whole))?;

    let mut holders = Vec::from_iter(&heap.stacks);
    holders.sort_by_key(|held| stacks.position(held.stack));
    let blocks = holders.iter().map(|held| BlocksRow {
        stack: stacks.path(held.stack),
        churn: &held.churn,
    });
    write_list(out, "blocks", blocks)?;

    let mut uses = Vec::from_iter(&heap.last_uses);
    uses.sort_by_key(|last| (stacks.position(last.stack), std::cmp::Reverse(last.drag)));
    let uses = uses.iter().map(|last| LastUseRow {
        stack: stacks.path(last.stack),
        reader: stacks.path(last.reader),
        location: (last.location).map(|id| &profile.locations[id.index()].inlined[..]),
        drag: last.drag,
    });
    write_list(out, "last_uses", uses)?;

    let census = |census: &Census| {
        let known = |metric: Metric, bytes| metric.is_measured(&profile.run).then_some(bytes);
        let stacks = Vec::from_iter(
            census
                .stacks
                .iter()
                .map(|&(stack, bytes)| (stacks.position(stack), bytes)),
        );
        json!({
            "time": census.time_ns, "live": census.live, "highest": census.highest, "rss": census.resident, "stacks": stacks,
            "lag": known(Metric::Lag, census.states.lag), "use": known(Metric::Use, census.states.in_use),
            "drag": known(Metric::Drag, census.states.drag), "void": known(Metric::Void, census.states.void),
            "untracked": (profile.run.heap == Some(Reads::Declared)).then_some(census.states.void),
        })
    };
    write_list(out, "censuses", timeline.censuses.iter().map(census))?;
    let mark = |mark: &Mark| json!({"time": mark.time_ns, "text": mark.text});
    write_list(out, "marks", timeline.marks.iter().map(mark))?;

    let other_runs = heap.other_runs.iter().map(|Series { timeline, at_peak }| {
        let bytes = at_peak.iter().map(|&(_, bytes, _)| bytes);
        json!({
            "started": timeline.started_ns,
            "peak": peak(bytes.fold(0, u64::saturating_add), timeline),
            "censuses": Vec::from_iter(timeline.censuses.iter().map(census)),
            "marks": Vec::from_iter(timeline.marks.iter().map(mark)),
        })
    });
    write_list(out, "other_runs", other_runs)
}

fn peak(bytes: u64, timeline: &Timeline) -> serde_json::Value {
    json!({"bytes": bytes, "time": timeline.peak_ns, "error": timeline.peak_error})
}
