//! What the page's script works on. `script/data.mjs` declares the same types.
//!
//! Whatever grows with the number of stacks is in columns, which are short and quick to parse.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::{Serialize, Serializer};

use super::joined::Joined;
use super::metrics::MetricData;
use super::spots::Spots;
use crate::analysis::Metric;
use crate::profile::{BackEdge, Census, Costs, Frame, Mark, Profile, StackId, printable};
use crate::view::{Chart, Subject};

/// How many stacks are named for each moment of a chart.
const HOLDERS: usize = 20;

/// The user's text, which is made printable as it is written.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Text<'p>(pub &'p str);

impl Serialize for Text<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&printable(self.0))
    }
}

#[derive(Serialize)]
pub struct Data<'p> {
    metrics: Vec<MetricData>,
    frames: Vec<FrameData<'p>>,
    threads: Vec<Text<'p>>,
    stack_parents: Vec<i64>,
    stack_frames: Vec<u32>,
    parts: Vec<Part>,
    old_parts: Option<Vec<Part>>,
    back_edges: &'p [BackEdge],
    inside_cycles: Vec<StackId>,
    #[serde(flatten)]
    pub spots: Spots<'p>,
    charts: Vec<ChartData>,
    #[serde(skip)]
    pub has_source_text: bool,
}

#[derive(Serialize)]
struct FrameData<'p> {
    name: Text<'p>,
    #[serde(rename = "crate")]
    crate_name: Option<Text<'p>>,
    source: Option<SourceData<'p>>,
    only_in: Option<&'static str>,
}

#[derive(Serialize)]
struct SourceData<'p> {
    file: Text<'p>,
    first_line: u32,
    last_line: u32,
    lines: Vec<String>,
}

/// One thread's figures, or those of the heap. A column of zeros is left out.
#[derive(Serialize)]
struct Part {
    thread: Option<u32>,
    stacks: Vec<i64>,
    columns: BTreeMap<String, Vec<u64>>,
}

#[derive(Serialize)]
struct ChartData {
    name: &'static str,
    title: String,
    censuses: Vec<CensusData>,
    bands: Vec<BandData>,
    marks: Vec<Mark>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct CensusData {
    time_ns: u64,
    live: u64,
    highest: u64,
    resident: u64,
    holders: Vec<(StackId, u64)>,
}

#[derive(Serialize)]
struct BandData {
    label: String,
    colour: &'static str,
    stack: Option<StackId>,
    bytes: Vec<u64>,
}

impl<'p> Data<'p> {
    pub fn new(subject: &Subject<'p>, old: Option<&'p Profile>, metrics: Vec<MetricData>) -> Self {
        let profile = subject.tree.profile;
        let joined = Joined::new(profile, old);
        let shown = Vec::from_iter(metrics.iter().map(|data| data.metric));
        let parents = (joined.stacks.iter()).map(|stack| stack.parent.unwrap_or(StackId::ROOT).0);
        let old_stack = |stack: StackId| joined.old_stacks[stack.index()];
        let old_thread = |thread: u32| joined.old_threads[thread as usize];
        let is_inside_cycle = |&stack: &StackId| subject.recursion.is_inside_cycle(stack);
        let charts = Chart::ALL.into_iter();
        Data {
            metrics,
            frames: frames(&joined, profile.frames.len()),
            threads: joined.threads.iter().copied().map(thread_name).collect(),
            stack_parents: steps(parents),
            stack_frames: joined.stacks.iter().map(|stack| stack.frame.0).collect(),
            parts: parts(profile, &shown, |stack| stack.0, |thread| thread),
            old_parts: old.map(|old| parts(old, &shown, old_stack, old_thread)),
            back_edges: &profile.back_edges,
            inside_cycles: profile.stack_ids().filter(is_inside_cycle).collect(),
            spots: Spots::new(profile),
            charts: charts.filter_map(|it| chart(subject, it)).collect(),
            has_source_text: profile.has_source_text() || old.is_some_and(Profile::has_source_text),
        }
    }
}

/// The script takes the empty name for all threads.
fn thread_name(name: &str) -> Text<'_> {
    Text(if name.is_empty() { "(unnamed)" } else { name })
}

