//! The samples, and the locations that they refer to.

use std::collections::BTreeMap;
use std::io::{self, Write};

use prost::Message;

use super::{MAPPING_ID, id_of, messages, signed};
use crate::analysis::call_graph::SampledLines;
use crate::analysis::{CallTree, Metric};
use crate::export::paths;
use crate::profile::{Costs, FrameId};

/// A stack is one sample at the first line of each centre, and one more for each line of its leaf on
/// which ticks fell.
pub fn write(
    tree: &CallTree,
    metrics: &[Metric],
    label: Vec<messages::Label>,
    out: &mut impl Write,
) -> io::Result<()> {
    let mut part = messages::Profile::default();
    part.sample.push(messages::Sample {
        label,
        ..Default::default()
    });
    let mut encoded = Vec::new();
    let mut write_sample = |leaf: u64, callers: &[FrameId], costs: &Costs| {
        let sample = &mut part.sample[0];
        sample.value.clear();
        (sample.value).extend(metrics.iter().map(|metric| signed(metric.of(costs))));
        if sample.value.iter().all(|&value| value == 0) {
            return Ok(());
        }
        sample.location_id.clear();
        sample.location_id.push(leaf);
        (sample.location_id).extend(callers.iter().rev().copied().map(id_of));
        encoded.clear();
        part.encode(&mut encoded)?;
        out.write_all(&encoded)
    };

    let (lines, mut locations) = (SampledLines::new(tree), Locations::new(tree));
    paths::for_each(tree, |stack, path| {
        let (leaf, callers) = (path[path.len() - 1], &path[..path.len() - 1]);
        let mut unplaced = *tree.individual(stack);
        for (line, cpu_ns) in lines.of(stack) {
            unplaced.cpu_ns -= cpu_ns;
            let costs = Costs {
                cpu_ns,
                ..Costs::default()
            };
            write_sample(locations.id(leaf, line), callers, &costs)?;
        }
        write_sample(id_of(leaf), callers, &unplaced)
    })?;

    let last_part = messages::Profile {
        location: locations.table,
        ..Default::default()
    };
    out.write_all(&last_part.encode_to_vec())
}

struct Locations {
    /// In order of id, which Parca relies on.
    table: Vec<messages::Location>,
    ids: BTreeMap<(FrameId, u32), u64>,
}

impl Locations {
    /// A frame's first line has the id of its function.
    fn new(tree: &CallTree) -> Self {
        let mut locations = Locations {
            table: Vec::new(),
            ids: BTreeMap::new(),
        };
        for (id, frame) in (0..).map(FrameId).zip(&tree.profile.frames) {
            locations.id(
                id,
                frame.source.as_ref().map_or(0, |source| source.first_line),
            );
        }
        locations
    }

    fn id(&mut self, frame: FrameId, line: u32) -> u64 {
        *self.ids.entry((frame, line)).or_insert_with(|| {
            let id = self.table.len() as u64 + 1;
            self.table.push(messages::Location {
                id,
                mapping_id: MAPPING_ID,
                line: vec![messages::Line {
                    function_id: id_of(frame),
                    line: line.into(),
                }],
            });
            id
        })
    }
}
