//! The JSON of `+RTS -pj`: the cost centres, and the whole tree with individual costs.

use std::io::{self, BufWriter, Write};

use serde_json::json;

use super::RTS_ARGUMENT;
use crate::analysis::CallTree;
use crate::export::facts;
use crate::profile::{Costs, FrameKind, printable};

pub fn write(tree: &CallTree, out: &mut dyn Write) -> io::Result<()> {
    let (run, total) = (&tree.profile.run, tree.total());
    let mut out = BufWriter::new(out);
    writeln!(
        out,
        "{{\n\"program\": {},",
        json!(printable(super::program(tree)))
    )?;
    // GHC has the arguments first, but they may be too long for the mark to be found after them.
    writeln!(out, "{}", mark())?;
    let arguments = Vec::from_iter(run.command.iter().map(|argument| printable(argument)));
    writeln!(out, "\"arguments\": {},", json!(arguments))?;
    writeln!(
        out,
        "\"end_time\": \"{}\",",
        super::date(facts::ended_ns(run))
    )?;
    writeln!(out, "\"initial_capabilities\": 0,")?;
    writeln!(
        out,
        "\"total_time\": {:11.2},",
        super::seconds(total.cpu_ns)
    )?;
    writeln!(out, "\"total_ticks\": {},", total.ticks)?;
    writeln!(out, "\"tick_interval\": {},", super::tick_us(tree))?;
    writeln!(out, "\"total_alloc\":{},", total.bytes)?;
    write_centres(tree, &mut out)?;
    write_tree(tree, &mut out)?;
    writeln!(out, "}}")?;
    out.flush()
}

pub(super) fn starts_a_file(text: &str) -> bool {
    text.starts_with("{\n\"program\": ") && text.lines().nth(2) == Some(&mark())
}

fn mark() -> String {
    format!("\"rts_arguments\": [\"{RTS_ARGUMENT}\"],")
}

fn write_centres(tree: &CallTree, out: &mut impl Write) -> io::Result<()> {
    write!(out, "\"cost_centres\": [")?;
    for (id, frame) in (1..).zip(&tree.profile.frames) {
        write!(
            out,
            "{}\n{{\"id\": {id}, \"label\": {}, \"module\": {}, \"src_loc\": {}, \"is_caf\": {}}}",
            if id == 1 { "" } else { "," },
            json!(printable(&frame.name)),
            json!(printable(super::module(frame))),
            json!(super::source(frame)),
            frame.kind == FrameKind::Caf,
        )?;
    }
    writeln!(out, "],")
}

fn write_tree(tree: &CallTree, out: &mut impl Write) -> io::Result<()> {
    const CLOSE: &str = "]}\n";

    write!(out, "\"profile\": ")?;
    let mut open = 0;
    for (stack, depth) in tree.walk() {
        if depth < open {
            write!(out, "{},", CLOSE.repeat(open - depth))?;
        }
        open = depth + 1;
        let id = tree.profile.stacks[stack.index()].frame.0 + 1;
        let Costs {
            entries,
            bytes,
            ticks,
            ..
        } = tree.individual(stack);
        write!(
            out,
            "{{\"id\": {id}, \"entries\": {entries}, \"alloc\": {bytes}, \"ticks\": {ticks}, \"children\": ["
        )?;
    }
    out.write_all(CLOSE.repeat(open).as_bytes())
}
