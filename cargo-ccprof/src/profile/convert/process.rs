//! What one recording says, checked. Ids are the recording's own, and index these tables.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail, ensure};
use ccprof_recorder::format::{self as raw, Counter, Flag, frame_kind};

use super::counts::{self, Records};
use super::heap::ProcessHeap;
use super::outcome::{self, Losses};
use super::process_clock::Reading;
use super::sites::ProcessSites;
use super::symbols::Module;
use crate::paths::Paths;
use crate::profile::{
    Build, Costs, Ending, FrameId, FrameKind, Latency, Loss, Origin, Source, ThreadId, portion,
};
use crate::recording::Recording;

#[derive(Default)]
pub struct Process {
    pub command: Vec<String>,
    pub paths: Paths,
    pub build: Build,
    pub started_ns: u64,
    pub ended_ns: Option<u64>,
    pub tick_ns: u64,
    pub allocations_seen: bool,
    pub wall: bool,
    pub is_forked: bool,
    /// `None` for a fork, whose parent answers for it.
    pub ending: Option<(Ending, String)>,
    pub losses: Losses,
    /// What its build left out, which `notes` tell of.
    pub build_losses: BTreeSet<Loss>,
    pub notes: Vec<String>,
    pub uninstrumented: Vec<String>,
    pub modules: Vec<Module>,
    pub frames: Vec<Frame>,
    pub stacks: Vec<Stack>,
    pub threads: Vec<Thread>,
    pub clock: Option<Reading>,
    pub records: Records,
    /// The wall time for which the flat profiler was engaged.
    flat_wall: Records,
    /// From, to, thread and count.
    pub back_edges: Vec<(u32, u32, u32, u64)>,
    pub samples: Vec<Sample>,
    pub latencies: Vec<Latency>,
    pub heap: Option<ProcessHeap>,
    pub sites: ProcessSites,
}

pub struct Frame {
    pub name: String,
    pub kind: FrameKind,
    /// Centres of one name are one frame.
    pub sources: Vec<Source>,
}

pub struct Stack {
    pub parent: Option<u32>,
    pub frame: u32,
}

pub struct Thread {
    pub name: String,
    pub cpu_ns: u64,
    pub due_ticks: u64,
}

pub struct Sample {
    pub stack: u32,
    pub thread: u32,
    pub activity: u32,
    pub address: u64,
    pub ticks: u64,
    flat_ticks: u64,
}

impl Process {
    pub fn read(recording: &Recording) -> Result<Self> {
        let mut process = Self::read_outline(recording)?;
        process.sites = ProcessSites::read(recording)?;
        process.notes.splice(..0, process.sites.notes.drain(..));
        process.read_counts(recording)?;
        process.read_time(recording)?;
        process.read_latencies(recording)?;
        // Without the allocator, its zeros would be no result.
        process.heap = ProcessHeap::read(recording, process.stacks.len())?
            .filter(|_| process.allocations_seen);
        Ok(process)
    }

    /// The program and its names, with no costs.
    pub fn read_outline(recording: &Recording) -> Result<Self> {
        let header = &recording.header;
        let mut process = Self {
            started_ns: header.started_ns,
            tick_ns: header.tick_ns,
            allocations_seen: header.has(Flag::AllocatorCounted),
            wall: header.has(Flag::Wall),
            is_forked: header.has(Flag::Forked),
            ending: (!header.has(Flag::Forked)).then(|| outcome::ending(header)),
            losses: Losses::of(recording),
            ..Self::default()
        };
        process.read_program(recording)?;
        process.read_names(recording)?;
        process.clock = Reading::of(recording, &process.threads)?;
        Ok(process)
    }

    fn read_program(&mut self, recording: &Recording) -> Result<()> {
        for record in recording.records::<raw::Command>() {
            let (command, tail) = record?;
            self.command = tail
                .text(command.text_len)?
                .split_terminator('\0')
                .map(str::to_owned)
                .collect();
        }
        for record in recording.records::<raw::Workspace>() {
            let (workspace, tail) = record?;
            self.paths.workspace = tail.text(workspace.text_len)?;
        }
        for record in recording.records::<raw::Build>() {
            let (build, tail) = record?;
            (self.build, self.build_losses, self.paths.remappings) =
                serde_json::from_slice(tail.bytes(build.text_len)?)
                    .context("its description of the build is damaged")?;
        }
        for record in recording.records::<raw::ProcessClock>() {
            self.ended_ns = Some(record?.0.read_at_ns.get()).filter(|&end| end > self.started_ns);
        }
        for record in recording.records::<raw::Note>() {
            let (note, tail) = record?;
            self.notes.push(tail.text(note.text_len)?);
        }
        for record in recording.records::<raw::Gaps>() {
            let (gaps, tail) = record?;
            self.uninstrumented
                .extend(tail.text(gaps.text_len)?.lines().map(str::to_owned));
        }
        for record in recording.records::<raw::Module>() {
            let (module, tail) = record?;
            self.modules.push(Module {
                path: OsStr::from_bytes(tail.bytes(module.text_len)?).into(),
                bias: module.bias,
                addresses: module.start..module.end,
                loaded: SystemTime::UNIX_EPOCH + Duration::from_nanos(self.started_ns),
            });
        }
        if !self.build.keep_args {
            // The first word of a command line may be any text, so the name is that of the file.
            let name = self
                .modules
                .first()
                .and_then(|program| program.path.file_name());
            self.command = Vec::from_iter(name.map(|name| name.to_string_lossy().into_owned()));
        }
        Ok(())
    }

