use std::collections::BTreeMap;
use std::fs::{self, File};
use std::process::Command;

use ccprof_tests::{Run, is_installed};
use serde_json::Value;

use crate::cases::{CASES, Case, after, number, shown};

#[track_caller]
fn hp2ps(case: &Case, options: &[&str]) -> String {
    let input = File::open(case.file("hp", options)).unwrap();
    // No band is too thin to count.
    Command::new("hp2ps")
        .args(["-t0", "-c"])
        .stdin(input)
        .succeed()
        .stdout
}

/// The time and the live bytes of each census.
fn censuses(case: &Case) -> Vec<[u64; 2]> {
    let rows = case.export.list("censuses").iter();
    rows.map(|row| ["time", "live"].map(|key| row[key].as_u64().unwrap()))
        .collect()
}

/// hp2ps's total is the area under the curve.
#[track_caller]
fn assert_area(postscript: &str, points: &[[u64; 2]]) {
    let mut byte_seconds = 0.0;
    for (from, to) in [[0, 0]].iter().chain(points).zip(points) {
        byte_seconds += (to[0] - from[0]) as f64 / 1e9 * (from[1] + to[1]) as f64 / 2.0;
    }
    let title = postscript
        .lines()
        .find(|line| line.contains(" bytes x seconds)"))
        .unwrap();
    let printed = number(after(title, "(")) as f64;
    // Times are written to the microsecond, in which the heap's megabyte or two make a byte-second each.
    assert!(
        (printed - byte_seconds).abs() <= 3.0,
        "{printed}, not {byte_seconds}"
    );
}

#[test]
fn hp2ps_draws_our_heap_by_stack() {
    if !is_installed("hp2ps") {
        return;
    }
    for case in [&CASES.everything, &CASES.merged] {
        let postscript = hp2ps(case, &[]);
        let peak = ["time", "bytes"].map(|key| case.export.json["peak"][key].as_u64().unwrap());
        let mut points = censuses(case);
        points.insert(points.partition_point(|point| point[0] <= peak[0]), peak);
        assert_area(&postscript, &points);
        for name in [
            "<A_as_Tr>::go",
            "MARK",
            "[1]_x",
            "1]_show_[",
            "two␊lines",
            "größe::解析",
        ] {
            assert!(postscript.contains(&format!("){name}) show\n")), "{name}");
        }
    }
}

#[test]
fn hp2ps_draws_our_heap_by_state() {
    if !is_installed("hp2ps") {
        return;
    }
    let case = &CASES.everything;
    assert_area(&hp2ps(case, &["--chart=ldv"]), &censuses(case));

    let text = fs::read_to_string(case.file("hp", &["--metric=drag"])).unwrap();
    assert_eq!(text.matches("\nMARK ").count(), 3);
    for state in ["lag", "use", "drag", "void"] {
        let start = format!("\n{}\t", state.to_uppercase());
        let bands = Vec::from_iter(text.split(&start).skip(1).map(number));
        let expected = case
            .export
            .list("censuses")
            .iter()
            .map(|row| row[state].as_u64().unwrap());
        assert_eq!(bands, Vec::from_iter(expected), "{state}");
    }
}

/// Entries, ticks and bytes by stack.
type Tree = BTreeMap<Vec<String>, [u64; 3]>;

fn expected(case: &Case, spell: impl Fn(&str) -> String) -> Tree {
    let stacks = case.stacks().map(|(names, row)| {
        let figures = ["entries", "ticks", "bytes"].map(|key| row[key].as_u64().unwrap());
        (names.into_iter().map(&spell).collect(), figures)
    });
    stacks.filter(|(_, figures)| *figures != [0; 3]).collect()
}

#[test]
fn ghcs_report_has_our_tree() {
    for case in CASES.all() {
        let text = case.command("ghc-prof").succeed().stdout;
        assert_eq!(number(after(&text, "total alloc =")), case.total("bytes"));
        assert_eq!(number(after(&text, "secs   (")), case.total("ticks"));
        let (mut tree, mut path) = (Tree::new(), Vec::new());
        for row in after(&text, "inherited\n").lines().skip(2) {
            let fields = Vec::from_iter(row.split_whitespace());
            path.truncate(row.len() - row.trim_start().len());
            path.push(fields[0].to_owned());
            tree.insert(path.clone(), [4, 9, 10].map(|field| number(fields[field])));
        }
        tree.retain(|_, figures| *figures != [0; 3]);
        assert_eq!(
            tree,
            expected(case, |name| shown(name).replace(' ', "_")),
            "{}",
            case.name
        );
    }
}

#[test]
fn ghcs_json_has_our_tree() {
    for case in CASES.all() {
        let json: Value = serde_json::from_str(&case.command("ghc-json").succeed().stdout).unwrap();
        assert_eq!(json["total_alloc"], case.total("bytes"));
        assert_eq!(json["total_ticks"], case.total("ticks"));
        let centres = json["cost_centres"].as_array().unwrap();
        let (mut tree, mut pending) = (Tree::new(), vec![(Vec::new(), &json["profile"])]);
        while let Some((mut path, node)) = pending.pop() {
            let centre = centres
                .iter()
                .find(|centre| centre["id"] == node["id"])
                .unwrap();
            path.push(centre["label"].as_str().unwrap().to_owned());
            let children = node["children"].as_array().unwrap().iter();
            pending.extend(children.map(|child| (path.clone(), child)));
            tree.insert(
                path,
                ["entries", "ticks", "alloc"].map(|key| node[key].as_u64().unwrap()),
            );
        }
        tree.retain(|_, figures| *figures != [0; 3]);
        assert_eq!(tree, expected(case, shown), "{}", case.name);
    }
}
