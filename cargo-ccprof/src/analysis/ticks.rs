//! The flat profile: every tick under one centre and in one category.

use std::cmp::Reverse;
use std::iter::Sum;

use super::{CallTree, Centre, Metric};
use crate::profile::{Category, Frame};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Ticks {
    pub own: u64,
    pub callee: u64,
    pub allocator: u64,
    pub blocked: u64,
    pub profiler: u64,
    pub unknown: u64,
}

pub struct TickTable<'p> {
    /// The centres that have ticks, by descending ticks.
    pub rows: Vec<(&'p Frame, Ticks)>,
    pub total: Ticks,
    /// The time that the ticks stand for.
    pub time_ns: u64,
    /// The mean length of a tick. Blocked time is counted in ticks of this length, so that it
    /// compares with the other categories although a different clock samples it.
    pub tick_ns: u64,
}

pub fn tick_table<'p>(tree: &CallTree<'p>, centres: &[Centre<'p>]) -> TickTable<'p> {
    let profile = tree.profile;
    let mut by_frame = vec![Ticks::default(); profile.frames.len()];
    for sample in &profile.samples {
        let ticks = &mut by_frame[profile.stacks[sample.stack.index()].frame.index()];
        *match sample.category {
            Category::Own => &mut ticks.own,
            Category::Callee => &mut ticks.callee,
            Category::Allocator => &mut ticks.allocator,
            Category::Profiler => &mut ticks.profiler,
            Category::Unknown => &mut ticks.unknown,
        } += sample.ticks;
    }

    let tick_ns = (tree.tick_ns(Metric::Cpu).or(tree.tick_ns(Metric::Wall))).unwrap_or(0);
    let mut rows: Vec<(&Frame, Ticks)> = (centres.iter())
        .map(|centre| {
            let rounded_ns = centre.individual.blocked_ns.saturating_add(tick_ns / 2);
            let blocked = rounded_ns.checked_div(tick_ns).unwrap_or(0);
            (
                centre.frame,
                Ticks {
                    blocked,
                    ..by_frame[centre.id.index()]
                },
            )
        })
        .filter(|(_, ticks)| ticks.count() > 0)
        .collect();
    rows.sort_by_key(|(frame, ticks)| (Reverse(ticks.count()), &frame.name));
    TickTable {
        total: rows.iter().map(|&(_, ticks)| ticks).sum(),
        rows,
        time_ns: tree.total().cpu_ns.saturating_add(tree.total().blocked_ns),
        tick_ns,
    }
}

impl CallTree<'_> {
    /// The mean length of a sampled metric's ticks, if any fell.
    pub fn tick_ns(&self, metric: Metric) -> Option<u64> {
        metric
            .of(self.total())
            .checked_div(metric.ticks(self.total())?)
    }
}

impl Ticks {
    pub fn count(&self) -> u64 {
        let on_cpu = self.own + self.callee + self.allocator + self.profiler + self.unknown;
        on_cpu.saturating_add(self.blocked)
    }
}

impl Sum for Ticks {
    fn sum<I: Iterator<Item = Ticks>>(rows: I) -> Ticks {
        rows.fold(Ticks::default(), |a, b| Ticks {
            own: a.own + b.own,
            callee: a.callee + b.callee,
            allocator: a.allocator + b.allocator,
            blocked: a.blocked.saturating_add(b.blocked),
            profiler: a.profiler + b.profiler,
            unknown: a.unknown + b.unknown,
        })
    }
}