    fn read_names(&mut self, recording: &Recording) -> Result<()> {
        for record in recording.records::<raw::Frame>() {
            let (frame, tail) = record?;
            ensure!(
                frame.id as usize == self.frames.len(),
                "frame {} is out of order",
                frame.id
            );
            let kind = match frame.kind {
                frame_kind::ROOT => FrameKind::Root,
                frame_kind::CENTRE => FrameKind::Centre,
                frame_kind::CAF => FrameKind::Caf,
                frame_kind::OVERFLOW => FrameKind::Overflow,
                frame_kind::THREAD => FrameKind::Thread,
                other => bail!("frame {} is of the unknown kind {other}", frame.id),
            };
            self.frames.push(Frame {
                name: tail.text(frame.text_len)?,
                kind,
                sources: Vec::new(),
            });
        }
        for record in recording.records::<raw::Source>() {
            let (source, tail) = record?;
            let text = tail.text(source.text_len)?;
            let (module, file) = text.split_once('\0').context("a centre has no file")?;
            let frame = self
                .frames
                .get_mut(source.frame as usize)
                .context("a centre has no frame")?;
            let (first_line, last_line) = (source.first_line, source.last_line);
            frame.sources.push(Source {
                module: module.to_owned(),
                file: file.to_owned(),
                first_line,
                last_line,
                lines: Vec::new(),
            });
        }
        for record in recording.records::<raw::Stack>() {
            let (stack, _) = record?;
            let is_in_order = stack.id as usize == self.stacks.len() && stack.parent_id <= stack.id;
            ensure!(
                is_in_order && (stack.frame_id as usize) < self.frames.len(),
                "stack {} is damaged",
                stack.id
            );
            self.stacks.push(Stack {
                parent: (stack.parent_id != stack.id).then_some(stack.parent_id),
                frame: stack.frame_id,
            });
        }
        for record in recording.records::<raw::Thread>() {
            let (thread, tail) = record?;
            ensure!(
                thread.id as usize == self.threads.len(),
                "thread {} is out of order",
                thread.id
            );
            self.threads.push(Thread {
                name: tail.text(thread.text_len)?,
                cpu_ns: thread.cpu_ns.get(),
                due_ticks: thread.due_ticks.get(),
            });
        }
        Ok(())
    }

    fn read_counts(&mut self, recording: &Recording) -> Result<()> {
        let (mut records, mut back_edges) = (Records::default(), Vec::new());
        records.0.expect(recording.count::<raw::Node>());
        counts::for_each(recording, self, |count| {
            *records.of(count.stack, count.thread) += count.costs;
            let target = &self.stacks[count.stack as usize];
            if let Some(caller) = count.caller.filter(|&caller| target.parent != Some(caller))
                && self.frames[target.frame as usize].kind != FrameKind::Overflow
            {
                back_edges.push((caller, count.stack, count.thread, count.costs.entries));
            }
        })?;
        (self.records, self.back_edges) = (records, back_edges);
        Ok(())
    }

    fn read_time(&mut self, recording: &Recording) -> Result<()> {
        let generation = recording.header.flat_generation.load(Relaxed);
        for record in recording.records::<raw::Samples>() {
            let (table, tail) = record?;
            for sample in tail
                .items::<raw::Sample>()
                .filter(|sample| sample.ticks.get() > 0)
            {
                let (stack, thread) = (sample.stack_id.load(Relaxed), table.thread_id);
                if self.costs_of(stack, thread).is_ok() {
                    let is_flat = sample.flat_generation.load(Relaxed) == generation;
                    self.samples.push(Sample {
                        stack,
                        thread,
                        activity: sample.activity.load(Relaxed),
                        address: sample.address.get(),
                        ticks: sample.ticks.get(),
                        flat_ticks: if is_flat {
                            sample.flat_ticks.load(Relaxed).into()
                        } else {
                            0
                        },
                    });
                }
            }
        }
        for record in recording.records::<raw::Wall>() {
            let (wall, _) = record?;
            let (wall_ticks, wall_ns) = (wall.ticks.get(), wall.wall_ns.get());
            let costs = self.costs_of(wall.stack_id, wall.thread_id)?;
            // If the thread's state was never asked, its CPU ticks tell.
            let (asleep, asked) = match wall.asked_ns.get() {
                0 => (u64::from(costs.ticks == 0), 1),
                asked => (wall.asleep_ns.get().min(asked), asked),
            };
            let blocked = |ns: u64| portion(ns, asleep, asked);
            *costs += Costs {
                wall_ticks,
                wall_ns,
                blocked_ns: blocked(wall_ns),
                ..Costs::default()
            };
            if wall.flat_generation.load(Relaxed) == generation {
                let wall_ns = wall.flat_wall_ns.get();
                let flat = Costs {
                    wall_ticks: wall_ns / self.tick_ns.max(1),
                    wall_ns,
                    blocked_ns: blocked(wall_ns),
                    ..Costs::default()
                };
                *self.flat_wall.of(wall.stack_id, wall.thread_id) = flat;
            }
        }
        self.read_suspensions(recording)
    }

