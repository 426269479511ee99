//! Figures from ccprof's exports, and from valgrind's.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result};
use serde_json::Value;

/// A stack's frames, its allocations and its bytes.
pub struct Row {
    frames: Vec<String>,
    pub entries: u64,
    pub allocated: Allocated,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Allocated {
    pub blocks: u64,
    pub bytes: u64,
}

impl Allocated {
    pub fn add(&mut self, other: Self) {
        self.blocks += other.blocks;
        self.bytes += other.bytes;
    }
}

pub fn rows(export: &str) -> Result<Vec<Row>> {
    let export: Value = serde_json::from_str(export)?;
    let row = |stack: &Value| {
        Some(Row {
            frames: serde_json::from_value(stack["stack"].clone()).ok()?,
            entries: stack["entries"].as_u64()?,
            allocated: Allocated {
                blocks: stack["allocs"].as_u64()?,
                bytes: stack["bytes"].as_u64()?,
            },
        })
    };
    let stacks = export["stacks"].as_array().into_iter().flatten();
    stacks
        .map(row)
        .collect::<Option<_>>()
        .context("the profile lacks counts")
}

pub fn total(rows: &[Row]) -> Allocated {
    let mut total = Allocated::default();
    rows.iter().for_each(|row| total.add(row.allocated));
    total
}

/// The share of the bytes in `all` that `chosen` charges to the same function, or to its direct
/// caller. No function is credited with more than `chosen` really charged it.
pub fn share_in_place(all: &[Row], chosen: &[Row]) -> f64 {
    let mut charged = HashMap::<&str, u64>::new();
    for row in chosen {
        row.frames
            .last()
            .into_iter()
            .for_each(|leaf| *charged.entry(leaf).or_default() += row.allocated.bytes);
    }
    let mut in_place = 0;
    for row in all {
        let mut nearest = row.frames.iter().rev().take(2);
        let home = nearest.find(|frame| charged.contains_key(frame.as_str()));
        if let Some(left) = home.and_then(|home| charged.get_mut(home.as_str())) {
            let taken = row.allocated.bytes.min(*left);
            (*left, in_place) = (*left - taken, in_place + taken);
        }
    }
    in_place as f64 / total(all).bytes as f64
}

/// What DHAT saw.
#[derive(Default)]
pub struct Dhat {
    /// Through Rust's global allocator.
    pub rust: Allocated,
    /// By the function that called `malloc` in some other way.
    pub others: BTreeMap<String, Allocated>,
}

pub fn dhat(file: &str) -> Result<Dhat> {
    let json: Value = serde_json::from_str(file)?;
    let mut dhat = Dhat::default();
    for point in json["pps"]
        .as_array()
        .context("DHAT wrote no program points")?
    {
        let frames = point["fs"].as_array().into_iter().flatten();
        let frames = frames.filter_map(|frame| json["ftbl"][frame.as_u64()? as usize].as_str());
        let frames =
            Vec::from_iter(frames.filter(|frame| {
                !frame.contains("vgpreload") && !frame.contains("vg_replace_malloc")
            }));
        let has = |sign: &str| frames.iter().any(|frame| frame.contains(sign));
        let allocated = Allocated {
            blocks: point["tbk"].as_u64().unwrap_or_default(),
            bytes: point["tb"].as_u64().unwrap_or_default(),
        };
        let other_caller = match frames.first().context("a block has no stack")? {
            // It takes its handle from `System`, whatever the global allocator is.
            _ if has("thread::Inner, std::alloc::System")
                || has("std/src/alloc.rs:") && has("thread/thread.rs:") =>
            {
                Some("Thread::new")
            }
            _ if ["alloc.rs:", "allocator.rs:", "raw_vec"]
                .into_iter()
                .any(has) =>
            {
                None
            }
            // valgrind may lose the innermost inlined frames.
            caller if caller.contains(".rs:") && !has("stand_ins") => None,
            caller => caller.split([' ', '<', '@']).nth(1),
        };
        match other_caller {
            Some(caller) => dhat
                .others
                .entry(caller.to_owned())
                .or_default()
                .add(allocated),
            None => dhat.rust.add(allocated),
        }
    }
    Ok(dhat)
}
