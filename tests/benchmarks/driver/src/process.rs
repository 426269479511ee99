//! Runs a command to its end and times it.

use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

/// A command that succeeded.
pub struct Finished {
    pub stdout: String,
    pub time: Time,
}

#[derive(Clone, Copy)]
pub struct Time {
    /// User and system time of the process and of the children that it waited for.
    pub cpu_ns: f64,
    pub wall_ns: f64,
}

impl Time {
    pub const LONGEST: Self = Self {
        cpu_ns: f64::MAX,
        wall_ns: f64::MAX,
    };

    pub fn keep_least(&mut self, other: Self) {
        self.cpu_ns = self.cpu_ns.min(other.cpu_ns);
        self.wall_ns = self.wall_ns.min(other.wall_ns);
    }
}

/// Fails unless the command succeeds. The error quotes its stderr, unless that was redirected.
pub fn run(command: &mut Command) -> Result<Finished> {
    let (cpu_before, start) = (children_cpu_ns(), Instant::now());
    let output = command.output();
    let time = Time {
        wall_ns: start.elapsed().as_nanos() as f64,
        cpu_ns: children_cpu_ns() - cpu_before,
    };
    let output = output.with_context(|| format!("cannot start {command:?}"))?;
    ensure!(
        output.status.success(),
        "{command:?} failed ({})\n{}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
    Ok(Finished { stdout, time })
}

/// Runs a build, whose progress and errors the user sees, and returns its stdout.
pub fn run_aloud(command: &mut Command) -> Result<String> {
    Ok(run(command.stderr(Stdio::inherit()))?.stdout)
}

pub fn is_installed(tool: &str) -> bool {
    run(Command::new(tool).arg("--version")).is_ok()
}

fn children_cpu_ns() -> f64 {
    // SAFETY: `rusage` holds only integers, so zeros are valid, and so is the place for the result.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    let ns = |time: libc::timeval| time.tv_sec as f64 * 1e9 + time.tv_usec as f64 * 1e3;
    ns(usage.ru_utime) + ns(usage.ru_stime)
}