    /// A future may be suspended in one thread and resume in another, so only a stack's sum means
    /// anything. It goes to the first thread that polled there.
    fn read_suspensions(&mut self, recording: &Recording) -> Result<()> {
        let end_ns = recording.header.wall_now_ns.get();
        let mut sums = BTreeMap::new();
        for record in recording.records::<raw::Node>().filter(|_| self.wall) {
            let (node, _) = record?;
            let (_, sum) = sums.entry(node.stack_id).or_insert((node.thread_id, 0u64));
            *sum = sum
                .wrapping_add(node.suspended_ns.get())
                .wrapping_add(node.suspended.get().wrapping_mul(end_ns));
        }
        for (stack, (thread, sum)) in sums {
            self.costs_of(stack, thread)?.suspended_ns = sum.cast_signed().max(0).cast_unsigned();
        }
        Ok(())
    }

    fn read_latencies(&mut self, recording: &Recording) -> Result<()> {
        let unit_ns = f64::from_bits(recording.header.latency_unit_ns.get());
        let ns = |units: u64| (units as f64 * unit_ns).round() as u64;
        for record in recording.records::<raw::Histogram>() {
            let (histogram, tail) = record?;
            let is_known = (histogram.frame_id as usize) < self.frames.len()
                && (histogram.thread_id as usize) < self.threads.len();
            ensure!(is_known, "a histogram is damaged");
            let counts = tail
                .items::<Counter>()
                .take(raw::Histogram::BUCKETS)
                .map(|count| count.get())
                .enumerate();
            let middle = |bucket| ns(raw::Histogram::middle(bucket));
            self.latencies.push(Latency {
                frame: FrameId(histogram.frame_id),
                thread: ThreadId(histogram.thread_id),
                total_ns: ns(histogram.total.get()),
                max_ns: ns(histogram.max.get()),
                buckets: counts
                    .filter(|&(_, count)| count > 0)
                    .map(|(bucket, count)| (middle(bucket), count))
                    .collect(),
            });
        }
        Ok(())
    }

    pub fn check_owner(&self, stack: u32, thread: u32) -> Result<()> {
        ensure!(
            (stack as usize) < self.stacks.len() && (thread as usize) < self.threads.len(),
            "a counter belongs to no stack or thread"
        );
        Ok(())
    }

    fn costs_of(&mut self, stack: u32, thread: u32) -> Result<&mut Costs> {
        self.check_owner(stack, thread)?;
        Ok(self.records.of(stack, thread))
    }

    pub fn origin(&self) -> Origin {
        Origin {
            started_ns: self.started_ns,
            command: self.command.clone(),
            ending: None,
            build: self.build.clone(),
            ended_ns: self.ended_ns,
            ..Origin::default()
        }
    }

    /// The crates that it has centres of. For a `cdylib`, they say more than its host's name does.
    pub fn crates(&self) -> impl Iterator<Item = &str> {
        let sources = self.frames.iter().flat_map(|frame| &frame.sources);
        sources.filter_map(|source| source.module.split("::").next())
    }

    /// Whether it is a fork that did nothing, as on the way to `exec`.
    pub fn is_idle_fork(&self) -> bool {
        self.is_forked && self.records.0.rows().iter().all(|it| it.costs.is_zero())
    }

    pub fn into_flat_ticks(mut self) -> Self {
        (self.back_edges, self.latencies, self.heap, self.clock) = Default::default();
        self.records = std::mem::take(&mut self.flat_wall);
        self.threads
            .iter_mut()
            .for_each(|thread| (thread.cpu_ns, thread.due_ticks) = (0, 0));
        self.samples.retain(|sample| sample.flat_ticks > 0);
        for sample in &mut self.samples {
            sample.ticks = sample.flat_ticks;
            self.records.of(sample.stack, sample.thread).ticks += sample.ticks;
            self.threads[sample.thread as usize].cpu_ns += sample.ticks * self.tick_ns;
        }
        self
    }
}
