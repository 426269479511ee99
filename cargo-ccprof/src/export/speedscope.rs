//! speedscope's JSON: a sampled profile for each metric, in which each stack is one weighted sample.

use std::io::{self, BufWriter, Write};

use serde::Serialize;
use serde_json::json;

use super::{MARK, facts, paths};
use crate::analysis::{CallTree, Metric};
use crate::profile::{Frame, printable};

const SCHEMA: &str = "https://www.speedscope.app/file-format-schema.json";

/// speedscope opens with the first of `metrics`.
pub fn write(tree: &CallTree, metrics: &[Metric], out: &mut dyn Write) -> io::Result<()> {
    // The serialiser writes a few bytes at a time, which is slow through `dyn`.
    let mut out = BufWriter::new(out);
    let name = json!(tree.profile.run.command_line());
    write!(
        out,
        "{},\"$schema\":\"{SCHEMA}\",\"name\":{name},\n\"shared\":{{\"frames\":",
        start()
    )?;
    serde_json::to_writer(
        &mut out,
        &Vec::from_iter(tree.profile.frames.iter().map(frame)),
    )?;
    write!(out, "}},\n\"activeProfileIndex\":0,\"profiles\":[")?;
    for (index, &metric) in metrics.iter().enumerate() {
        out.write_all(if index == 0 { b"\n" } else { b",\n" })?;
        write_profile(tree, metric, &mut out)?;
    }
    writeln!(out, "]}}")?;
    out.flush()
}

pub fn starts_a_file(bytes: &[u8]) -> bool {
    bytes.starts_with(start().as_bytes())
}

fn start() -> String {
    format!("{{\"exporter\":\"{MARK}\"")
}

fn frame(frame: &Frame) -> impl Serialize {
    #[derive(Serialize)]
    struct Row {
        name: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        file: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        line: Option<u32>,
    }

    let source = frame.source.as_ref();
    Row {
        name: printable(&frame.name).into_owned(),
        file: source.map(|source| printable(&source.file).into_owned()),
        line: source.map(|source| source.first_line),
    }
}

fn write_profile(tree: &CallTree, metric: Metric, out: &mut impl Write) -> io::Result<()> {
    let (name, unit) = match facts::unit(metric) {
        unit @ ("bytes" | "nanoseconds") => (metric.name().to_owned(), unit),
        "count" => (metric.name().to_owned(), "none"),
        unknown => (format!("{} ({unknown})", metric.name()), "none"),
    };
    let total = metric.of(tree.total());
    write!(
        out,
        "{{\"type\":\"sampled\",\"name\":\"{name}\",\"unit\":\"{unit}\","
    )?;
    write!(out, "\"startValue\":0,\"endValue\":{total},\"samples\":[")?;
    let mut weights = Vec::new();
    paths::for_each(tree, |stack, path| {
        let weight = metric.of(tree.individual(stack));
        if weight > 0 {
            out.write_all(if weights.is_empty() { b"\n" } else { b",\n" })?;
            serde_json::to_writer(&mut *out, path)?;
            weights.push(weight);
        }
        Ok(())
    })?;
    write!(out, "],\n\"weights\":")?;
    serde_json::to_writer(&mut *out, &weights)?;
    write!(out, "}}")
}
