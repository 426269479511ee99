//! Runs each package's own tests plainly and under `--auto=all`, and compares the results.

use std::process::Stdio;

use anyhow::{Result, ensure};
use serde_json::Value;

use super::builds::Variant;
use super::checkout::Checkout;
use super::{Corpus, Stage};
use crate::process;

pub const STAGE: Stage = Stage {
    name: "tests",
    caption: "Its own tests and doctests under `--auto=all`, each of which ends as it does plainly.",
    header: &[
        "passed",
        "failed",
        "processes recorded",
        "centres entered",
        "files with code left out",
    ],
    run,
};

fn run(corpus: &Corpus, checkout: &Checkout) -> Result<Vec<String>> {
    let results = |variant: Variant| {
        let mut command = variant.command(corpus, checkout, "test");
        let output = command
            .args(["--profile=test", "--no-fail-fast"])
            .stdin(Stdio::null())
            .output()?;
        let text = String::from_utf8_lossy(&output.stdout);
        let is_result = |line: &&str| line.starts_with("test ") && line.contains(" ... ");
        let mut results = Vec::from_iter(text.lines().filter(is_result).map(without_out_dir));
        ensure!(
            !results.is_empty(),
            "no test ran:\n{}",
            String::from_utf8_lossy(&output.stderr)
        );
        results.sort();
        Ok((output.status, results))
    };
    let ((plain_status, plain), (status, profiled)) =
        (results(Variant::Plain)?, results(Variant::All)?);
    let differences = Vec::from_iter(plain.iter().filter(|line| !profiled.contains(line)));
    ensure!(
        plain == profiled && status == plain_status,
        "{status}, and these ended otherwise: {differences:#?}"
    );

    let mut export = corpus.builder.cargo_ccprof();
    export
        .args(["export", "--format=json"])
        .arg(checkout.outputs.join("ccprof/latest"));
    let export: Value = serde_json::from_str(&process::run(&mut export)?.stdout)?;
    // A pool that is too old to hook has no bearing on `--auto`.
    let notes = export["run"]["notes"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str);
    let losses = Vec::from_iter(
        notes.filter(|note| note.starts_with("The crate") && !note.contains("Every thread's work")),
    );
    ensure!(losses.is_empty(), "{losses:?}");
    let count = |ending: &str| {
        profiled
            .iter()
            .filter(|line| line.ends_with(ending))
            .count()
            .to_string()
    };
    let length = |list: &Value| list.as_array().map_or(0, Vec::len).to_string();
    Ok(vec![
        count(" ok"),
        count(" FAILED"),
        export["run"]["processes"].to_string(),
        length(&export["frames"]),
        length(&export["run"]["uninstrumented"]),
    ])
}

/// A doctest of generated code has the build's folder in its name.
fn without_out_dir(line: &str) -> String {
    line.rsplit("/out/").next().unwrap_or(line).to_owned()
}
