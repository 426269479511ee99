//! Adds processes up, matching frames and threads by name and stacks by path.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::Hash;

use anyhow::{Context, Result};

use super::cpu::{self, ThreadClock};
use super::heap::ProcessHeap;
use super::heap_sum::HeapSum;
use super::process::{self, Process};
use super::symbols::Symbols;
use super::{Quoting, category};
use crate::instrument::barrier::sites::is_own;
use crate::profile::*;

/// Gives each distinct key the next index of a table.
struct Interner<K>(HashMap<K, u32>);

impl<K: Hash + Eq> Interner<K> {
    fn new() -> Self {
        Self(HashMap::new())
    }

    fn index<T>(&mut self, key: K, table: &mut Vec<T>, row: impl FnOnce() -> T) -> u32 {
        *self.0.entry(key).or_insert_with(|| {
            table.push(row());
            table.len() as u32 - 1
        })
    }
}

pub struct Sum {
    profile: Profile,
    symbols: Symbols,
    frames: Interner<String>,
    stacks: Interner<(Option<StackId>, FrameId)>,
    threads: Interner<String>,
    locations: Interner<Location>,
    first_start_ns: u64,
    notes: BTreeSet<String>,
    uninstrumented: BTreeSet<String>,
    clocks: BTreeMap<ThreadId, ThreadClock>,
    costs: BTreeMap<(StackId, ThreadId), Costs>,
    back_edges: BTreeMap<(StackId, StackId, ThreadId), u64>,
    samples: BTreeMap<(StackId, ThreadId, Category, Option<LocationId>), u64>,
    latencies: BTreeMap<(FrameId, ThreadId), Durations>,
    heap: HeapSum,
}

#[derive(Default)]
struct Durations {
    total_ns: u64,
    max_ns: u64,
    buckets: BTreeMap<u64, u64>,
}

fn add(sum: &mut u64, amount: u64) {
    *sum = sum.saturating_add(amount);
}

/// Makes a path the same on every machine: from the workspace, or from a registry package's folder.
fn shorten(file: &mut String, workspace: &str) {
    let in_registry = file
        .split_once("/registry/src/")
        .and_then(|(_, rest)| Some(rest.split_once('/')?.1));
    let in_workspace = file
        .strip_prefix(workspace)
        .and_then(|rest| rest.strip_prefix('/'));
    if let Some(short) = in_registry.or(in_workspace) {
        *file = short.to_owned();
    }
}

impl Sum {
    pub fn new(quoting: Quoting) -> Self {
        let mut sum = Self {
            profile: Profile {
                run: Run {
                    allocations_seen: true,
                    ..Run::default()
                },
                ..Profile::default()
            },
            symbols: Symbols::new(quoting),
            frames: Interner::new(),
            stacks: Interner::new(),
            threads: Interner::new(),
            locations: Interner::new(),
            first_start_ns: u64::MAX,
            notes: BTreeSet::new(),
            uninstrumented: BTreeSet::new(),
            clocks: BTreeMap::new(),
            costs: BTreeMap::new(),
            back_edges: BTreeMap::new(),
            samples: BTreeMap::new(),
            latencies: BTreeMap::new(),
            heap: HeapSum::default(),
        };
        let main = sum.frame(
            &process::Frame {
                name: "MAIN".to_owned(),
                kind: FrameKind::Root,
                sources: Vec::new(),
            },
            "",
        );
        sum.stack(None, main);
        sum
    }