/// Each id as the step from the one before, which mostly takes one digit.
fn steps(ids: impl Iterator<Item = u32>) -> Vec<i64> {
    let mut before = 0;
    ids.map(|id| i64::from(id) - std::mem::replace(&mut before, id.into()))
        .collect()
}

fn frames<'p>(joined: &Joined<'p>, new_frames: usize) -> Vec<FrameData<'p>> {
    let in_old = BTreeSet::from_iter(joined.old_frames.iter().map(|&id| id as usize));
    let line = |text: &String| printable(&text.replace('\t', "    ")).into_owned();
    let data = |(id, &frame): (usize, &&'p Frame)| FrameData {
        name: Text(&frame.name),
        crate_name: frame.crate_name().map(Text),
        source: frame.source.as_ref().map(|source| SourceData {
            file: Text(&source.file),
            first_line: source.first_line,
            last_line: source.last_line,
            lines: source.lines.iter().map(line).collect(),
        }),
        only_in: match id < new_frames {
            true => (!in_old.is_empty() && !in_old.contains(&id)).then_some("new"),
            false => Some("old"),
        },
    };
    joined.frames.iter().enumerate().map(data).collect()
}

fn parts(
    profile: &Profile,
    metrics: &[Metric],
    stack_id: impl Fn(StackId) -> u32,
    thread_id: impl Fn(u32) -> u32,
) -> Vec<Part> {
    let mut by_thread = vec![Vec::new(); profile.threads.len()];
    for record in &profile.records {
        by_thread[record.thread.index()].push((stack_id(record.stack), &record.costs));
    }
    let threads = by_thread.iter().zip(0..);
    let mut parts =
        Vec::from_iter(threads.map(|(rows, id)| Part::new(Some(thread_id(id)), rows, metrics)));

    let held = Vec::from_iter(profile.heap.stacks.iter().map(|it| Costs {
        held: it.held,
        ..Costs::default()
    }));
    let holders = profile.heap.stacks.iter().map(|it| stack_id(it.stack));
    parts.push(Part::new(
        None,
        &Vec::from_iter(holders.zip(&held)),
        metrics,
    ));
    parts
}

impl Part {
    fn new(thread: Option<u32>, rows: &[(u32, &Costs)], metrics: &[Metric]) -> Self {
        let mut columns = BTreeMap::new();
        for &metric in metrics {
            let costs = || rows.iter().map(|&(_, costs)| costs);
            let values = Vec::from_iter(costs().map(|costs| metric.of(costs)));
            let ticks = Vec::from_iter(costs().map_while(|costs| metric.ticks(costs)));
            for (suffix, column) in [("", values), ("_ticks", ticks)] {
                if column.iter().any(|&figure| figure > 0) {
                    columns.insert(format!("{}{suffix}", metric.name()), column);
                }
            }
        }
        Part {
            thread,
            stacks: steps(rows.iter().map(|&(stack, _)| stack)),
            columns,
        }
    }
}

/// `None` if it has no data.
fn chart(subject: &Subject, chart: Chart) -> Option<ChartData> {
    let drawing = chart.drawing(&subject.tree)?;
    let bands = drawing.bands.into_iter().map(|band| BandData {
        label: printable(&band.label).into_owned(),
        colour: band.colour,
        stack: band.stack,
        bytes: band.bytes,
    });
    let marks = drawing.marks.iter().map(|mark| Mark {
        time_ns: mark.time_ns,
        text: printable(&mark.text).into_owned(),
    });
    let notes = drawing.notes.iter().map(|note| printable(note).into());
    (!drawing.censuses.is_empty()).then(|| ChartData {
        name: chart.file().trim_end_matches(".svg"),
        title: drawing.title,
        censuses: drawing.censuses.into_iter().map(census).collect(),
        bands: bands.collect(),
        marks: marks.collect(),
        notes: notes.collect(),
    })
}

fn census(mut census: Census) -> CensusData {
    census.stacks.sort_by_key(|&(_, bytes)| Reverse(bytes));
    census.stacks.truncate(HOLDERS);
    CensusData {
        time_ns: census.time_ns,
        live: census.live,
        highest: census.highest,
        resident: census.resident,
        holders: census.stacks,
    }
}
