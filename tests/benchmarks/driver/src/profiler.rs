//! The profilers and baselines: how each is built and started.

use std::{path::Path, process::Command};

use crate::{builder::Build, ghc, process};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Profiler {
    /// No profiler: the baseline.
    Plain,
    Ccprof,
    CcprofHeap,
    CcprofLatency,
    CcprofLdv,
    CcprofValues,
    CcprofWall,
    Dhat,
    Firestorm,
    Ghc,
    /// The Haskell program without `-prof`: GHC's baseline.
    GhcPlain,
    Heaptrack,
    Hotpath,
    HotpathAlloc,
    HotpathCountOnly,
    /// `#[measure(future = true)]`: hotpath's wrapper that sees each poll.
    HotpathFuture,
    Tracing,
    ValgrindDhat,
}

use Profiler::*;

impl Profiler {
    pub fn name(self) -> &'static str {
        match self {
            Plain => "plain",
            Ccprof => "ccprof",
            CcprofHeap => "ccprof `--heap`",
            CcprofLdv => "ccprof `--ldv`",
            CcprofLatency => "ccprof `--latency`",
            CcprofValues => "ccprof `--values`",
            CcprofWall => "ccprof `--wall`",
            Dhat => "dhat",
            Firestorm => "firestorm",
            Ghc => "GHC",
            GhcPlain => "plain GHC",
            Heaptrack => "heaptrack",
            Hotpath => "hotpath",
            HotpathAlloc => "hotpath alloc",
            HotpathCountOnly => "hotpath count-only",
            HotpathFuture => "hotpath future",
            Tracing => "tracing",
            ValgrindDhat => "valgrind DHAT",
        }
    }

    pub fn build(self) -> Build {
        match self {
            Plain | Heaptrack | ValgrindDhat => Build::Cargo { feature: None },
            Ccprof => Build::Ccprof { mode: None },
            CcprofHeap => Build::ccprof_with("--heap"),
            CcprofLdv => Build::ccprof_with("--ldv"),
            CcprofLatency => Build::ccprof_with("--latency"),
            CcprofValues => Build::ccprof_with("--values"),
            CcprofWall => Build::ccprof_with("--wall"),
            Dhat => Build::cargo_with("dhat"),
            Firestorm => Build::cargo_with("firestorm"),
            Ghc => Build::Ghc { profiling: true },
            GhcPlain => Build::Ghc { profiling: false },
            Hotpath | HotpathCountOnly => Build::cargo_with("hotpath"),
            HotpathAlloc => Build::cargo_with("hotpath-alloc"),
            HotpathFuture => Build::cargo_with("hotpath-future"),
            Tracing => Build::cargo_with("tracing"),
        }
    }

    /// What this profiler's added cost is measured from.
    pub fn baseline(self) -> Profiler {
        if self == Ghc { GhcPlain } else { Plain }
    }

    pub fn is_ccprof(self) -> bool {
        matches!(self.build(), Build::Ccprof { .. })
    }

    /// Whether it slows a whole program so much that a few runs must do.
    pub fn is_slow(self) -> bool {
        matches!(self, Dhat | Heaptrack | ValgrindDhat)
    }

    pub fn is_installed(self) -> bool {
        match self {
            Ghc | GhcPlain => ghc::can_profile(),
            Heaptrack => process::is_installed("heaptrack"),
            ValgrindDhat => process::is_installed("valgrind"),
            _ => true,
        }
    }

    /// Starts `program`, from [`Profiler::build`], so that whatever it writes goes into `output`.
    pub fn command(self, program: &Path, output: &Path) -> Command {
        let under = |tool, options: &[&str]| {
            let mut command = Command::new(tool);
            command.args(options).arg(program);
            command
        };
        let mut command = match self {
            Heaptrack => under("heaptrack", &["--output", "heaptrack"]),
            ValgrindDhat => under("valgrind", &["--quiet", "--tool=dhat"]),
            _ => Command::new(program),
        };
        command.current_dir(output);
        // hotpath would otherwise listen on a port.
        command.env("HOTPATH_METRICS_SERVER_OFF", "1");
        match self {
            _ if self.is_ccprof() => command.env("CCPROF_DIR", output),
            Ghc => command.args(["+RTS", "-N2", "-qa", "-p", "-RTS"]),
            GhcPlain => command.args(["+RTS", "-N2", "-qa", "-RTS"]),
            HotpathCountOnly => command.env("HOTPATH_TIME_SAMPLING_RATE", "0"),
            _ => &mut command,
        };
        command
    }
}
