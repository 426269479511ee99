//! Reading and merging stored profiles, beside pprof on the same data.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::Part;
use crate::bench::Bench;
use crate::process;
use crate::table::{Table, number, or_missing};
use crate::target::Target;

pub const PART: Part = Part {
    name: "store",
    title: "Stored profiles",
    run,
};

const ROUNDS: usize = 5;
/// A look-up is so short that starting a process is most of it, and noisy.
const LOOK_UP_ROUNDS: usize = 50;
/// pprof takes long, and varies little.
const PPROF_ROUNDS: usize = 1;

const STACKS: u64 = 1_000_000;
const MERGED_PROFILES: usize = 100;
const MERGED_STACKS: u64 = 50_000;

fn run(bench: &mut Bench) -> Result<Table> {
    let mut table = Table::new(
        "Milliseconds of wall time for the whole command, at a tenth of the size and at the full size.",
        [
            "command",
            "a tenth",
            "full size",
            "growth",
            "against",
            "its time",
            "target",
            "ratio",
        ],
    );
    let mut push = |line: &str, [small, full]: [f64; 2], other: &str, time: Option<f64>, parts| {
        let target = Target::OneIn(parts);
        table.push(vec![
            line.to_owned(),
            number(small),
            number(full),
            format!("{:.1}×", full / small),
            other.to_owned(),
            or_missing(time.map(number)),
            target.to_string(),
            or_missing(time.map(|time| target.verdict(full, time))),
        ]);
    };

    let profiles = [
        bench.profile_of_stacks(STACKS / 10, 0)?,
        bench.profile_of_stacks(STACKS, 0)?,
    ];
    let store = Store {
        bench,
        has_pprof: process::run(Command::new("go").arg("version")).is_ok(),
    };
    let report = both(&profiles, |profile| store.top(profile))?;
    let peer = store.pprof_top(&profiles[1])?;
    push("top 20 of 1,000,000 stacks", report, "pprof -top", peer, 5);
    let load = Some(store.load(&profiles[1])?);
    let stack = both(&profiles, |profile| {
        store.query(profile, &store.deep_stack(profile)?)
    })?;
    push("look up a stack", stack, "a full load", load, 100);
    let function = both(&profiles, |profile| store.query(profile, FUNCTION))?;
    push("look up a function", function, "a full load", load, 100);

    let has_pprof = store.has_pprof;
    let seeds = 1..=MERGED_PROFILES as u64;
    let inputs = seeds
        .map(|seed| bench.profile_of_stacks(MERGED_STACKS, seed))
        .collect::<Result<Vec<_>>>()?;
    let store = Store { bench, has_pprof };
    let merge = [
        store.merge(&inputs[..MERGED_PROFILES / 10])?,
        store.merge(&inputs)?,
    ];
    push(
        "merge 100 of 50,000 stacks",
        merge,
        "pprof -proto",
        store.pprof_merge(&inputs)?,
        5,
    );
    Ok(table)
}

/// One of the workload's eleventh level, which ends over a thousand stacks at either size.
const FUNCTION: &str = "many_stacks::step500";

fn both(profiles: &[PathBuf; 2], time: impl Fn(&Path) -> Result<f64>) -> Result<[f64; 2]> {
    Ok([time(&profiles[0])?, time(&profiles[1])?])
}

struct Store<'b> {
    bench: &'b Bench,
    has_pprof: bool,
}

impl Store<'_> {
    fn ccprof(&self, subcommand: &str, profile: &Path, options: &[&str]) -> Command {
        let mut command = self.bench.cargo_ccprof();
        command.arg(subcommand).arg(profile).args(options);
        command
    }

    /// It prints the top 50, and so does a little more than pprof is asked to.
    fn top(&self, profile: &Path) -> Result<f64> {
        self.bench
            .least_ms(&mut self.ccprof("report", profile, &["--flat"]), ROUNDS)
    }

    /// The tool learns that there is no such thread as soon as it has loaded the profile, and stops.
    fn load(&self, profile: &Path) -> Result<f64> {
        let mut command = self.ccprof("report", profile, &["--thread", "absent"]);
        (0..self.bench.rounds(ROUNDS)).try_fold(f64::MAX, |least, _| {
            let (start, output) = (Instant::now(), command.output()?);
            let time = start.elapsed().as_secs_f64() * 1e3;
            let said = String::from_utf8_lossy(&output.stderr);
            ensure!(
                said.contains("no thread is named"),
                "{command:?} said: {said}"
            );
            Ok(least.min(time))
        })
    }

    fn query(&self, profile: &Path, what: &str) -> Result<f64> {
        self.bench
            .least_ms(&mut self.ccprof("query", profile, &[what]), LOOK_UP_ROUNDS)
    }

    fn answer(&self, profile: &Path, what: &str) -> Result<Value> {
        let answer = process::run(&mut self.ccprof("query", profile, &[what, "--json"]))?;
        Ok(serde_json::from_str(&answer.stdout)?)
    }

    fn deep_stack(&self, profile: &Path) -> Result<String> {
        let answer = self.answer(profile, FUNCTION)?;
        let names = answer["stacks"][0]["stack"]
            .as_array()
            .context("the function has no stack")?;
        Ok(Vec::from_iter(names.iter().filter_map(Value::as_str)).join(";"))
    }

    fn merge(&self, inputs: &[PathBuf]) -> Result<f64> {
        let merged = self.bench.file("merged.ccprof");
        let mut command = self.bench.cargo_ccprof();
        let time = self.bench.least_ms(
            command.arg("merge").args(inputs).arg("-o").arg(&merged),
            ROUNDS,
        )?;
        let entries = &self.answer(&merged, "many_stacks::step0")?["individual"]["entries"];
        ensure!(
            *entries == inputs.len(),
            "the merged profile has {entries} runs"
        );
        Ok(time)
    }

    fn pprof_top(&self, profile: &Path) -> Result<Option<f64>> {
        self.pprof(
            &["-top", "-nodecount=20"].map(OsStr::new),
            &[profile.to_owned()],
        )
    }

    fn pprof_merge(&self, inputs: &[PathBuf]) -> Result<Option<f64>> {
        let merged = self.bench.file("merged.pb.gz");
        self.pprof(
            &["-proto".as_ref(), "-output".as_ref(), merged.as_os_str()],
            inputs,
        )
    }

    /// Times pprof over the profiles' exports.
    fn pprof(&self, options: &[&OsStr], profiles: &[PathBuf]) -> Result<Option<f64>> {
        if !self.has_pprof {
            return Ok(None);
        }
        let mut pprof = Command::new("go");
        pprof
            .args(["tool", "pprof", "-symbolize=none"])
            .args(options);
        for profile in profiles {
            let exported = profile.with_extension("pb.gz");
            let mut export = self.ccprof(
                "export",
                profile,
                &["--format", "pprof", "--metric", "bytes", "-o"],
            );
            process::run(export.arg(&exported))?;
            pprof.arg(exported);
        }
        self.bench.least_ms(&mut pprof, PPROF_ROUNDS).map(Some)
    }
}
