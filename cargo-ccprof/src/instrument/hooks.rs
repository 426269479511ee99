//! Hooks in libraries that run the program's code for it: the pools that most programs use, at the
//! one point that all their jobs pass, and criterion, which alone knows its benchmarks' names.
//!
//! Syntax cannot tell rayon's `.map` from an iterator's, so the user's source is left alone and the
//! library's own is edited in the shadow. No edit adds a line.

use std::path::Path;

use anyhow::{Context, Result};

use super::invocation::Invocation;
use super::shadow::Replacements;

#[derive(Hash)]
pub struct Hooked {
    pub crate_name: &'static str,
    /// The feature without which the crate has no pool.
    feature: Option<&'static str>,
    edits: &'static [Edit],
    /// For a pool, the source of a module whose `check` panics unless the hooks work.
    pub self_test: Option<&'static str>,
}

#[derive(Hash)]
struct Edit {
    file: &'static str,
    place: Place,
    text: &'static str,
}

#[derive(Hash)]
enum Place {
    Before(&'static str),
    Instead(&'static str),
    /// Just inside the first brace from this text on.
    Inside(&'static str),
    End,
}

const ENTER_TOKIO: &str = "let _ccprof = ::__ccprof::enter_pool(\"<tokio>\");";

pub const HOOKED: &[Hooked] = &[
    Hooked {
        crate_name: "rayon_core",
        feature: None,
        edits: &[
            Edit {
                file: "job.rs",
                place: Place::Inside("struct JobRef {"),
                text: "ccprof_stack: &'static ::__ccprof::Stack,",
            },
            Edit {
                file: "job.rs",
                place: Place::Before("execute_fn: <T as Job>::execute"),
                text: "ccprof_stack: ::__ccprof::Stack::current(),",
            },
            Edit {
                file: "job.rs",
                place: Place::Inside("unsafe fn execute(self)"),
                text: "let _ccprof = self.ccprof_stack.resume_job();",
            },
            Edit {
                file: "registry.rs",
                place: Place::Inside("unsafe fn main_loop("),
                text: "let _ccprof = ::__ccprof::enter_pool(\"<rayon>\");",
            },
        ],
        self_test: Some(include_str!("self_tests/rayon.rs")),
    },
    Hooked {
        crate_name: "tokio",
        feature: Some("rt"),
        edits: &[
            Edit {
                file: "runtime/task/mod.rs",
                place: Place::Inside("fn new_task<T, S>("),
                text: "let task = ::__ccprof::InStack::new(task);",
            },
            Edit {
                file: "runtime/task/mod.rs",
                place: Place::Instead("RawTask::new::<T, S>("),
                text: "RawTask::new::<::__ccprof::InStack<T>, S>(",
            },
            Edit {
                file: "runtime/blocking/pool.rs",
                place: Place::Inside("fn run(&self, worker_thread_id"),
                text: ENTER_TOKIO,
            },
            // A worker is a blocking task, spawned by whoever built the runtime.
            Edit {
                file: "runtime/scheduler/multi_thread/worker.rs",
                place: Place::Inside("fn run(worker: Arc<Worker>)"),
                text: ENTER_TOKIO,
            },
            // With `tokio_unstable` and tracing, a task must know its span.
            Edit {
                file: "future/trace.rs",
                place: Place::End,
                text: "impl<F: InstrumentedFuture> InstrumentedFuture for ::__ccprof::InStack<F> { \
                       fn id(&self) -> Option<tracing::Id> { self.get_ref().id() } }",
            },
        ],
        self_test: Some(include_str!("self_tests/tokio.rs")),
    },
    Hooked {
        crate_name: "criterion",
        feature: None,
        edits: &[Edit {
            file: "benchmark_group.rs",
            place: Place::Instead("let mut func = Function::new(f);"),
            text: "let _ccprof = ::__ccprof::enter_harness(\"<criterion>\"); \
                   let (mut f, ccprof_name) = (f, id.id()); \
                   let mut func = Function::new(move |b: &mut Bencher<'_, M>, input: &I| { \
                   let _ccprof = ::__ccprof::enter_benchmark(ccprof_name); f(b, input) });",
        }],
        self_test: None,
    },
];

impl Hooked {
    pub(super) fn built_by(invocation: &Invocation) -> Option<&'static Self> {
        let is_built = |hooked: &&Self| {
            hooked.crate_name == invocation.crate_name
                && hooked
                    .feature
                    .is_none_or(|name| invocation.has_feature(name))
        };
        HOOKED
            .iter()
            .find(is_built)
            .filter(|_| !invocation.is_linked())
    }

    pub(super) fn is_pool(&self) -> bool {
        self.self_test.is_some()
    }

    pub(super) fn sources(&self, folder: &Path) -> Result<Replacements> {
        let mut sources = Replacements::new();
        for edit in self.edits {
            let source = sources
                .remove(Path::new(edit.file))
                .or_else(|| std::fs::read_to_string(folder.join(edit.file)).ok());
            let edited = source.and_then(|source| edit.apply(source));
            sources.insert(
                edit.file.into(),
                edited.with_context(|| format!("its {} is not as ccprof knows it", edit.file))?,
            );
        }
        Ok(sources)
    }
}

impl Edit {
    fn apply(&self, mut source: String) -> Option<String> {
        match self.place {
            Place::Before(anchor) => source.insert_str(only_place(&source, anchor)?, self.text),
            Place::Instead(anchor) => {
                let start = only_place(&source, anchor)?;
                source.replace_range(start..start + anchor.len(), self.text);
            }
            Place::Inside(anchor) => {
                let start = only_place(&source, anchor)?;
                source.insert_str(start + source[start..].find('{')? + 1, self.text);
            }
            Place::End => source.push_str(self.text),
        }
        Some(source)
    }
}

fn only_place(source: &str, anchor: &str) -> Option<usize> {
    source
        .find(anchor)
        .filter(|&first| source.rfind(anchor) == Some(first))
}
