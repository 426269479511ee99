//! ccprof's own schema, which `docs/formats.md` describes.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::{Serialize, Serializer};
use serde_json::json;
use serde_json::value::{RawValue, to_raw_value};

use crate::analysis::sites::Verdict;
use crate::analysis::{self, CallTree, Metric};
use crate::profile::{
    Category, ContentId, Costs, Line, Profile, Run, SiteKind, SiteValue, StackId,
};

/// Raised when a key is removed or changes its meaning, not when one is added.
const SCHEMA_VERSION: u32 = 1;

/// `trust_notes` are those of the run's notes that its figures gave cause for.
pub fn write(tree: &CallTree, trust_notes: &[String], out: &mut dyn Write) -> io::Result<()> {
    #[derive(Serialize)]
    struct RunRow<'p> {
        #[serde(flatten)]
        run: &'p Run,
        trust_notes: &'p [String],
    }

    let (profile, run) = (tree.profile, &tree.profile.run);
    let stacks = &Stacks::new(tree)?;
    let ids = profile.stack_content_ids();
    let rows = tree.walk().map(|(stack, _)| {
        let costs = tree.individual(stack);
        WithId::new(
            ids[stack.index()],
            StackRow::new(stacks, stack, costs).with_heap(costs),
        )
    });
    let frames = profile.frame_content_ids().into_iter().zip(&profile.frames);

    write!(out, "{{\"version\":{SCHEMA_VERSION},\n\"run\":")?;
    serde_json::to_writer(&mut *out, &RunRow { run, trust_notes })?;
    write_list(
        out,
        "frames",
        frames.map(|(id, frame)| WithId::new(id, frame)),
    )?;
    write_list(out, "stacks", rows)?;
    write_list(out, "back_edges", back_edges(stacks))?;
    write_list(out, "threads", threads(stacks))?;
    write_list(out, "samples", samples(stacks))?;
    write_list(out, "latencies", latencies(profile))?;
    super::json_heap::write(stacks, out)?;
    write_list(out, "sites", sites(profile))?;
    writeln!(out, "}}")
}

/// One item to a line, so that line-based tools stay usable.
pub(super) fn write_list(
    out: &mut dyn Write,
    key: &str,
    items: impl Iterator<Item = impl Serialize>,
) -> io::Result<()> {
    // The serialiser writes a few bytes at a time, which is slow through `dyn`.
    let mut out = io::BufWriter::with_capacity(1 << 16, out);
    write!(out, ",\n\"{key}\":[")?;
    for (index, item) in items.enumerate() {
        out.write_all(if index == 0 { b"\n" } else { b",\n" })?;
        serde_json::to_writer(&mut out, &item)?;
    }
    out.write_all(b"]")?;
    out.flush()
}

/// How rows name stacks, and their order.
pub(super) struct Stacks<'p> {
    pub profile: &'p Profile,
    /// Each frame's, escaped once: most of a file is these.
    names: Vec<Box<RawValue>>,
    positions: Vec<usize>,
}

impl<'p> Stacks<'p> {
    fn new(tree: &CallTree<'p>) -> serde_json::Result<Self> {
        let profile = tree.profile;
        let mut positions = vec![0; profile.stacks.len()];
        for (position, (stack, _)) in tree.walk().enumerate() {
            positions[stack.index()] = position;
        }
        let names = profile.frames.iter().map(|frame| to_raw_value(&frame.name));
        Ok(Self {
            profile,
            names: names.collect::<Result<_, _>>()?,
            positions,
        })
    }

    /// Rows follow the tree, not the ids, which differ between runs.
    pub fn position(&self, stack: StackId) -> usize {
        self.positions[stack.index()]
    }

    pub fn path(&self, stack: StackId) -> Path<'_> {
        Path(self, stack)
    }
}

/// A stack, spelled out only while it is being written.
pub(super) struct Path<'p>(&'p Stacks<'p>, StackId);

impl Serialize for Path<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Stacks { profile, names, .. } = self.0;
        let mut path = Vec::with_capacity(32);
        let outwards = std::iter::successors(Some(self.1), |&stack| profile.parent(stack));
        path.extend(outwards.map(|stack| &names[profile.stacks[stack.index()].frame.index()]));
        serializer.collect_seq(path.into_iter().rev())
    }
}

#[derive(Serialize)]
struct WithId<T> {
    #[serde(flatten)]
    row: T,
    id: String,
}

impl<T> WithId<T> {
    fn new(id: ContentId, row: T) -> Self {
        let id = id.to_string();
        Self { row, id }
    }
}

#[derive(Serialize)]
struct StackRow<'p> {
    stack: Path<'p>,
    entries: u64,
    allocs: Option<u64>,
    bytes: Option<u64>,
    words: Option<u64>,
    cpu: u64,
    ticks: u64,
    wall: Option<u64>,
    wall_ticks: Option<u64>,
    blocked: Option<u64>,
    suspended: Option<u64>,
    peak: Option<u64>,
    live: Option<u64>,
    lag: Option<u64>,
    #[serde(rename = "use")]
    in_use: Option<u64>,
    drag: Option<u64>,
    void: Option<u64>,
}