    pub fn add(&mut self, mut process: Process) {
        let is_idle_fork = process.is_idle_fork();
        let frames: Vec<FrameId> = process
            .frames
            .iter()
            .map(|frame| self.frame(frame, &process.workspace))
            .collect();
        let mut stacks: Vec<StackId> = Vec::with_capacity(process.stacks.len());
        for stack in &process.stacks {
            let below = stack.parent.map(|parent| {
                self.stack(Some(stacks[parent as usize]), frames[stack.frame as usize])
            });
            stacks.push(below.unwrap_or(StackId::ROOT));
        }
        let threads: Vec<ThreadId> = process
            .threads
            .iter()
            .map(|thread| self.thread(thread))
            .collect();
        let key = |stack: u32, thread: u32| (stacks[stack as usize], threads[thread as usize]);

        for (&(stack, thread), &costs) in &process.costs {
            *self.costs.entry(key(stack, thread)).or_default() += costs;
        }
        for &(from, to, thread, count) in &process.back_edges {
            let (from, thread) = key(from, thread);
            add(
                self.back_edges
                    .entry((from, stacks[to as usize], thread))
                    .or_default(),
                count,
            );
        }
        for sample in &process.samples {
            let place = self.symbols.locate(&process.modules, sample.address);
            let frame = &process.frames[process.stacks[sample.stack as usize].frame as usize];
            let category = category::of(sample.activity, frame, &process.frames, place.as_ref());
            let location = place.map(|place| self.location(place.location, &process.workspace));
            let (stack, thread) = key(sample.stack, sample.thread);
            add(
                self.samples
                    .entry((stack, thread, category, location))
                    .or_default(),
                sample.ticks,
            );
        }
        for latency in process
            .latencies
            .iter()
            .filter(|latency| !latency.buckets.is_empty())
        {
            let sum = self
                .latencies
                .entry((
                    frames[latency.frame.index()],
                    threads[latency.thread.index()],
                ))
                .or_default();
            add(&mut sum.total_ns, latency.total_ns);
            sum.max_ns = sum.max_ns.max(latency.max_ns);
            latency
                .buckets
                .iter()
                .for_each(|&(ns, count)| add(sum.buckets.entry(ns).or_default(), count));
        }

        if let Some(heap) = process.heap.take().filter(|_| !is_idle_fork) {
            self.add_heap(heap, &process, &stacks);
        }

        for site in std::mem::take(&mut process.sites).resolve(
            &mut self.symbols,
            &process.modules,
            &process.workspace,
        ) {
            let sites = &mut self.profile.sites;
            match sites
                .binary_search_by_key(&(&site.name, site.kind), |known| (&known.name, known.kind))
            {
                Ok(index) => sites[index].absorb(site),
                Err(index) => sites.insert(index, site),
            }
        }

        let run = &mut self.profile.run;
        run.processes += u32::from(!is_idle_fork);
        run.allocations_seen &= process.allocations_seen;
        run.wall |= process.wall;
        if process.started_ns < self.first_start_ns {
            (self.first_start_ns, run.command) = (process.started_ns, process.command);
        }
        self.notes.extend(process.notes);
        self.uninstrumented.extend(process.uninstrumented);
    }

    /// `stacks` are the profile's ids of the process's.
    fn add_heap(&mut self, mut read: ProcessHeap, process: &Process, stacks: &[StackId]) {
        read.heap
            .stack_ids_mut()
            .for_each(|stack| *stack = stacks[stack.index()]);
        for (last, &address) in read.heap.last_uses.iter_mut().zip(&read.addresses) {
            last.location = self.symbols.locate(&process.modules, address).map(|place| {
                // The fix goes in the program's own code, not in what was inlined there.
                let mut lines = place.location.inlined;
                let own = lines
                    .iter()
                    .position(|line| line.file.as_deref().is_some_and(is_own));
                lines.drain(..own.unwrap_or(0));
                self.location(Location { inlined: lines }, &process.workspace)
            });
        }
        self.notes.extend(read.note);
        self.heap.add(read.reads, read.heap);
    }

