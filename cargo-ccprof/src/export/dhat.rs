//! The JSON of valgrind's DHAT, version 2: a program point for each stack that allocated.

use std::io::{self, BufWriter, Write};

use serde::Serialize;
use serde_json::json;

use super::facts::{self, Blocks};
use super::{MARK, paths};
use crate::analysis::CallTree;
use crate::profile::{Frame, StackId, printable};

const NS_PER_US: u64 = 1000;
/// The viewer's "short-lived", set to the 10 ms of ccprof's temporary blocks.
const SHORT_LIFE_US: u64 = 10_000;
/// The viewer demands two figures that are not recorded, and of a file's own text it shows the command first.
const BOUNDS: &str = "\n  Note:    each Max is a lower bound, and each avg lifetime is an upper bound unless At t-end is 0";

#[derive(Serialize)]
struct Point<'f> {
    #[serde(rename = "tb")]
    bytes: u64,
    #[serde(rename = "tbk")]
    blocks: u64,
    #[serde(flatten)]
    lives: Option<Lives>,
    /// Indices into the table of frames, the leaf first.
    #[serde(rename = "fs")]
    frames: &'f [u32],
}

#[derive(Serialize)]
struct Lives {
    #[serde(rename = "tl")]
    lifetime_us: u128,
    #[serde(rename = "mb")]
    most_bytes: u64,
    #[serde(rename = "mbk")]
    most_blocks: u64,
    #[serde(rename = "gb")]
    peak_bytes: u64,
    #[serde(rename = "gbk")]
    peak_blocks: u64,
    #[serde(rename = "eb")]
    live_bytes: u64,
    #[serde(rename = "ebk")]
    live_blocks: u64,
}

pub fn write(tree: &CallTree, out: &mut dyn Write) -> io::Result<()> {
    let profile = tree.profile;
    let mut out = BufWriter::new(out);
    write_header(tree, &mut out)?;

    write!(out, ",\n\"pps\":[")?;
    let blocks = profile.run.heap.map(|_| Blocks::new(profile));
    let (mut frames, mut separator) = (Vec::new(), "\n");
    paths::for_each(tree, |stack, path| {
        let costs = tree.individual(stack);
        if costs.allocs == 0 && costs.held.peak == 0 && costs.held.live == 0 {
            return Ok(());
        }
        frames.clear();
        frames.extend(path.iter().rev().map(|frame| frame.0 + 1));
        let point = Point {
            bytes: costs.bytes,
            blocks: costs.allocs,
            lives: blocks.as_ref().map(|blocks| lives(tree, blocks, stack)),
            frames: &frames,
        };
        out.write_all(std::mem::replace(&mut separator, ",\n").as_bytes())?;
        Ok(serde_json::to_writer(&mut out, &point)?)
    })?;

    write!(out, "],\n\"ftbl\":[\n\"[root]\"")?;
    for frame in &profile.frames {
        write!(out, ",\n{}", json!(describe(frame)))?;
    }
    writeln!(out, "]}}")?;
    out.flush()
}

pub fn starts_a_file(bytes: &[u8]) -> bool {
    bytes.starts_with(start().as_bytes())
}

fn start() -> String {
    format!("{{\"dhatFileVersion\":2,\"comment\":\"{MARK}\"")
}

fn write_header(tree: &CallTree, out: &mut impl Write) -> io::Result<()> {
    let (profile, run) = (tree.profile, &tree.profile.run);
    write!(
        out,
        r#"{},"mode":"rust-heap","verb":"Allocated","bkacc":false,"#,
        start()
    )?;
    let caveat = run.heap.map_or("", |_| BOUNDS);
    let command = format!("{}{caveat}", run.command_line());
    write!(out, r#""cmd":{},"pid":"unknown","#, json!(command))?;
    if run.heap.is_none() {
        let end_us = tree.cpu_ns() / NS_PER_US;
        return write!(
            out,
            r#""bklt":false,"tu":"µs of CPU time","Mtu":"s of CPU time","te":{end_us}"#
        );
    }
    let end_us = facts::heap_end_ns(profile) / NS_PER_US;
    let peak_us = profile.heap.timeline.peak_ns / NS_PER_US;
    write!(
        out,
        r#""bklt":true,"tu":"µs","Mtu":"s","te":{end_us},"tg":{peak_us},"tuth":{SHORT_LIFE_US}"#
    )
}

fn lives(tree: &CallTree, blocks: &Blocks, stack: StackId) -> Lives {
    let (held, churn) = (tree.individual(stack).held, blocks.of(stack));
    let (peak_blocks, live_blocks) = churn.map_or((0, 0), |c| (c.peak_blocks, c.live_blocks));
    // The viewer demands the most that the stack ever held, which is not recorded. It held these two,
    // and a block of at least the mean size.
    let costs = tree.individual(stack);
    let one_block = costs.bytes.checked_div(costs.allocs).map(|mean| (mean, 1));
    let known = (held.peak, peak_blocks).max((held.live, live_blocks));
    let (most_bytes, most_blocks) = known.max(one_block.unwrap_or_default());
    Lives {
        lifetime_us: blocks.lifetime_ns(stack) / u128::from(NS_PER_US),
        most_bytes,
        most_blocks,
        peak_bytes: held.peak,
        peak_blocks,
        live_bytes: held.live,
        live_blocks,
    }
}

fn describe(frame: &Frame) -> String {
    let name = printable(&frame.name);
    match facts::place(frame) {
        Some(place) => format!("{name} ({place})"),
        None => name.into_owned(),
    }
}
