//! Stops the profiled program and the processes that it started.
//!
//! They share a process group with ccprof, and perhaps with a pipeline, so each is signalled by itself.

#![allow(unsafe_code)]

use std::thread::sleep;
use std::time::{Duration, Instant};

use super::os::{self, Process, is_witness, status};

/// From SIGTERM until SIGKILL.
pub const GRACE: Duration = Duration::from_secs(5);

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
    let mut others = Vec::from_iter(os::process_ids().into_iter().filter_map(status));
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
