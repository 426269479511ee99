//! What a workload made and what ccprof recorded, so that no line passes by measuring nothing.

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::profiler::Profiler;

/// Totals inside centres. What the harness allocates outside them is no part of a workload.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Counts {
    pub entries: u64,
    pub allocations: u64,
}

impl Counts {
    pub fn of_entries(entries: u64) -> Counts {
        Counts {
            entries,
            allocations: 0,
        }
    }

    /// Reads a workload's `made ENTRIES ALLOCATIONS` line.
    pub fn printed_in(stdout: &str) -> Result<Counts> {
        let (entries, allocations) = stdout
            .lines()
            .find_map(|line| line.strip_prefix("made ")?.split_once(' '))
            .context("the workload printed no `made` line")?;
        Ok(Counts {
            entries: entries.parse()?,
            allocations: allocations.parse()?,
        })
    }

    pub fn times(self, factor: u64) -> Counts {
        Counts {
            entries: self.entries * factor,
            allocations: self.allocations * factor,
        }
    }
}

/// Fails unless the JSON `export` has exactly the counts `made`, and the data of the profiler's mode.
pub fn check(export: &str, made: Counts, profiler: Profiler) -> Result<()> {
    let profile: Value = serde_json::from_str(export).context("ccprof's export is not JSON")?;
    let stacks = profile["stacks"].as_array();
    let stacks = stacks.context("ccprof's export has no `stacks`")?;
    let total = |metric: &str| -> u64 {
        let in_centres = stacks.iter().filter(|stack| ends_in_centre(stack));
        in_centres.filter_map(|stack| stack[metric].as_u64()).sum()
    };
    let recorded = Counts {
        entries: total("entries"),
        allocations: total("allocs"),
    };
    ensure!(
        recorded == made,
        "the workload made {made:?}, but ccprof recorded {recorded:?}"
    );
    match profiler {
        Profiler::CcprofWall => ensure!(total("wall") > 0, "`--wall` recorded no time"),
        Profiler::CcprofHeap => ensure!(total("peak") > 0, "`--heap` recorded no peak"),
        Profiler::CcprofLdv => ensure!(
            total("use") > 0 && profile["run"]["heap"] == "all",
            "`--ldv` did not see every read"
        ),
        Profiler::CcprofValues => ensure!(
            profile["run"]["notes"].as_array().is_some_and(|notes| {
                let mut notes = notes.iter().filter_map(Value::as_str);
                !notes.any(|note| note.starts_with("--values"))
            }),
            "`--values` had no effect"
        ),
        Profiler::CcprofLatency => {
            let centres = profile["latencies"].as_array().into_iter().flatten();
            let timed: u64 = centres.filter_map(|centre| centre["count"].as_u64()).sum();
            let calls = made.entries;
            ensure!(timed == calls, "`--latency` timed {timed} of {calls} calls");
        }
        _ => {}
    }
    Ok(())
}

/// The observed executions of all value sites in the JSON `export`.
pub fn site_executions(export: &str) -> Result<u64> {
    let profile: Value = serde_json::from_str(export).context("ccprof's export is not JSON")?;
    let sites = profile["sites"].as_array().into_iter().flatten();
    Ok(sites.filter_map(|site| site["executions"].as_u64()).sum())
}

/// A centre is named by a path; the frames that ccprof adds, such as `MAIN`, are not.
fn ends_in_centre(stack: &Value) -> bool {
    let last = stack["stack"].as_array().and_then(|frames| frames.last());
    last.and_then(Value::as_str)
        .is_some_and(|name| name.contains("::"))
}
