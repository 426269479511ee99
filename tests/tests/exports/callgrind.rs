use std::path::Path;
use std::process::Command;

use ccprof_tests::{Run, is_installed};

use crate::cases::{ByCentre, CASES, after, number};

#[track_caller]
fn annotate(file: &Path, options: &[&str]) -> String {
    let mut command = Command::new("callgrind_annotate");
    command.args(["--auto=no", "--show-percs=no", "--threshold=100"]);
    let finished = command.args(options).arg(file).succeed();
    assert_eq!(finished.stderr, "");
    finished.stdout
}

#[test]
fn callgrind_annotate_shows_our_figures_for_every_centre_and_metric() {
    if !is_installed("callgrind_annotate") {
        return;
    }
    for case in CASES.all() {
        let file = case.file("callgrind", &[]);
        for metric in case.metrics() {
            let (show, sort) = (format!("--show={metric}"), format!("--sort={metric}"));
            let mut centres = ByCentre::new();
            for (column, inclusive) in ["--inclusive=no", "--inclusive=yes"]
                .into_iter()
                .enumerate()
            {
                let text = annotate(&file, &[&show, &sort, inclusive]);
                let totals = text.lines().find(|line| line.contains("PROGRAM TOTALS"));
                assert_eq!(number(totals.unwrap()), case.total(metric), "{text}");
                let rows = after(&text, "file:function\n").lines().skip(1);
                for row in rows.filter(|row| !row.is_empty() && number(row) > 0) {
                    centres.entry(after(row, ":").into()).or_default()[column] = number(row);
                }
            }
            assert_eq!(centres, case.by_centre(metric), "{} {metric}", case.name);
        }
    }
}

#[test]
fn callgrind_annotate_counts_recursive_calls_and_sorts_by_the_chosen_metric() {
    if !is_installed("callgrind_annotate") {
        return;
    }
    let text = annotate(
        &CASES.plain.file("callgrind", &["--metric=allocs"]),
        &["--tree=calling"],
    );
    assert!(text.contains("Event sort order: allocs "), "{text}");
    let callees = |centre: &str| {
        let rest = after(&text, &format!("*  src/bin/varied.rs:{centre}\n"));
        rest.split("\n\n").next().unwrap()
    };
    // `even(7)` and `odd(4)` count down in turns.
    assert!(
        callees("varied::even").contains("varied::odd (6x)"),
        "{text}"
    );
    assert!(
        callees("varied::odd").contains("varied::even (5x)"),
        "{text}"
    );
}
