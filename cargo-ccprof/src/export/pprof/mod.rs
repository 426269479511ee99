//! pprof's gzipped protocol buffer: a sample for each stack, with a value for each measured metric.

pub(super) mod labels;
mod messages;
mod samples;

use std::collections::HashMap;
use std::io::{self, BufWriter, Write};

use flate2::{Compression, GzBuilder};
use prost::Message;

pub use self::labels::Label;
use super::{MARK, facts};
use crate::analysis::{CallTree, Metric};
use crate::profile::{Frame, FrameId, printable, program};

const MAPPING_ID: u64 = 1;

/// `shown` is the metric that pprof opens with.
pub fn write(
    tree: &CallTree,
    shown: Metric,
    labels: &[Label],
    out: &mut dyn Write,
) -> io::Result<()> {
    // The order never depends on `shown`, since pprof merges only files with equal sample types.
    let metrics = facts::measured(&tree.profile.run);
    let mut strings = Strings::new();
    let mut tables = tables(tree, &metrics, shown, &mut strings);
    let labels = labels::all(&tree.profile.run, labels).into_iter();
    let labels = labels.map(|(key, value)| messages::Label {
        key: strings.index(key),
        text: strings.index(value),
    });
    let labels = labels.collect();
    tables.string_table = strings.table;

    let gzip = GzBuilder::new().comment(MARK);
    let mut gzip = BufWriter::with_capacity(1 << 16, gzip.write(out, Compression::fast()));
    gzip.write_all(&tables.encode_to_vec())?;
    samples::write(tree, &metrics, labels, &mut gzip)?;
    gzip.into_inner()?.finish().map(drop)
}

pub fn starts_a_file(bytes: &[u8]) -> bool {
    let gzip = flate2::read::GzDecoder::new(bytes);
    gzip.header().and_then(|header| header.comment()) == Some(MARK.as_bytes())
}

/// Everything but the samples, their locations and the strings.
fn tables(
    tree: &CallTree,
    metrics: &[Metric],
    shown: Metric,
    strings: &mut Strings,
) -> messages::Profile {
    let (profile, run) = (tree.profile, &tree.profile.run);
    let mut value_type = |metric: Metric| messages::ValueType {
        name: strings.index(metric.name()),
        unit: strings.index(facts::unit(metric)),
    };
    let sample_type = metrics.iter().copied().map(&mut value_type).collect();
    let period_type = Some(value_type(Metric::Cpu));
    let frames = (0..).map(FrameId).zip(&profile.frames);
    let function = Vec::from_iter(frames.map(|(id, frame)| function(id, frame, strings)));
    messages::Profile {
        sample_type,
        default_sample_type: strings.index(shown.name()),
        period_type,
        period: signed(facts::tick_ns(tree).unwrap_or(0)),
        time_nanos: signed(facts::covered_from_ns(run)),
        duration_nanos: signed(facts::duration_ns(run)),
        // It tells pprof that there is nothing to look up in the binary.
        mapping: vec![messages::Mapping {
            id: MAPPING_ID,
            filename: strings.index(program(&run.command).unwrap_or_default()),
            has_functions: true,
            has_filenames: true,
            has_line_numbers: true,
        }],
        function,
        comment: run.notes.iter().map(|note| strings.index(note)).collect(),
        ..Default::default()
    }
}

fn id_of(frame: FrameId) -> u64 {
    u64::from(frame.0) + 1
}

fn function(id: FrameId, frame: &Frame, strings: &mut Strings) -> messages::Function {
    let source = frame.source.as_ref();
    messages::Function {
        id: id_of(id),
        name: strings.index(&frame.name),
        filename: strings.index(source.map_or("", |source| &source.file)),
        start_line: source.map_or(0, |source| source.first_line.into()),
    }
}

fn signed(value: u64) -> i64 {
    i64::try_from(value).unwrap_or(i64::MAX)
}

/// The string table. pprof prints its text on terminals as it is, so it is made printable here.
struct Strings {
    table: Vec<String>,
    indices: HashMap<String, i64>,
}

impl Strings {
    fn new() -> Self {
        Strings {
            table: vec![String::new()],
            indices: HashMap::from([(String::new(), 0)]),
        }
    }

    fn index(&mut self, text: &str) -> i64 {
        let entry = self.indices.entry(printable(text).into_owned());
        *entry.or_insert_with_key(|text| {
            self.table.push(text.clone());
            self.table.len() as i64 - 1
        })
    }
}
