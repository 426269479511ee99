//! Seeded profiles with every table filled, which share some names and paths with each other.

use fastrand::Rng;

use super::*;

const NAMES: [&str; 7] = [
    "app::a",
    "app::b",
    "app::c",
    "lib::<T as U>::d",
    "e;f",
    "g h",
    "ünï",
];

pub fn profile(seed: u64) -> Profile {
    let rng = &mut Rng::with_seed(seed);
    let mut profile = Profile {
        run: run(rng),
        ..Profile::default()
    };
    profile.threads = ["main", "worker", "io"].map(str::to_owned).into();
    rng.shuffle(&mut profile.threads);
    add_tree(&mut profile, rng);
    for line in [rng.u32(1..3), rng.u32(3..5)] {
        let line = Line {
            function: "f".into(),
            file: Some("src/f.rs".into()),
            line: Some(line),
            text: rng.bool().then(|| "f();".into()),
        };
        profile.locations.push(Location {
            inlined: vec![line],
        });
    }
    for stack in profile.stack_ids() {
        add_costs(&mut profile, stack, rng);
    }
    for frame in (1..3)
        .map(FrameId)
        .filter(|_| rng.bool())
        .collect::<Vec<_>>()
    {
        let buckets = vec![
            (rng.u64(1..4), rng.u64(1..9)),
            (rng.u64(4..7), rng.u64(1..9)),
        ];
        profile.latencies.push(Latency {
            frame,
            thread: ThreadId(0),
            total_ns: rng.u64(..99),
            max_ns: rng.u64(..9),
            buckets,
        });
    }
    if profile.run.heap.is_some() {
        add_heap(&mut profile, rng);
    }
    if rng.bool() {
        profile.sites.push(site(rng));
    }
    rng.shuffle(&mut profile.records);
    profile.validate().unwrap();
    profile.without_unused()
}

fn run(rng: &mut Rng) -> Run {
    let heap = rng
        .choice([
            None,
            Some(Reads::None),
            Some(Reads::OfRust),
            Some(Reads::All),
        ])
        .unwrap();
    let origin = Origin {
        // Few values, so that some runs tie.
        started_ns: rng.u64(1..4),
        command: vec![format!("app{}", rng.u8(..3))],
        ending: Some(format!("exited with status {}", rng.u8(..8) / 7)),
        build: Build {
            commit: rng.bool().then(|| "abc".into()),
            toolchain: "rustc".into(),
            modes: heap.iter().map(|_| "heap".into()).collect(),
            keep_args: false,
        },
        ..Origin::default()
    };
    Run {
        command: origin.command.clone(),
        processes: 1,
        ending: origin.ending.clone(),
        allocations_seen: true,
        wall: true,
        heap,
        cpu_ns: rng.u64(..1000),
        notes: vec![format!("Note {}.", rng.u8(..3))],
        origins: vec![origin],
        ..Run::default()
    }
}

fn add_tree(profile: &mut Profile, rng: &mut Rng) {
    let mut names = NAMES;
    rng.shuffle(&mut names);
    profile.frames.push(Frame {
        name: "MAIN".into(),
        kind: FrameKind::Root,
        source: None,
    });
    for name in names {
        let source = Source {
            module: "app".into(),
            file: "src/main.rs".into(),
            first_line: rng.u32(1..4),
            last_line: 9,
            lines: vec!["fn f() {}".into(); rng.usize(..2)],
        };
        profile.frames.push(Frame {
            name: name.into(),
            kind: FrameKind::Centre,
            source: Some(source),
        });
    }
    profile.stacks.push(Stack {
        parent: None,
        frame: FrameId(0),
    });
    for _ in 0..rng.usize(..60) {
        let parent = StackId(rng.u32(..profile.stacks.len() as u32));
        let stack = Stack {
            parent: Some(parent),
            frame: FrameId(rng.u32(1..=NAMES.len() as u32)),
        };
        let name = profile.frames[stack.frame.index()].name.as_str();
        if !profile.stacks.contains(&stack) && !profile.path(parent).contains(&name) {
            profile.stacks.push(stack);
        }
    }
}

fn add_costs(profile: &mut Profile, stack: StackId, rng: &mut Rng) {
    for thread in (0..rng.u32(..4)).map(ThreadId) {
        // Of every length in the file's encoding.
        let mut costs = Costs::from_array(std::array::from_fn(|_| rng.u64(..) >> rng.u32(16..64)));
        (costs.entries, costs.blocked_ns) = (costs.entries + 1, costs.wall_ns / 2);
        profile.records.push(Record {
            stack,
            thread,
            costs,
        });
        let category = rng
            .choice([Category::Own, Category::Callee, Category::Unknown])
            .unwrap();
        let location = rng.bool().then(|| LocationId(rng.u32(..2)));
        profile.samples.push(Sample {
            stack,
            thread,
            category,
            location,
            ticks: costs.ticks,
        });
        if let Some(to) = profile.parent(stack).filter(|_| rng.u8(..8) == 0) {
            profile.back_edges.push(BackEdge {
                from: stack,
                to,
                thread,
                count: rng.u64(1..9),
            });
        }
    }
}

fn add_heap(profile: &mut Profile, rng: &mut Rng) {
    let stacks = Vec::from_iter(
        profile
            .stack_ids()
            .filter(|stack| stack.0 == 0 || rng.u8(..9) == 0),
    );
    for &stack in &stacks {
        let states = States::from_array(std::array::from_fn(|_| rng.u64(..999)));
        let held = Held {
            peak: rng.u64(1..3),
            live: rng.u64(..99),
            states,
        };
        let churn = Churn {
            peak_blocks: rng.u64(1..3),
            sizes: vec![rng.u64(1..9); rng.usize(1..4)],
            growths: rng.u64(..9),
            most_growths: rng.u64(..9),
            ..Churn::default()
        };
        profile.heap.stacks.push(HeapStack { stack, held, churn });
        let location = Some(LocationId(rng.u32(..2)));
        profile.heap.last_uses.push(LastUse {
            stack,
            reader: StackId::ROOT,
            location,
            drag: states.drag,
        });
    }
    let census = |time_ns| Census {
        time_ns,
        live: 7,
        stacks: vec![(stacks[stacks.len() - 1], 7)],
        ..Census::default()
    };
    profile.heap.timeline = Timeline {
        started_ns: profile.run.origins[0].started_ns,
        censuses: (0..rng.u64(1..3)).map(census).collect(),
        ..Timeline::default()
    };
}

fn site(rng: &mut Rng) -> Site {
    let first = rng.u8(..3);
    let top = [(first, 20), (first + 1, 10)].map(|(value, count)| SiteValue {
        value: value.to_string(),
        count,
        error: rng.u64(..4),
    });
    Site {
        name: "len".into(),
        kind: SiteKind::Value,
        source: None,
        automatic: false,
        sampled: false,
        unobserved: 0,
        executions: 40,
        repeats: 0,
        unlisted: rng.u64(..5),
        top: top.into(),
    }
}
