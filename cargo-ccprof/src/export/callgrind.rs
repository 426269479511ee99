//! Callgrind's text: each centre's own costs, then the count and inherited costs of its calls.

use std::io::{self, BufWriter, Write};

use super::{MARK, facts};
use crate::analysis::call_graph::{self, Node};
use crate::analysis::{CallTree, Metric};
use crate::profile::{Costs, FrameId, Profile, printable};

/// Callgrind's word for an unknown file or function.
const UNKNOWN: &str = "???";

/// Readers sort by `shown`.
pub fn write(tree: &CallTree, shown: Metric, out: &mut dyn Write) -> io::Result<()> {
    let mut metrics = facts::measured(&tree.profile.run);
    metrics.sort_by_key(|&metric| metric != shown);
    let mut writer = Writer {
        profile: tree.profile,
        metrics,
        files: Names::default(),
        functions: Names::default(),
        out: BufWriter::new(out),
    };
    let nodes = call_graph::nodes(tree);
    let mut calls = nodes.values().flat_map(|node| node.callees.values());
    writer.header(tree.total(), calls.any(|calls| calls.count == 0))?;
    for (frame, node) in nodes {
        writer.function(frame, &node)?;
    }
    writer.out.flush()
}

pub fn starts_a_file(bytes: &[u8]) -> bool {
    bytes.starts_with(start().as_bytes())
}

fn start() -> String {
    format!("# callgrind format\n# {MARK}\n")
}

struct Writer<'p, 'o> {
    profile: &'p Profile,
    metrics: Vec<Metric>,
    files: Names<'p>,
    functions: Names<'p>,
    out: BufWriter<&'o mut dyn Write>,
}

impl Writer<'_, '_> {
    fn header(&mut self, total: &Costs, has_uncalled: bool) -> io::Result<()> {
        let (run, out) = (&self.profile.run, &mut self.out);
        writeln!(out, "{}version: 1\ncreator: ccprof", start())?;
        writeln!(out, "cmd: {}", run.command_line())?;
        for note in &run.notes {
            writeln!(out, "desc: Note: {}", printable(note))?;
        }
        if has_uncalled {
            let note = "A centre that costs passed through without entering it shows one call. The event `entries` is exact.";
            writeln!(out, "desc: Note: {note}")?;
        }
        writeln!(out, "positions: line")?;
        for &metric in &self.metrics {
            writeln!(
                out,
                "event: {0} : {0} ({1})",
                metric.name(),
                facts::unit(metric)
            )?;
        }
        let names = Vec::from_iter(self.metrics.iter().map(|metric| metric.name()));
        writeln!(out, "events: {}", names.join(" "))?;
        self.costs("summary:", total)
    }

    fn function(&mut self, frame: FrameId, node: &Node) -> io::Result<()> {
        writeln!(self.out)?;
        let first_line = self.position(["fl", "fn"], frame)?;
        let placed_ns: u64 = node.cpu_ns_by_line.values().sum();
        let unplaced = Costs {
            cpu_ns: node.individual.cpu_ns - placed_ns,
            ..node.individual
        };
        self.costs(first_line, &unplaced)?;
        for (line, &cpu_ns) in &node.cpu_ns_by_line {
            let costs = Costs {
                cpu_ns,
                ..Costs::default()
            };
            self.costs(line, &costs)?;
        }
        for (&callee, calls) in &node.callees {
            let target_line = self.position(["cfi", "cfn"], callee)?;
            // After `calls=0`, callgrind_annotate would take the callee's costs for the caller's own.
            writeln!(self.out, "calls={} {target_line}", calls.count.max(1))?;
            self.costs(first_line, &calls.inherited)?;
        }
        Ok(())
    }

    /// Names a frame's file and function, and returns its first line.
    fn position(&mut self, [file_key, function_key]: [&str; 2], id: FrameId) -> io::Result<u32> {
        let frame = &self.profile.frames[id.index()];
        let source = frame.source.as_ref();
        let file = source.map_or(UNKNOWN, |source| &source.file);
        self.files.write(file_key, file, &mut self.out)?;
        (self.functions).write(function_key, &frame.name, &mut self.out)?;
        Ok(source.map_or(0, |source| source.first_line))
    }

    fn costs(&mut self, start: impl std::fmt::Display, costs: &Costs) -> io::Result<()> {
        write!(self.out, "{start}")?;
        for metric in &self.metrics {
            write!(self.out, " {}", metric.of(costs))?;
        }
        writeln!(self.out)
    }
}

/// Every name has a number before it, so one that itself starts like `(1)` is not taken for a number.
#[derive(Default)]
struct Names<'p>(foldhash::HashMap<&'p str, usize>);

impl<'p> Names<'p> {
    fn write(&mut self, key: &str, name: &'p str, out: &mut impl Write) -> io::Result<()> {
        if let Some(number) = self.0.get(name) {
            return writeln!(out, "{key}=({number})");
        }
        let number = self.0.len() + 1;
        self.0.insert(name, number);
        // Readers skip the spaces before a name.
        let name = printable(name);
        let rest = name.trim_start_matches(' ');
        let spaces = "\u{a0}".repeat(name.len() - rest.len());
        let rest = if name.is_empty() { UNKNOWN } else { rest };
        writeln!(out, "{key}=({number}) {spaces}{rest}")
    }
}
