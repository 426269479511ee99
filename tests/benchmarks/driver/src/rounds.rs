//! The order of runs. Each round runs everything once, so a noisy minute hurts all alike.

use std::io::{self, IsTerminal};

use anyhow::Result;

/// Calls `run` with each round's number and each job.
pub fn interleave<Job>(
    rounds: usize,
    jobs: &[Job],
    mut run: impl FnMut(usize, &Job) -> Result<()>,
) -> Result<()> {
    for round in 0..rounds {
        show_progress(&format!("round {} of {rounds}", round + 1));
        let mut order: Vec<&Job> = jobs.iter().collect();
        // So that no job always inherits the caches of the same neighbour.
        if round % 2 == 1 {
            order.reverse();
        }
        order.into_iter().try_for_each(|job| run(round, job))?;
    }
    show_progress("");
    Ok(())
}

fn show_progress(text: &str) {
    if io::stderr().is_terminal() {
        eprint!("{text:<20}\r");
    }
}
