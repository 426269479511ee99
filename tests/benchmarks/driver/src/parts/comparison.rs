//! The table of a timed loop: the baseline, what ccprof and each peer add, and the targets.

use crate::loops::{Cost, Costs, Loop, THREADS};
use crate::profiler::Profiler;
use crate::table::{Table, UNCONTENDED, increase, number, or_missing};
use crate::target::Target;

/// In place of a figure that is not measured, by design.
const NOT_RUN: &str = "–";

pub struct Comparison<'a> {
    pub caption: &'static str,
    /// ccprof's mode, then the peers.
    pub profilers: &'a [Profiler],
    pub targets: &'a [(Reference, Target)],
    /// Shapes whose ratios are reported without a verdict.
    pub without_target: &'a [&'static str],
}

/// The added cost that ccprof's is divided by.
#[derive(Clone, Copy)]
pub enum Reference {
    /// A peer's, in the same shape.
    Peer(Profiler),
    /// ccprof's own for a call, in the shape named.
    Call(&'static str),
}

impl Comparison<'_> {
    pub fn table(&self, loops: &[Loop], costs: &Costs) -> Table {
        let labels = ["shape", "threads", "plain"].map(String::from).into_iter();
        let profilers = self.profilers.iter().map(|it| it.name().to_owned());
        let targets = self.targets.iter().map(|(reference, target)| {
            let name = match reference {
                Reference::Peer(peer) => peer.name(),
                Reference::Call(_) => "a call",
            };
            format!("÷ {name} ({target})")
        });
        let mut table = Table::new(self.caption, labels.chain(profilers).chain(targets));
        for line in loops {
            for threads in THREADS {
                table.push(self.row(line, threads, costs));
            }
        }
        table
    }

    fn row(&self, line: &Loop, threads: usize, costs: &Costs) -> Vec<String> {
        let added = |profiler| costs.added(line.shape, threads, profiler);
        let plain = costs.total(line.shape, threads, Profiler::Plain);
        let mut row = vec![
            line.shape.to_owned(),
            threads.to_string(),
            cell(plain, number),
        ];

        for &profiler in self.profilers {
            row.push(match line.profilers.contains(&profiler) {
                true => cell(added(profiler), increase),
                false => NOT_RUN.to_owned(),
            });
        }
        let ccprof = self.profilers[0];
        for &(reference, target) in self.targets {
            let theirs = match reference {
                Reference::Peer(peer) if !line.profilers.contains(&peer) => {
                    row.push(NOT_RUN.to_owned());
                    continue;
                }
                Reference::Peer(peer) => added(peer),
                Reference::Call(shape) => costs.added(shape, threads, ccprof),
            };
            row.push(or_missing(added(ccprof).zip(theirs).map(
                |(ours, theirs)| match self.without_target.contains(&line.shape) {
                    true => format!("{}, no target", target.ratio(ours.ns, theirs.ns)),
                    false => target.verdict(ours.ns, theirs.ns),
                },
            )));
        }
        row
    }
}

fn cell(cost: Option<Cost>, write: fn(f64) -> String) -> String {
    or_missing(cost.map(|Cost { ns, uncontended }| {
        let mark = if uncontended { UNCONTENDED } else { "" };
        write(ns) + mark
    }))
}
