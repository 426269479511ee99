//! Adds up the processes of one run.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;

use anyhow::{Context, Result};

use super::cpu::Clocks;
use super::outcome::{Endings, Losses};
use super::process::Process;
use super::process_clock::ProcessClocks;
use super::quotes::CentreFiles;
use super::symbols::Symbols;
use super::{Quoting, tables};
use crate::profile::{Build, Loss, Merge, Origin, Profile};

pub struct Sum {
    merge: Merge,
    symbols: Symbols,
    clocks: Clocks,
    process_clocks: ProcessClocks,
    centre_files: CentreFiles,
    /// The first process of each build stands for all.
    origins: BTreeMap<Build, Origin>,
    endings: Endings,
    losses: Losses,
    /// The crates with centres in the processes whose allocator was out of reach, if there is one.
    uncounted: Option<BTreeSet<String>>,
}

impl Sum {
    pub fn new(quoting: Quoting) -> Self {
        // The root is there whatever the recordings say.
        let mut merge = Merge::default();
        merge.add(Clocks::default().unsampled());
        Self {
            merge,
            symbols: Symbols::new(quoting),
            clocks: Clocks::default(),
            process_clocks: ProcessClocks::default(),
            centre_files: CentreFiles::default(),
            origins: BTreeMap::new(),
            endings: Endings::default(),
            losses: Losses::default(),
            uncounted: None,
        }
    }

    pub fn add(&mut self, mut process: Process) {
        if let Some(ending) = process.ending.take() {
            self.endings.add(ending);
        }
        if !process.allocations_seen {
            let crates = process.crates().map(str::to_owned);
            self.uncounted.get_or_insert_default().extend(crates);
        }
        self.losses.add(take(&mut process.losses));
        let origin = process.origin();
        let first = self
            .origins
            .entry(origin.build.clone())
            .or_insert_with(|| origin.clone());
        let ended_ns = first.ended_ns.max(origin.ended_ns);
        if origin < *first {
            *first = origin;
        }
        first.end_at(ended_ns);
        self.centre_files.add(&process);
        self.clocks.add(&process.threads);
        if let Some(reading) = process.clock {
            self.process_clocks.add(reading);
        }
        let profile = tables::of(process, &mut self.symbols);
        self.clocks.count_ticks(&profile);
        self.merge.add(profile);
        self.merge.keep_highest_series();
    }

    pub fn finish(mut self) -> Result<Profile> {
        self.clocks.add(self.process_clocks.unseen().as_slice());
        self.merge.add(self.clocks.unsampled());
        let mut profile = self.merge.finish().context("the recordings are damaged")?;
        self.clocks.share_out(&mut profile);
        profile.validate().context("the recordings are damaged")?;
        self.centre_files
            .quote(&mut profile.frames, &mut self.symbols.quotes);

        let run = &mut profile.run;
        run.origins = Vec::from_iter(self.origins.into_values());
        (run.endings, run.ending) = (self.endings.kinds(), self.endings.describe());
        for origin in &mut run.origins {
            origin.ending.clone_from(&run.ending);
        }
        run.origins.sort();
        run.command = run
            .origins
            .first()
            .map(|first| first.command.clone())
            .unwrap_or_default();
        self.losses.add_to(run);
        if let Some(crates) = self.uncounted {
            run.losses.insert(Loss::Allocations);
            run.notes.push(uncounted_note(crates));
        }
        run.notes.extend(self.process_clocks.notes());
        run.notes.extend(self.symbols.into_notes());
        Ok(profile)
    }
}

fn uncounted_note(crates: BTreeSet<String>) -> String {
    let start = "The allocations of a program or library are missing, because its global allocator was out of ccprof's reach";
    match crates.is_empty() {
        true => format!("{start}."),
        false => format!(
            "{start}. It has centres of: {}.",
            Vec::from_iter(crates).join(", ")
        ),
    }
}
