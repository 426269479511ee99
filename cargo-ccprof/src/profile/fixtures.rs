//! Fixed profiles for tests, with figures round enough to check by hand.

use super::model::*;

pub const MS: u64 = 1_000_000;

/// Builds a valid profile from paths below `MAIN`. Every tick lasts one millisecond.
pub struct Builder {
    profile: Profile,
    thread: ThreadId,
}

impl Builder {
    pub fn new() -> Builder {
        let profile = Profile {
            run: Run {
                command: vec!["target/release/app".into(), "input.txt".into()],
                processes: 1,
                ending: Some("exited with status 0".into()),
                allocations_seen: true,
                ..Run::default()
            },
            frames: vec![Frame {
                name: "MAIN".into(),
                kind: FrameKind::Root,
                source: None,
            }],
            stacks: vec![Stack {
                parent: None,
                frame: FrameId(0),
            }],
            threads: vec!["main".into()],
            ..Profile::default()
        };
        Builder {
            profile,
            thread: ThreadId(0),
        }
    }

    /// Charges what follows to this thread.
    pub fn on(&mut self, thread: &str) -> &mut Self {
        self.thread = ThreadId(intern(&mut self.profile.threads, thread.into()));
        self
    }

    pub fn counts(&mut self, path: &[&str], entries: u64, allocs: u64, bytes: u64) -> &mut Self {
        let words = bytes.div_ceil(8);
        self.add(
            path,
            Costs {
                entries,
                allocs,
                bytes,
                words,
                ..Costs::default()
            },
        )
    }

    /// `inlined` holds a function, file and line for each frame, innermost first.
    pub fn ticks(
        &mut self,
        path: &[&str],
        category: Category,
        ticks: u64,
        inlined: &[(&str, &str, u32)],
    ) -> &mut Self {
        let inlined: Vec<Line> = (inlined.iter())
            .map(|&(function, file, line)| Line {
                function: function.into(),
                file: (!file.is_empty()).then(|| file.into()),
                line: (!file.is_empty()).then_some(line),
                text: file.starts_with("src/").then(|| format!("line_{line}();")),
            })
            .collect();
        let location = (!inlined.is_empty())
            .then(|| LocationId(intern(&mut self.profile.locations, Location { inlined })));
        let (stack, thread) = (self.stack(path), self.thread);
        self.profile.samples.push(Sample {
            stack,
            thread,
            category,
            location,
            ticks,
        });
        self.profile.run.cpu_ns += ticks * MS;
        self.add(
            path,
            Costs {
                ticks,
                cpu_ns: ticks * MS,
                ..Costs::default()
            },
        )
    }

    pub fn wall(
        &mut self,
        path: &[&str],
        wall_ms: u64,
        blocked_ms: u64,
        suspended_ms: u64,
    ) -> &mut Self {
        self.profile.run.wall = true;
        let costs = Costs {
            wall_ns: wall_ms * MS,
            wall_ticks: wall_ms,
            blocked_ns: blocked_ms * MS,
            suspended_ns: suspended_ms * MS,
            ..Costs::default()
        };
        self.add(path, costs)
    }

    pub fn back_edge(&mut self, from: &[&str], to: &[&str], count: u64) -> &mut Self {
        let (from, to, thread) = (self.stack(from), self.stack(to), self.thread);
        self.profile.back_edges.push(BackEdge {
            from,
            to,
            thread,
            count,
        });
        self
    }

    /// Every call lasts exactly the middle of its bucket.
    pub fn latency(&mut self, name: &str, buckets: &[(u64, u64)]) -> &mut Self {
        let latency = Latency {
            frame: self.frame(name),
            thread: self.thread,
            total_ns: buckets.iter().map(|(ns, calls)| ns * calls).sum(),
            max_ns: buckets.last().unwrap().0,
            buckets: buckets.into(),
        };
        self.profile.latencies.push(latency);
        self
    }

    pub fn build(&mut self) -> Profile {
        self.profile.validate().unwrap();
        self.profile.clone()
    }

    fn add(&mut self, path: &[&str], costs: Costs) -> &mut Self {
        let (stack, thread) = (self.stack(path), self.thread);
        let records = &mut self.profile.records;
        match records
            .iter_mut()
            .find(|r| (r.stack, r.thread) == (stack, thread))
        {
            Some(record) => record.costs += costs,
            None => records.push(Record {
                stack,
                thread,
                costs,
            }),
        }
        self
    }

    fn stack(&mut self, path: &[&str]) -> StackId {
        path.iter().fold(StackId::ROOT, |parent, name| {
            let stack = Stack {
                parent: Some(parent),
                frame: self.frame(name),
            };
            StackId(intern(&mut self.profile.stacks, stack))
        })
    }

    fn frame(&mut self, name: &str) -> FrameId {
        FrameId(intern(&mut self.profile.frames, centre(name)))
    }
}

/// A name without a path is a chosen one, in the crate `app`.
fn centre(name: &str) -> Frame {
    let module = name.rsplit_once("::").map_or("app", |(module, _)| module);
    Frame {
        name: name.into(),
        kind: FrameKind::Centre,
        source: Some(Source {
            lines: Vec::new(),
            module: module.into(),
            file: "src/main.rs".into(),
            first_line: 1,
            last_line: 9,
        }),
    }
}

fn intern<T: PartialEq>(table: &mut Vec<T>, item: T) -> u32 {
    let index = table
        .iter()
        .position(|other| *other == item)
        .unwrap_or_else(|| {
            table.push(item);
            table.len() - 1
        });
    index as u32
}

