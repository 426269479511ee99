//! The 10 MB JSON document, and the programs that parse it.

use std::fs;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::bench::Bench;
use crate::counts::Counts;
use crate::loops::THREADS;
use crate::profiler::Profiler;
use crate::whole_process::Program;

const BYTES: usize = 10_000_000;

/// Writes the document, and returns a program for each of [`THREADS`].
pub fn parsers(bench: &mut Bench) -> Result<[Program; 2]> {
    let path = write(bench)?;
    let counter = bench.contender("json_counts", Profiler::Plain)?;
    let counted = bench.run(&counter, std::slice::from_ref(&path), Counts::printed_in)?;
    let made_by_a_thread = Counts::printed_in(&counted.stdout)?;
    Ok(THREADS.map(|threads| Program {
        workload: "json",
        arguments: vec![path.clone(), threads.to_string()],
        made: made_by_a_thread.times(threads as u64),
    }))
}

/// Returns its path.
pub fn write(bench: &Bench) -> Result<String> {
    let path = bench.file("document.json").display().to_string();
    fs::write(&path, text()).with_context(|| format!("cannot write {path}"))?;
    Ok(path)
}

pub fn text() -> String {
    let mut text = format!("[{}", customer(0));
    let mut id = 0;
    while text.len() < BYTES {
        id += 1;
        text += &format!(",{}", customer(id));
    }
    text + "]"
}

/// Short strings, small arrays and small objects: an allocation for about every ten bytes.
pub fn customer(id: u64) -> Value {
    let random = id.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 24;
    let labels = (0..random % 6).map(|label| format!("label{}", (random >> label) % 89));
    json!({
        "id": id,
        "name": format!("customer-{random:x}"),
        "active": random.is_multiple_of(3),
        "balance": (random % 1_000_000) as f64 / 100.0,
        "labels": labels.collect::<Vec<_>>(),
        "address": {
            "town": format!("town {}", random % 700),
            "code": random % 100_000,
            "position": [random % 90, random % 180],
        },
        "remark": "some words ".repeat((random % 5) as usize),
    })
}
