//! Checks the threads' CPU time against the clocks of their processes, so that none is missing.

use std::collections::BTreeMap;

use anyhow::Result;
use ccprof_recorder::format::{self as raw, Flag};

use super::process::Thread;
use crate::recording::Recording;

/// Stands for the threads that the recorder never met, and for the last moments of those that it did.
const UNATTRIBUTED: &str = "(unattributed)";
/// More than a thread takes to end, after its last reading.
const THREAD_END_NS: u64 = 250_000;
/// More than a program takes to load.
const LOADING_NS: u64 = 50_000_000;

/// One process has several recordings if it calls `exec`, or loads a profiled library.
#[derive(Clone, Copy)]
pub struct Reading {
    process_key: u64,
    first_ns: u64,
    last_ns: u64,
    /// The time of the threads that were met, and of the recorder's own.
    known_ns: u64,
    /// How far the clocks of the threads that were met may lag.
    lag_ns: u64,
    tick_ns: u64,
}

impl Reading {
    pub fn of(recording: &Recording, threads: &[Thread]) -> Result<Option<Self>> {
        let Some((clock, _)) = recording
            .records::<raw::ProcessClock>()
            .last()
            .transpose()?
        else {
            return Ok(None);
        };
        let header = &recording.header;
        let running = if header.has(Flag::Exited) {
            0
        } else {
            threads.len() as u64
        };
        let known_ns = threads.iter().map(|thread| thread.cpu_ns);
        Ok(Some(Self {
            process_key: clock.process_key.get(),
            first_ns: clock.first_ns.get(),
            last_ns: clock.last_ns.get(),
            known_ns: sum(known_ns.chain([clock.recorder_ns.get()])),
            lag_ns: sum([
                clock.threads.get().saturating_mul(THREAD_END_NS),
                running.saturating_mul(header.tick_ns).saturating_mul(2),
            ]),
            tick_ns: header.tick_ns,
        }))
    }

    fn span_ns(&self) -> u64 {
        self.last_ns.saturating_sub(self.first_ns)
    }

    fn unseen_ns(&self) -> u64 {
        self.span_ns().saturating_sub(self.known_ns)
    }
}

fn sum(figures: impl IntoIterator<Item = u64>) -> u64 {
    figures.into_iter().fold(0, u64::saturating_add)
}

#[derive(Default)]
pub struct ProcessClocks(BTreeMap<u64, Reading>);

impl ProcessClocks {
    pub fn add(&mut self, new: Reading) {
        let add = |all: &mut Reading| {
            all.first_ns = all.first_ns.min(new.first_ns);
            all.last_ns = all.last_ns.max(new.last_ns);
            all.known_ns = all.known_ns.saturating_add(new.known_ns);
            all.lag_ns = all.lag_ns.saturating_add(new.lag_ns);
        };
        self.0.entry(new.process_key).and_modify(add).or_insert(new);
    }

    fn total(&self, figure: impl Fn(&Reading) -> u64) -> u64 {
        sum(self.0.values().map(figure))
    }

    /// The time that no thread has, unless it is within a hundredth of the total or two ticks.
    pub fn unseen(&self) -> Option<Thread> {
        let tick_ns = self.0.values().map(|it| it.tick_ns).max()?.max(1);
        let cpu_ns = self.total(Reading::unseen_ns);
        let due_ticks = cpu_ns / tick_ns;
        (due_ticks >= 2 && cpu_ns > self.total(Reading::span_ns) / 100).then(|| Thread {
            name: UNATTRIBUTED.to_owned(),
            cpu_ns,
            due_ticks,
        })
    }

    /// On what is more than a twentieth of the total.
    pub fn notes(&self) -> Vec<String> {
        let least_ns = self.total(Reading::span_ns) / 20;
        let unexplained_ns = self.total(|it| it.unseen_ns().saturating_sub(it.lag_ns));
        let unseen = self.unseen().filter(|_| unexplained_ns > least_ns);
        let mut notes = Vec::from_iter(unseen.map(|thread| {
            format!(
                "{} ms of CPU time were used by threads that ccprof did not see start and that ran no profiled \
                 code, such as those of a raw `clone` or of a library's host. They are charged to MAIN, in the \
                 thread `{UNATTRIBUTED}`.",
                thread.cpu_ns / 1_000_000
            )
        }));
        if self.total(|it| it.first_ns.saturating_sub(LOADING_NS)) > least_ns {
            notes.push(format!(
                "{} ms of CPU time were used before recording began, and are left out: in the constructors of \
                 shared libraries, in a library's host, or in a program that called `exec`.",
                self.total(|it| it.first_ns) / 1_000_000
            ));
        }
        notes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each reading is a process, its first and last time and that of its known threads, in milliseconds.
    fn check(readings: &[[u64; 4]]) -> (Option<u64>, String) {
        let mut clocks = ProcessClocks::default();
        for &[process_key, first, last, known] in readings {
            clocks.add(Reading {
                process_key,
                first_ns: first * 1_000_000,
                last_ns: last * 1_000_000,
                known_ns: known * 1_000_000,
                lag_ns: 0,
                tick_ns: 4_000_000,
            });
        }
        let unseen = clocks.unseen().map(|it| it.cpu_ns / 1_000_000);
        (unseen, clocks.notes().concat())
    }

    #[test]
    fn time_that_another_recording_of_the_process_has_is_not_missing() {
        let [program, after_exec, library] =
            [[7, 1, 900, 899], [7, 901, 2000, 1099], [7, 500, 900, 0]];
        assert_eq!(
            check(&[program, after_exec, library]),
            (None, String::new())
        );
        assert_eq!(check(&[[8, 1, 900, 899], library]).0, Some(400));
        let (unseen, notes) = check(&[after_exec]);
        assert_eq!(unseen, None);
        assert!(
            notes.starts_with("901 ms of CPU time were used before"),
            "{notes}"
        );
    }
}
