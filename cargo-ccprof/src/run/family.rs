//! Stops the profiled program and the processes that it started.
//!
//! They share a process group with ccprof, and perhaps with a pipeline, so each is signalled by itself.

#![allow(unsafe_code)]

use std::fs;
use std::thread::sleep;
use std::time::{Duration, Instant};

use super::signals::WITNESS_COMMAND;

/// From SIGTERM until SIGKILL.
pub const GRACE: Duration = Duration::from_secs(5);

/// An id may be used again, but not with the same start.
#[derive(Clone, Copy, PartialEq)]
struct Process {
    id: u32,
    started: u64,
}

/// Stops this process's descendants, and `detached` with theirs. Gives the number that had to be killed.
pub fn stop(detached: &[u32]) -> usize {
    let known = detached.iter().filter_map(|&id| Some(status(id)?.0));
    let mut family = living(&Vec::from_iter(known));
    signal(&family, libc::SIGTERM);
    let asked = Instant::now();
    while !family.is_empty() && asked.elapsed() < GRACE {
        sleep(Duration::from_millis(20));
        family = living(&family);
    }
    let stubborn = family.len();
    // One may start another just before it is killed.
    while !family.is_empty() && asked.elapsed() < GRACE + Duration::from_secs(1) {
        signal(&family, libc::SIGKILL);
        sleep(Duration::from_millis(20));
        family = living(&family);
    }
    stubborn
}

fn signal(family: &[Process], signal: libc::c_int) {
    for process in family {
        // SAFETY: it takes integers, and the id has just been seen to be that of a relative.
        unsafe { libc::kill(process.id as libc::pid_t, signal) };
    }
}

/// Those of `known` that are alive, this process's children, and all their descendants.
fn living(known: &[Process]) -> Vec<Process> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let mut others: Vec<_> = entries
        .filter_map(|entry| status(entry.file_name().to_str()?.parse().ok()?))
        .collect();
    let is_first = |(process, parent): &mut (Process, u32)| {
        known.contains(process) || *parent == std::process::id() && !is_witness(process.id)
    };
    let mut family = Vec::from_iter(others.extract_if(.., is_first).map(|(process, _)| process));
    let mut next = 0;
    while let Some(&Process { id, .. }) = family.get(next) {
        let children = others.extract_if(.., |(_, parent)| *parent == id);
        family.extend(children.map(|(child, _)| child));
        next += 1;
    }
    family
}

/// A process that has not ended, and its parent's id.
fn status(id: u32) -> Option<(Process, u32)> {
    let stat = fs::read(format!("/proc/{id}/stat")).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    // The name may hold anything. proc(5) counts the fields after it from 3.
    let fields = Vec::from_iter(stat.rsplit_once(") ")?.1.split(' '));
    let field = |number: usize| fields.get(number - 3).copied();
    let (state, parent, threads, started) = (field(3)?, field(4)?, field(20)?, field(22)?);
    let process = Process {
        id,
        started: started.parse().ok()?,
    };
    // The main thread may end before the others.
    let has_ended = matches!(state, "Z" | "X") && matches!(threads, "0" | "1");
    (!has_ended).then_some((process, parent.parse().ok()?))
}

fn is_witness(id: u32) -> bool {
    let words = fs::read(format!("/proc/{id}/cmdline")).unwrap_or_default();
    words.split(|&byte| byte == 0).nth(1) == Some(WITNESS_COMMAND.as_bytes())
}
