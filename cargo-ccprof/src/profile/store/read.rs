//! Reads every table of a file.

use anyhow::{Context, Result, ensure};

use super::layout::{About, Details, Section, StackRow, Store};
use super::record::Reader;
use crate::profile::{Heap, Profile};

pub fn decode(store: &Store) -> Result<Profile> {
    let about: About = store.json(Section::About)?;
    let details: Details = store.json(Section::Details)?;
    let rows: Vec<StackRow> =
        store.rows(Section::CallStacks, 0..store.row_count(Section::CallStacks))?;
    let mut profile = Profile {
        run: about.run.into_owned(),
        threads: about.threads.into_owned(),
        frames: store.frames()?,
        stacks: rows.iter().map(|row| row.stack).collect(),
        records: Vec::with_capacity(rows.len()),
        locations: details.locations.into_owned(),
        latencies: details.latencies.into_owned(),
        sites: details.sites.into_owned(),
        heap: Heap {
            stacks: Vec::new(),
            last_uses: details.last_uses.into_owned(),
            timeline: details.timeline.into_owned(),
            other_runs: details.other_runs.into_owned(),
        },
        ..Profile::default()
    };

    let records = store.read(Section::Records, 0..store.length(Section::Records))?;
    // Records that overlapped could make a small file fill the memory.
    let mut unread = records.len();
    for (stack, row) in profile.stack_ids().zip(&rows) {
        let bytes = records.get(row.record..).context("a stack has no record")?;
        let mut record = Reader(bytes).next_record()?;
        unread = unread
            .checked_sub(record.0.len())
            .context("records overlap")?;
        ensure!(
            record.read_rows(&mut profile)? == stack,
            "stack {} has another's record",
            stack.0
        );
    }
    Ok(profile)
}