    fn frame(&mut self, frame: &process::Frame, workspace: &str) -> FrameId {
        // A name that the user chose must not be taken for one of ccprof's own frames.
        let name = match frame.kind {
            FrameKind::Centre | FrameKind::Thread
                if ["MAIN", "CAF", "OVERFLOW"].contains(&frame.name.as_str()) =>
            {
                format!("\"{}\"", frame.name)
            }
            _ => frame.name.clone(),
        };
        let source = frame
            .sources
            .iter()
            .min_by_key(|source| (&source.file, source.first_line));
        let row = || Frame {
            name: name.clone(),
            kind: frame.kind,
            source: source.cloned().map(|mut source| {
                shorten(&mut source.file, workspace);
                source
            }),
        };
        FrameId(
            self.frames
                .index(name.clone(), &mut self.profile.frames, row),
        )
    }

    fn stack(&mut self, parent: Option<StackId>, frame: FrameId) -> StackId {
        StackId(
            self.stacks
                .index((parent, frame), &mut self.profile.stacks, || Stack {
                    parent,
                    frame,
                }),
        )
    }

    fn location(&mut self, mut location: Location, workspace: &str) -> LocationId {
        for file in location.inlined.iter_mut().flat_map(|line| &mut line.file) {
            shorten(file, workspace);
        }
        let table = &mut self.profile.locations;
        LocationId(self.locations.index(location.clone(), table, || location))
    }

    fn thread(&mut self, thread: &process::Thread) -> ThreadId {
        let id = ThreadId(self.threads.index(
            thread.name.clone(),
            &mut self.profile.threads,
            || thread.name.clone(),
        ));
        let clock = self.clocks.entry(id).or_default();
        add(&mut clock.cpu_ns, thread.cpu_ns);
        add(&mut clock.due_ticks, thread.due_ticks);
        id
    }

    pub fn finish(mut self) -> Result<Profile> {
        let placed = self.placed_ticks();
        // A running program's samples may be ahead of the counters that were read before them.
        for (&(stack, thread), &placed) in &placed {
            let ticks = &mut self.costs.entry((stack, thread)).or_default().ticks;
            *ticks = placed.max(*ticks);
        }
        cpu::share_out(&self.clocks, &mut self.costs);
        for (&(stack, thread), costs) in &self.costs {
            let unplaced = costs.ticks - placed.get(&(stack, thread)).unwrap_or(&0);
            if unplaced > 0 {
                add(
                    self.samples
                        .entry((stack, thread, Category::Unknown, None))
                        .or_default(),
                    unplaced,
                );
            }
        }

        let mut profile = self.profile;
        self.clocks
            .values()
            .for_each(|clock| add(&mut profile.run.cpu_ns, clock.cpu_ns));
        profile.run.notes = self
            .notes
            .into_iter()
            .chain(self.symbols.into_notes())
            .collect();
        profile.run.uninstrumented = Vec::from_iter(self.uninstrumented);
        let costs = self.costs.into_iter().filter(|(_, costs)| !costs.is_zero());
        profile.records = costs
            .map(|((stack, thread), costs)| Record {
                stack,
                thread,
                costs,
            })
            .collect();
        profile.back_edges = self
            .back_edges
            .into_iter()
            .map(|((from, to, thread), count)| BackEdge {
                from,
                to,
                thread,
                count,
            })
            .collect();
        let sample = |((stack, thread, category, location), ticks)| Sample {
            stack,
            thread,
            category,
            location,
            ticks,
        };
        profile.samples = self.samples.into_iter().map(sample).collect();
        let latency = |((frame, thread), sum): (_, Durations)| Latency {
            frame,
            thread,
            total_ns: sum.total_ns,
            max_ns: sum.max_ns,
            buckets: sum.buckets.into_iter().collect(),
        };
        profile.latencies = self.latencies.into_iter().map(latency).collect();
        self.heap.finish(&mut profile);
        let profile = profile.without_unused();
        profile.validate().context("the recordings are damaged")?;
        Ok(profile)
    }

    /// The ticks that have a sample, by stack and thread.
    fn placed_ticks(&self) -> BTreeMap<(StackId, ThreadId), u64> {
        let mut placed = BTreeMap::new();
        for (&(stack, thread, ..), &ticks) in &self.samples {
            add(placed.entry((stack, thread)).or_default(), ticks);
        }
        placed
    }
}
