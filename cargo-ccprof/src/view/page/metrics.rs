//! What the page's script needs to know of a metric.

use serde::Serialize;

use crate::analysis::diff::Noise;
use crate::analysis::{CallTree, Metric};
use crate::profile::{Costs, printable};
use crate::view::{notes, units};

#[derive(Serialize)]
pub struct MetricData {
    #[serde(skip)]
    pub metric: Metric,
    name: &'static str,
    heading: &'static str,
    label: &'static str,
    meaning: &'static str,
    unit: Unit,
    is_sampled: bool,
    is_by_thread: bool,
    notes: Vec<String>,
    noise: Noise,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Unit {
    Time,
    Bytes,
    ByteTime,
    Count,
}

impl MetricData {
    pub fn new(tree: &CallTree, metric: Metric, noise: Noise) -> Self {
        use Metric::*;

        let (label, unit, meaning) = match metric {
            Cpu => ("CPU", Unit::Time, "CPU time, sampled"),
            Wall => ("Wall", Unit::Time, "Time with waiting included, sampled"),
            Bytes => ("Bytes", Unit::Bytes, notes::WHAT_BYTES_MEAN),
            Allocs => ("Allocs", Unit::Count, "Allocations and reallocations"),
            Words => ("Words", Unit::Count, "Machine words allocated in total"),
            Entries => ("Entries", Unit::Count, "Times entered"),
            Peak => ("Peak", Unit::Bytes, "Bytes held at the heap's peak"),
            Live => ("At exit", Unit::Bytes, "Bytes still held at exit"),
            Lag => ("Lag", Unit::ByteTime, "Memory before its first read"),
            Use => ("Use", Unit::ByteTime, "Memory between two reads"),
            Drag => ("Drag", Unit::ByteTime, "Memory past its last read"),
            Void => ("Void", Unit::ByteTime, "Memory that is never read"),
        };
        let notes = notes::about(tree, metric);
        MetricData {
            metric,
            name: metric.name(),
            heading: units::heading(metric),
            label,
            meaning,
            unit,
            is_sampled: metric.ticks(&Costs::default()).is_some(),
            is_by_thread: !metric.is_of_the_heap(),
            notes: notes.iter().map(|note| printable(note).into()).collect(),
            noise,
        }
    }
}
