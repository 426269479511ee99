//! The payload of format version 1: one JSON object.
//!
//! The tables that grow with the number of stacks are rows of numbers, which are several times
//! smaller and quicker than objects. A field added to any other table needs `#[serde(default)]`,
//! so that older files still open.

use std::borrow::Cow;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Heap;
use super::model::*;

#[derive(Serialize, Deserialize)]
struct Payload<'a> {
    run: Cow<'a, Run>,
    frames: Cow<'a, [Frame]>,
    threads: Cow<'a, [String]>,
    locations: Cow<'a, [Location]>,
    latencies: Cow<'a, [Latency]>,
    #[serde(default, skip_serializing_if = "Heap::is_empty")]
    heap: Cow<'a, Heap>,
    #[serde(default)]
    sites: Cow<'a, [super::Site]>,
    stacks: Vec<(Option<StackId>, FrameId)>,
    records: Vec<(StackId, ThreadId, CostsRow)>,
    back_edges: Vec<(StackId, StackId, ThreadId, u64)>,
    samples: Vec<(StackId, ThreadId, Category, Option<LocationId>, u64)>,
}

type CostsRow = [u64; Costs::COUNTERS];

pub(super) fn encode(profile: &Profile) -> Vec<u8> {
    let payload = Payload {
        run: Cow::Borrowed(&profile.run),
        frames: Cow::Borrowed(&profile.frames),
        threads: Cow::Borrowed(&profile.threads),
        locations: Cow::Borrowed(&profile.locations),
        latencies: Cow::Borrowed(&profile.latencies),
        heap: Cow::Borrowed(&profile.heap),
        sites: Cow::Borrowed(&profile.sites),
        stacks: rows(&profile.stacks, |s| (s.parent, s.frame)),
        records: rows(&profile.records, |r| {
            (r.stack, r.thread, r.costs.to_array())
        }),
        back_edges: rows(&profile.back_edges, |e| (e.from, e.to, e.thread, e.count)),
        samples: rows(&profile.samples, |s| {
            (s.stack, s.thread, s.category, s.location, s.ticks)
        }),
    };
    serde_json::to_vec(&payload).expect("numbers, strings and lists always serialise")
}

pub(super) fn decode(bytes: &[u8]) -> Result<Profile> {
    let payload: Payload = serde_json::from_slice(bytes)?;
    Ok(Profile {
        run: payload.run.into_owned(),
        frames: payload.frames.into_owned(),
        threads: payload.threads.into_owned(),
        locations: payload.locations.into_owned(),
        latencies: payload.latencies.into_owned(),
        heap: payload.heap.into_owned(),
        sites: payload.sites.into_owned(),
        stacks: rows(&payload.stacks, |(parent, frame)| Stack { parent, frame }),
        records: rows(&payload.records, |(stack, thread, costs)| Record {
            stack,
            thread,
            costs: Costs::from_array(costs),
        }),
        back_edges: rows(&payload.back_edges, |(from, to, thread, count)| BackEdge {
            from,
            to,
            thread,
            count,
        }),
        samples: rows(
            &payload.samples,
            |(stack, thread, category, location, ticks)| Sample {
                stack,
                thread,
                category,
                location,
                ticks,
            },
        ),
    })
}

fn rows<A: Copy, B>(table: &[A], convert: impl Fn(A) -> B) -> Vec<B> {
    table.iter().copied().map(convert).collect()
}
