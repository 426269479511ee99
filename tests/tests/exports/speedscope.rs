use std::collections::BTreeMap;

use ccprof_tests::Browser;
use serde_json::{Value, json};

use crate::cases::{CASES, Case, after};

/// The least and the most that a figure such as `1.29 MB` or `1,024` may stand for.
fn range(cell: &str) -> std::ops::RangeInclusive<f64> {
    let figure = cell.split(" (").next().unwrap().replace(',', "");
    let (digits, unit) = figure.split_at(figure.rfind(|c: char| c.is_ascii_digit()).unwrap() + 1);
    let scale = match unit.trim() {
        "" | "B" | "ns" => 1.0,
        "KB" => 1024.0,
        "MB" => 1024.0 * 1024.0,
        "µs" => 1e3,
        "ms" => 1e6,
        "s" => 1e9,
        unit => panic!("unknown unit {unit}"),
    };
    let value: f64 = digits.parse().unwrap();
    (value - 0.00501) * scale..=(value + 0.00501) * scale
}

#[track_caller]
fn assert_table(table: &Value, case: &Case, metric: &str) {
    let rows: Vec<[String; 3]> = serde_json::from_value(table.clone()).unwrap();
    let shown = BTreeMap::from_iter(rows.iter().map(|[total, own, name]| (name, [own, total])));
    let expected = case.by_centre(metric);
    assert!(
        shown.keys().copied().eq(expected.keys()),
        "{} {metric}: {shown:#?}",
        case.name
    );
    for (name, figures) in &expected {
        for (cell, &figure) in shown[name].iter().zip(figures) {
            let is_right = range(cell).contains(&(figure as f64));
            assert!(
                is_right,
                "{} {metric} of {name}: {cell}, not {figure}",
                case.name
            );
        }
    }
}

#[test]
fn speedscope_shows_our_figures_for_every_centre_and_metric() {
    let Some(browser) = Browser::find() else {
        return;
    };
    let every = |case: &'static Case| (case, case.file("speedscope", &[]), case.metrics());
    let one = |case: &'static Case, metric| {
        (
            case,
            case.file("speedscope", &["--metric", metric]),
            vec![metric],
        )
    };
    let opened = [
        every(&CASES.plain),
        every(&CASES.everything),
        one(&CASES.one_thread, "bytes"),
        one(&CASES.merged, "entries"),
    ];
    let files = opened
        .iter()
        .map(|(_, path, metrics)| json!({"path": path, "profiles": metrics.len()}));
    // speedscope reads GHC's JSON too, as a profile of time and one of bytes.
    let ghc = json!({"path": CASES.plain.file("ghc-json", &[]), "profiles": 2});
    let app = browser
        .package("speedscope")
        .join("dist/release/index.html");
    let seen = browser.run(
        "speedscope.mjs",
        &json!({"app": app, "files": Vec::from_iter(files.chain([ghc]))}),
    );

    for (file, (case, _, metrics)) in opened.iter().enumerate() {
        for (profile, metric) in metrics.iter().enumerate() {
            assert_table(&seen[file][profile], case, metric);
        }
    }
    // There it puts the module before each name, and lists the centres that took only time.
    let mut rows: Vec<[String; 3]> = serde_json::from_value(seen[opened.len()][1].clone()).unwrap();
    rows.retain(|[total, ..]| !total.starts_with("0 B"));
    rows.iter_mut()
        .for_each(|[.., name]| *name = after(name, ".").into());
    assert_table(&json!(rows), &CASES.plain, "bytes");
}
