//! Reads format version 1, in which one JSON object follows the header.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::header::Header;
use super::{INVALID, REMEDY};
use crate::profile::*;

#[derive(Deserialize)]
struct Payload {
    run: Run,
    frames: Vec<Frame>,
    threads: Vec<String>,
    locations: Vec<Location>,
    latencies: Vec<Latency>,
    #[serde(default)]
    heap: Heap,
    /// This table and the next two have their fields in lists, which serde reads as well.
    stacks: Vec<Stack>,
    back_edges: Vec<BackEdge>,
    samples: Vec<Sample>,
    records: Vec<(StackId, ThreadId, [u64; Costs::COUNTERS])>,
}

pub fn decode(header: &Header, bytes: &[u8]) -> Result<Profile> {
    ensure!(
        crc32fast::hash(bytes) == header.check,
        "the file is damaged: its checksum does not match its content; {REMEDY}"
    );
    let payload: Payload = serde_json::from_slice(bytes).context(INVALID)?;
    let record = |(stack, thread, counters)| Record {
        stack,
        thread,
        costs: Costs::from_array(counters),
    };
    Ok(Profile {
        run: payload.run,
        frames: payload.frames,
        threads: payload.threads,
        locations: payload.locations,
        latencies: payload.latencies,
        heap: payload.heap,
        stacks: payload.stacks,
        back_edges: payload.back_edges,
        samples: payload.samples,
        records: payload.records.into_iter().map(record).collect(),
        sites: Vec::new(),
    })
}
