//! What a merged profile says of its runs, and whose peak it shows.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};

use crate::profile::{Profile, Reads, Run};

/// The notes that start so describe one sum, and are written anew for the next.
const PEAK_NOTE: &str = "The peak and the charts are those of ";
const MODE_NOTE: &str = "Not every run had ";

/// `sum` has its earliest origin first, and the others in any order until [`finish`].
pub fn add(sum: Option<Run>, mut new: Run) -> Run {
    new.notes
        .retain(|note| !note.starts_with(PEAK_NOTE) && !note.starts_with(MODE_NOTE));
    let Some(mut sum) = sum else { return new };

    let is_earlier = (new.origins.first(), &new.command) < (sum.origins.first(), &sum.command);
    let earliest = sum.origins.len();
    sum.origins.append(&mut new.origins);
    if is_earlier {
        sum.command = new.command;
        if earliest < sum.origins.len() {
            sum.origins.swap(0, earliest);
        }
    }
    sum.ending = sum
        .ending
        .filter(|ending| new.ending.as_ref() == Some(ending));
    sum.processes = sum.processes.saturating_add(new.processes);
    sum.cpu_ns = sum.cpu_ns.saturating_add(new.cpu_ns);
    sum.endings.append(&mut new.endings);
    sum.losses.append(&mut new.losses);
    sum.allocations_seen |= new.allocations_seen;
    sum.wall |= new.wall;
    // Of the runs that looked at reads, the one that saw least.
    let reads = sum.heap.into_iter().chain(new.heap);
    sum.heap = reads.min_by_key(|&reads| (reads == Reads::None, reads));
    unite(&mut sum.notes, new.notes);
    unite(&mut sum.uninstrumented, new.uninstrumented);
    sum
}

fn unite(lines: &mut Vec<String>, more: Vec<String>) {
    lines.extend(more);
    lines.sort();
    lines.dedup();
}

pub fn finish(profile: &mut Profile) {
    let run = &mut profile.run;
    run.origins.sort();
    let mut notes = Vec::new();
    let modes = run.origins.iter().flat_map(|origin| &origin.build.modes);
    for mode in BTreeSet::from_iter(modes) {
        let with = run
            .origins
            .iter()
            .filter(|origin| origin.build.modes.contains(mode))
            .count();
        let all = run.origins.len();
        if with < all {
            notes.push(format!(
                "{MODE_NOTE}--{mode}: what it adds comes from {with} of the {all}."
            ));
        }
    }
    if run.heap.is_some() && run.processes > 1 {
        let others = match profile.heap.other_runs.len() {
            0 => String::new(),
            others => format!(" --run N, from 1 to {}, shows another run's.", others + 1),
        };
        notes.push(format!(
            "{PEAK_NOTE}the largest of {} processes. Other heap figures are sums.{others}",
            run.processes
        ));
    }
    unite(&mut run.notes, notes);
    unite(&mut run.uninstrumented, Vec::new());
}

impl Profile {
    /// Shows the peak and the charts of one of the merged runs that followed the heap. The first
    /// to start is number 1.
    pub fn with_timeline_of_run(mut self, number: usize) -> Result<Profile> {
        ensure!(
            self.run.heap.is_some(),
            "--run chooses whose heap to show, and no run of this profile had --heap or --ldv"
        );
        let mut series = self.heap.take_series();
        let count = series.len();
        ensure!(
            (1..=count).contains(&number),
            "there is no run {number}: this profile has the heaps of runs 1 to {count}"
        );
        series.sort();
        self.heap.show_series(series, number - 1);
        if count > 1 {
            self.run.notes.retain(|note| !note.starts_with(PEAK_NOTE));
            self.run.notes.push(format!(
                "{PEAK_NOTE}run {number} of {count}. Other heap figures are sums."
            ));
        }
        Ok(self)
    }
}