pub fn stack_named(profile: &Profile, path: &[&str]) -> StackId {
    profile
        .stack_ids()
        .find(|&stack| profile.path(stack)[1..] == *path)
        .unwrap()
}

pub const PARSE: &[&str] = &["app::main", "app::parse"];
pub const NEXT: &[&str] = &["app::main", "app::parse", "lexer::Lexer::next"];
pub const EVAL: &[&str] = &["app::main", "app::eval"];
pub const APPLY: &[&str] = &["app::main", "app::eval", "app::apply"];
pub const LAYOUT: &[&str] = &["app::main", "layout"];

/// 200 ticks and 1 MiB on two threads, with recursion and a centre reached by two paths.
pub fn interpreter() -> Profile {
    use Category::*;
    const READ: (&str, &str, u32) = (
        "core::ptr::read",
        "/rustc/0123abc/library/core/src/ptr/mod.rs",
        1700,
    );
    let digit = [
        READ,
        ("app::digit", "src/parse.rs", 7),
        ("app::parse", "src/parse.rs", 21),
    ];

    Builder::new()
        .counts(&[], 0, 2, 1024)
        .ticks(&[], Unknown, 4, &[])
        .counts(&["app::main"], 1, 0, 0)
        .counts(PARSE, 3, 700, 512 * 1024)
        .ticks(PARSE, Own, 30, &digit)
        .ticks(PARSE, Callee, 15, &[("[libc.so.6]", "", 0)])
        .ticks(PARSE, Callee, 5, &[READ])
        .ticks(PARSE, Allocator, 10, &[("malloc", "", 0)])
        .counts(NEXT, 20_000_000, 0, 0)
        .ticks(NEXT, Own, 36, &[("lexer::Lexer::next", "src/lexer.rs", 40)])
        .ticks(
            NEXT,
            Profiler,
            4,
            &[("ccprof_recorder::enter", "hooks.rs", 1)],
        )
        .counts(EVAL, 6, 40, 255 * 1024)
        .ticks(EVAL, Own, 50, &[])
        .counts(APPLY, 3, 8, 128 * 1024)
        .ticks(APPLY, Own, 26, &[])
        .back_edge(APPLY, EVAL, 3)
        .back_edge(EVAL, EVAL, 2)
        .counts(&["app::main", "app::banner"], 1, 0, 0)
        .on("worker")
        .counts(LAYOUT, 2, 50, 128 * 1024)
        .ticks(LAYOUT, Own, 20, &[])
        .counts(&["app::main", "layout", "lexer::Lexer::next"], 10, 0, 0)
        .build()
}

/// Under `--wall` and `--latency`: 20 ms on the CPU and 80 ms asleep.
pub fn server() -> Profile {
    const QUERY: &[&str] = &["app::handle", "db::query"];
    let mut profile = Builder::new()
        .wall(&[], 60, 60, 0)
        .counts(&["app::handle"], 100, 100, 6400)
        .ticks(&["app::handle"], Category::Own, 15, &[])
        .wall(&["app::handle"], 15, 0, 900)
        .counts(QUERY, 100, 0, 0)
        .ticks(QUERY, Category::Callee, 5, &[])
        .wall(QUERY, 25, 20, 700)
        .latency("app::handle", &[(MS, 50), (10 * MS, 4)])
        .latency("db::query", &[(7 * MS, 100)])
        .on("tokio-worker")
        .latency("app::handle", &[(10 * MS, 41), (50 * MS, 4), (290 * MS, 1)])
        .build();
    profile
        .run
        .notes
        .push("One recording was damaged and is left out.".into());
    profile
}

/// Each of these means something to a terminal, to XML or to a reader of folded stacks.
pub const AWKWARD_NAMES: [&str; 10] = [
    "<[u8; 4] as Read>::read",
    "</script><b>&amp;\"'",
    "]]> --> <!--",
    "red\x1b[31m\nline\0\u{9b}\u{202e}\u{ffff}",
    "phase 2",
    "kernel_[k]",
    "# comment",
    "f(x) (y)",
    "größe::解析",
    "--",
];

/// Every piece of text that comes from the user is awkward.
pub fn awkward() -> Profile {
    let mut builder = Builder::new();
    for name in AWKWARD_NAMES {
        builder
            .on(name)
            .counts(&[name], 1, 1, 8)
            .ticks(&[name], Category::Callee, 1, &[(name, name, 1)])
            .latency(name, &[(5, 1)]);
    }
    let mut profile = builder.build();
    let everything = AWKWARD_NAMES.join(" ");
    profile.run.command = vec!["app".into(), everything.clone()];
    profile.run.ending = Some(everything.clone());
    for source in profile
        .frames
        .iter_mut()
        .filter_map(|frame| frame.source.as_mut())
    {
        source.file = everything.clone();
    }
    profile.run.notes = vec![everything];
    profile
}

/// `stacks` stacks below the root, each with one entry and its own centre, `fan_out` to a parent.
pub fn uniform_tree(stacks: u32, fan_out: u32) -> Profile {
    let mut profile = Builder::new().build();
    for id in 1..=stacks {
        profile.frames.push(centre(&format!("app::f{id}")));
        profile.stacks.push(Stack {
            parent: Some(StackId((id - 1) / fan_out)),
            frame: FrameId(id),
        });
        let costs = Costs {
            entries: 1,
            ..Costs::default()
        };
        profile.records.push(Record {
            stack: StackId(id),
            thread: ThreadId(0),
            costs,
        });
    }
    profile
}