impl<'p> StackRow<'p> {
    fn new(stacks: &'p Stacks, stack: StackId, costs: &Costs) -> Self {
        let profile = stacks.profile;
        let allocations = Metric::Allocs.is_measured(&profile.run);
        let wall = Metric::Wall.is_measured(&profile.run);
        StackRow {
            stack: stacks.path(stack),
            entries: costs.entries,
            allocs: allocations.then_some(costs.allocs),
            bytes: allocations.then_some(costs.bytes),
            words: allocations.then_some(costs.words),
            cpu: costs.cpu_ns,
            ticks: costs.ticks,
            wall: wall.then_some(costs.wall_ns),
            wall_ticks: wall.then_some(costs.wall_ticks),
            blocked: wall.then_some(costs.blocked_ns),
            suspended: wall.then_some(costs.suspended_ns),
            peak: None,
            live: None,
            lag: None,
            in_use: None,
            drag: None,
            void: None,
        }
    }

    /// For a row in which threads are summed.
    fn with_heap(self, costs: &Costs) -> Self {
        let known = |metric: Metric| {
            metric
                .is_measured(&self.stack.0.profile.run)
                .then(|| metric.of(costs))
        };
        StackRow {
            peak: known(Metric::Peak),
            live: known(Metric::Live),
            lag: known(Metric::Lag),
            in_use: known(Metric::Use),
            drag: known(Metric::Drag),
            void: known(Metric::Void),
            ..self
        }
    }
}

fn back_edges(stacks: &Stacks) -> impl Iterator<Item = impl Serialize> {
    #[derive(Serialize)]
    struct Row<'p> {
        from: Path<'p>,
        to: Path<'p>,
        count: u64,
    }

    let mut rows = BTreeMap::new();
    for edge in &stacks.profile.back_edges {
        let key = (stacks.position(edge.from), stacks.position(edge.to));
        let row = rows.entry(key).or_insert(Row {
            from: stacks.path(edge.from),
            to: stacks.path(edge.to),
            count: 0,
        });
        row.count += edge.count;
    }
    rows.into_values()
}

fn threads(stacks: &Stacks) -> impl Iterator<Item = impl Serialize> {
    #[derive(Serialize)]
    struct Row<'p> {
        name: &'p str,
        stacks: Vec<StackRow<'p>>,
    }

    let threads = analysis::records_by_thread(stacks.profile).into_iter();
    threads.map(|(name, mut records)| {
        records.sort_by_key(|record| stacks.position(record.stack));
        let stacks = (records.iter())
            .map(|record| StackRow::new(stacks, record.stack, &record.costs))
            .collect();
        Row { name, stacks }
    })
}

fn samples(stacks: &Stacks) -> impl Iterator<Item = impl Serialize> {
    #[derive(Serialize)]
    struct Row<'p> {
        stack: Path<'p>,
        category: Category,
        ticks: u64,
        location: Option<&'p [Line]>,
    }

    let (profile, mut rows) = (stacks.profile, BTreeMap::new());
    for sample in &profile.samples {
        let position = stacks.position(sample.stack);
        let key = (position, sample.category, sample.location);
        let row = rows.entry(key).or_insert(Row {
            stack: stacks.path(sample.stack),
            category: sample.category,
            ticks: 0,
            location: (sample.location).map(|id| &profile.locations[id.index()].inlined[..]),
        });
        row.ticks += sample.ticks;
    }
    rows.into_values()
}

fn latencies(profile: &Profile) -> impl Iterator<Item = impl Serialize> {
    analysis::durations(profile).into_iter().map(|calls| {
        json!({
            "name": profile.frames[calls.frame.index()].name,
            "count": calls.count,
            "total": calls.total_ns,
            "mean": calls.mean_ns,
            "p50": calls.p50_ns,
            "p95": calls.p95_ns,
            "p99": calls.p99_ns,
            "max": calls.max_ns,
            "buckets": calls.buckets,
        })
    })
}

fn sites(profile: &Profile) -> impl Iterator<Item = impl Serialize> {
    #[derive(Serialize)]
    struct Row<'p> {
        name: &'p str,
        kind: SiteKind,
        source: Option<&'p Line>,
        automatic: bool,
        sampled: bool,
        executions: u64,
        estimated_executions: u64,
        repeats: Option<u64>,
        top: &'p [SiteValue],
        unlisted: u64,
        verdict: Option<Verdict<'p>>,
    }

    profile.sites.iter().map(|site| {
        let (top, unlisted) = site.shown();
        Row {
            name: &site.name,
            kind: site.kind,
            source: site.source.as_ref(),
            automatic: site.automatic,
            sampled: site.sampled,
            executions: site.executions,
            estimated_executions: site.estimated_executions(),
            repeats: (site.kind == SiteKind::Stride).then_some(site.repeats),
            top,
            unlisted,
            verdict: Verdict::on(site),
        }
    })
}
