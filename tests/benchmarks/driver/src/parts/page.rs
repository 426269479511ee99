//! Opening `report.html` and zooming in it, beside speedscope on the same profile.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::Part;
use crate::bench::Bench;
use crate::builder::WORKSPACE;
use crate::process;
use crate::table::{Table, number};
use crate::target::{Target, at_most};

pub const PART: Part = Part {
    name: "page",
    title: "The page",
    run,
};

const ROUNDS: usize = 3;

const OPENING: Target = Target::OneIn(2);
/// At 60 Hz a frame comes 16.7 ms after the last, or 33.3 ms if one is dropped.
const USUAL_FRAME_MS: f64 = 25.0;
/// What browsers call a long task.
const LONGEST_FRAME_MS: f64 = 50.0;

fn run(bench: &mut Bench) -> Result<Table> {
    let mut table = Table::new(
        "Milliseconds, in headless Chromium without a GPU.",
        ["what", "stacks", "ccprof", "speedscope", "target"],
    );
    let mut push = |what: &str, stacks: &str, ours: f64, theirs: Option<f64>, verdict: String| {
        let theirs = theirs.map(number).unwrap_or_default();
        let row = [what, stacks, &number(ours), &theirs, &verdict];
        table.push(row.map(str::to_owned).into());
    };

    let folder = profile(bench, 100_000)?;
    let page = time_page(bench, &folder, bench.rounds(ROUNDS))?;
    let theirs = time_speedscope(bench, &folder)?;
    for (what, key) in [
        ("open the flamegraph", "flame"),
        ("open the overview", "overview"),
    ] {
        let ours = figure(&page, key)?;
        let verdict = format!("{OPENING}: {}", OPENING.verdict(ours, theirs));
        push(what, "100,000", ours, Some(theirs), verdict);
    }
    let zooming = [
        (
            "between frames of a zoom, 95th percentile",
            "usualFrame",
            USUAL_FRAME_MS,
        ),
        (
            "between frames of a zoom, longest",
            "longestFrame",
            LONGEST_FRAME_MS,
        ),
    ];
    for (what, key, limit) in zooming {
        let ours = figure(&page, key)?;
        push(what, "100,000", ours, None, at_most(ours, limit));
    }
    push(
        "invert the flamegraph",
        "100,000",
        figure(&page, "invert")?,
        None,
        String::new(),
    );

    let folder = profile(bench, 1_000_000)?;
    let page = time_page(bench, &folder, 1)?;
    for (what, key) in [
        ("open the flamegraph", "flame"),
        (zooming[0].0, zooming[0].1),
    ] {
        push(what, "1,000,000", figure(&page, key)?, None, String::new());
    }
    Ok(table)
}

/// Gives the run's folder.
fn profile(bench: &Bench, stacks: u64) -> Result<PathBuf> {
    let folder = bench.file(&format!("page-{stacks}"));
    let mut command = bench.cargo_ccprof();
    command.current_dir(WORKSPACE);
    command.args(["run", "--package", "workloads", "--bin", "many_stacks"]);
    command.arg("-o").arg(&folder);
    command.arg("--").arg(stacks.to_string());
    process::run(&mut command)?;
    // Each stack is entered once.
    let report = fs::read_to_string(folder.join("report.txt"))?.replace(',', "");
    let entries = format!(" {stacks} in {} stacks", stacks + 1);
    ensure!(report.contains(&entries), "the run recorded too little");
    Ok(folder)
}

fn time_page(bench: &Bench, folder: &Path, rounds: usize) -> Result<Value> {
    let input = json!({"page": folder.join("report.html"), "rounds": rounds});
    drive(bench, "page_speed.mjs", &input)
}

/// It gets one metric, where the page holds all.
fn time_speedscope(bench: &Bench, folder: &Path) -> Result<f64> {
    let file = bench.file("page.speedscope.json");
    let mut export = bench.cargo_ccprof();
    export.arg("export").arg(folder).arg("-o").arg(&file);
    process::run(export.args(["--format", "speedscope", "--metric", "bytes"]))?;
    let app = checkout().join(".ci/js/node_modules/speedscope/dist/release/index.html");
    let input = json!({"app": app, "file": file, "rounds": bench.rounds(ROUNDS)});
    figure(&drive(bench, "speedscope_speed.mjs", &input)?, "open")
}

fn checkout() -> PathBuf {
    Path::new(WORKSPACE).join("../..")
}

/// Runs a script of `tests/browser`.
fn drive(bench: &Bench, script: &str, input: &Value) -> Result<Value> {
    let (tooling, stdin) = (checkout().join(".ci/js"), bench.file("page-input.json"));
    if !tooling.join("node_modules/playwright-core").exists() {
        process::run(Command::new("npm").arg("ci").current_dir(&tooling))?;
    }
    fs::write(&stdin, input.to_string())?;
    let mut node = Command::new("node");
    node.arg(tooling.join("drive.js"));
    node.arg(checkout().join("tests/browser").join(script));
    let finished = process::run(node.stdin(File::open(stdin)?))?;
    Ok(serde_json::from_str(&finished.stdout)?)
}

fn figure(figures: &Value, key: &str) -> Result<f64> {
    (figures[key].as_f64()).with_context(|| format!("the browser gave no {key}: {figures}"))
}
