use std::path::Path;
use std::process::Command;

use ccprof_tests::{Run, is_installed};

use crate::cases::{ByCentre, CASES, after, columns, number};

#[track_caller]
fn pprof(options: &[&str], files: &[&Path]) -> String {
    let mut command = Command::new("go");
    command
        .args(["tool", "pprof"])
        .args(options)
        .args(files)
        .succeed()
        .stdout
}

/// The total, and the table.
fn top(metric: &str, files: &[&Path]) -> (u64, ByCentre) {
    let unit = match metric {
        "cpu" | "wall" => "-unit=ns",
        "bytes" | "peak" | "live" => "-unit=B",
        _ => "-unit=minimum",
    };
    let index = format!("-sample_index={metric}");
    let text = pprof(&["-top", "-nodefraction=0", unit, &index], files);
    let rows = after(&text, "cum%\n").lines().map(|line| {
        let ([flat, _, _, cumulative, _], name) = columns(line);
        (name.to_owned(), [flat, cumulative].map(number))
    });
    (
        number(after(after(&text, "Showing nodes"), " of ")),
        rows.collect(),
    )
}

#[test]
fn pprof_shows_our_figures_for_every_centre_and_metric() {
    if !is_installed("go") {
        return;
    }
    for case in CASES.all() {
        let file = case.file("pprof", &[]);
        for metric in case.metrics() {
            let expected = (case.total(metric), case.by_centre(metric));
            assert_eq!(top(metric, &[&file]), expected, "{} {metric}", case.name);
        }
    }
}

#[test]
fn pprof_merges_exports_whatever_their_default_metrics() {
    if !is_installed("go") {
        return;
    }
    let files =
        ["--metric=bytes", "--metric=drag"].map(|metric| CASES.everything.file("pprof", &[metric]));
    assert_eq!(
        top("allocs", &[&files[0], &files[1]]).1,
        CASES.merged.by_centre("allocs")
    );
}

#[test]
fn pprof_sees_the_labels_the_time_and_only_measured_metrics() {
    if !is_installed("go") {
        return;
    }
    let case = &CASES.plain;
    let file = case.file(
        "pprof",
        &[
            "--metric=allocs",
            "--label=region=eu west",
            "--label=version=1.2",
        ],
    );
    let raw = pprof(&["-raw"], &[&file]);
    let types = "cpu/nanoseconds bytes/bytes allocs/count[dflt] words/count entries/count\n";
    assert!(after(&raw, "Samples:\n").starts_with(types), "{raw}");
    assert!(
        raw.contains("region:[eu west] service_name:[varied] version:[1.2]"),
        "{raw}"
    );
    assert_eq!(
        number(after(&raw, "Period: ")),
        case.total("cpu") / case.total("ticks")
    );

    let started_ns = case.export.json["run"]["origins"][0]["started_ns"]
        .as_u64()
        .unwrap();
    let time = after(&raw, "Time: ")
        .split(' ')
        .take(3)
        .collect::<Vec<_>>()
        .join(" ");
    let seen = Command::new("date").args(["+%s%N", "-d", &time]).succeed();
    assert_eq!(number(&seen.stdout), started_ns);
    // pprof prints it only if it is not zero.
    assert!(raw.contains("Duration: "), "{raw}");
}

#[test]
fn pprof_finds_cpu_time_in_the_body_of_a_centre() {
    if !is_installed("go") {
        return;
    }
    let text = pprof(&["-top", "-lines"], &[&CASES.plain.file("pprof", &[])]);
    let frames = CASES.plain.export.list("frames");
    let spin = frames
        .iter()
        .find(|frame| frame["name"] == "varied::spin")
        .unwrap();
    let [first, last] =
        ["first_line", "last_line"].map(|key| spin["source"][key].as_u64().unwrap());
    let hottest = number(after(&text, "varied::spin src/bin/varied.rs:"));
    assert!(first < hottest && hottest <= last, "{text}");
}
