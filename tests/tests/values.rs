//! Value sites, marked and found. Expected counts are derived by hand from the fixture.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use ccprof_tests::{Export, Project, Run, ccprof, is_installed};
use serde_json::Value;

#[track_caller]
fn site<'a>(export: &'a Export, name: &str) -> &'a Value {
    let sites = export.list("sites");
    let names = || Vec::from_iter(sites.iter().map(|site| &site["name"]));
    let found = sites.iter().find(|site| site["name"] == name);
    found.unwrap_or_else(|| panic!("no site {name} among {:#?}", names()))
}

fn number(of: &Value, key: &str) -> u64 {
    of[key].as_u64().unwrap()
}

/// Each value with its count, which must be exact: `16 ×2, 3`.
#[track_caller]
fn table(site: &Value) -> String {
    let top = site["top"].as_array().unwrap().iter().map(|listed| {
        assert_eq!(listed["error"], 0, "{site}");
        match (listed["value"].as_str().unwrap(), number(listed, "count")) {
            (value, 1) => value.to_owned(),
            (value, count) => format!("{value} ×{count}"),
        }
    });
    Vec::from_iter(top).join(", ")
}

/// `$` stands for the program's crate.
const MARKED: &[(&str, &str)] = &[
    ("u8", "255"),
    ("i8", "-128"),
    ("zero", "0"),
    (
        "u128",
        "18446744073709551616 ×2, 0, 340282366920938463463374607431768211455",
    ),
    ("i128", "-170141183460469231731687303715884105728"),
    ("f64", "NaN ×3, -0.0 ×2, 0.0, 1e300"),
    ("f32", "0.1"),
    ("bool", "true"),
    ("char", "ß"),
    ("generic", "7 ×2, -1, 18446744073709551615"),
    ("twice", "1 ×2, 2"),
    (
        "short",
        ", \0, a\u{1b}[31m, xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx",
    ),
    ("owned", "GET ×3"),
    ("once", "1"),
    ("temporary", "abc"),
    ("inferred", "9"),
    ("reborrowed", ""),
    ("rows", "100 ×3, -100, 200"),
    ("raw", "100 ×3, -100, 200"),
    (
        "pointer",
        "$::double ×2, $::functions::{closure#0}, $::functions::{closure#1}, $::width::<u64>, $::width::<u8>",
    ),
    ("higher-ranked", "$::functions::{closure#2}"),
    ("item", "$::double"),
    ("generic call", "$::double"),
    ("closure", "$::functions::{closure#4}"),
    ("shared", "$::Dot"),
    ("moved", "$::Dot"),
    (
        "shape",
        "$::Square ×2, $::Dot, $::Scaled<$::Dot>, $::Scaled<$::Square>",
    ),
    ("$::with_arguments(len)", "16"),
    ("$::with_arguments(name)", "id"),
    ("$::with_arguments(it)", "c"),
    ("$::with_arguments(right)", "-3"),
    ("$::fetch(id)", "40"),
    ("$::count_down(left)", "0, 1, 2"),
    ("grow(by)", "2"),
    ("old::apply(step)", "5"),
    ("old value", "5"),
    ("old call", "old::bare::same"),
    ("bare value", "5"),
];

#[test]
fn marked_sites_count_every_kind_of_value() {
    let project = Project::fixture("values");
    let plain = project.cargo(&["run", "--bin", "marked"]).succeed().stdout;
    for profile in ["release", "dev"] {
        let profiled = project.profile(&["--bin", "marked", "--profile", profile]);
        assert_eq!(profiled.run.stdout, plain);
        let export = &profiled.export;
        for (name, expected) in MARKED {
            let found = table(site(export, &name.replace('$', "marked")));
            assert_eq!(
                found,
                expected.replace('$', "marked"),
                "{name} in {profile}"
            );
        }
        let (rows, long) = (site(export, "rows"), table(site(export, "long")));
        assert_eq!([&rows["executions"], &rows["repeats"]], [6, 2]);
        assert_eq!(rows["source"]["function"], "marked::strides");
        assert_eq!(
            rows["source"]["text"],
            "_ = stride!(\"rows\", &rows[row][..]);"
        );
        assert!(
            long.matches("xxxx… (32 bytes, hash ").count() == 2 && long.contains(") ×2, "),
            "{long}"
        );

        let report = ccprof(&["report", "--values"])
            .arg(&profiled.dir)
            .succeed()
            .stdout;
        assert!(
            report.contains("a␛[31m") && report.contains("marked::Square"),
            "{report}"
        );
    }
    if is_installed("cargo-clippy") {
        project.cargo(&["clippy", "--bin", "marked"]).succeed();
    }
}

#[test]
fn targets_keep_their_names_across_runs() {
    let project = Project::fixture("values");
    let runs = [(); 2].map(|()| project.profile(&["--bin", "marked"]));
    let merged = project.scratch().join("merged.ccprof");
    let mut merge = ccprof(&["merge", "-o"]);
    merge.args([&merged, &runs[0].dir, &runs[1].dir]).succeed();
    let merged = Export::of(&merged);
    assert!(table(site(&merged, "shape")).starts_with("marked::Square ×4, marked::Dot ×2, "));
    assert_eq!(table(site(&merged, "generic call")), "marked::double ×2");
}

#[test]
fn threads_and_forks_add_up() {
    let project = Project::fixture("values");
    let threads = project
        .profile(&["--bin", "streams", "--", "threads"])
        .export;
    let shared = site(&threads, "shared");
    assert_eq!(table(shared), "16 ×20000, 1 ×10000, 2 ×10000");
    assert_eq!(shared["verdict"]["action"], "specialise_value");
    assert_eq!(table(site(&threads, "cells")), "8 ×396");

    let fork = project.profile(&["--bin", "streams", "--", "fork"]).export;
    assert_eq!(
        table(site(&fork, "process")),
        "parent ×7, child ×5, before ×3"
    );
}

#[test]
fn bounds_hold_wherever_a_kill_falls() {
    let project = Project::fixture("values");
    let program = project.build(&["--bin", "streams"]);
    for _ in 0..30 {
        let folder = project.scratch();
        let mut child = Command::new(&program);
        let child = child.arg("killed").env("CCPROF_DIR", &folder);
        let mut child = child.stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        assert_eq!(lines.next().unwrap().unwrap(), "ready");
        // Or it would always be killed in the call that woke this process.
        std::thread::sleep(std::time::Duration::from_millis(3));
        child.kill().unwrap();
        child.wait().unwrap();

        let export = Export::of(&folder);
        let site = site(&export, "churning");
        let executions = number(site, "executions");
        assert!(
            executions > 1000 && site["top"][0]["value"] == "0",
            "{site}"
        );
        for listed in site["top"].as_array().unwrap() {
            let value: u64 = listed["value"].as_str().unwrap().parse().unwrap();
            // This undoes the fixture's factor.
            let exact = match value.wrapping_mul(0x9e37_79b9_7f4a_7c15) {
                0 => executions.div_ceil(4),
                index => u64::from(index < executions),
            };
            let count = number(listed, "count");
            assert!(
                (count - number(listed, "error")..=count).contains(&exact),
                "{site}"
            );
        }
    }
}

#[test]
fn what_cannot_be_recorded_is_noted() {
    let project = Project::fixture("values");
    let twice = ["--bin", "streams", "--repeat", "2"];
    let export = project.profile_with(&twice, |_| {}).export;
    // Of each run's 4,100 sites, 4,095 get a table, since the opaque argument has the first.
    assert_eq!(table(site(&export, "copied")), "1 ×8190");
    assert_eq!(site(&export, "(other sites)")["executions"], 10);
    let notes = export.notes().join("\n");
    assert!(notes.contains("its limit of 4096 marked sites"), "{notes}");
    assert!(
        notes.contains("streams::opaque(it) is missing, since a `()`"),
        "{notes}"
    );
}

/// The sites of one kind whose source line has `code`.
fn found<'a>(export: &'a Export, kind: &str, code: &str) -> Vec<&'a Value> {
    let is_meant = |site: &&Value| {
        let text = site["source"]["text"].as_str().unwrap_or_default();
        site["kind"] == kind && text.contains(code)
    };
    export.list("sites").iter().filter(is_meant).collect()
}

#[track_caller]
fn assert_divisions(export: &Export) {
    let divisions = found(export, "value", "");
    let by_line = BTreeMap::from_iter(divisions.iter().map(|site| {
        let text = site["source"]["text"].as_str().unwrap();
        (text, number(site, "executions"))
    }));
    let expected = [("let own = n / divisor;", 50_000), ("total / parts", 1)];
    assert_eq!(by_line, expected.into());
    let own = found(export, "value", "let own")[0];
    assert_eq!(own["verdict"]["action"], "specialise_divisor");
    assert_eq!(
        own["top"][0],
        serde_json::json!({"value": "7", "count": 45_000, "error": 0})
    );
}

#[test]
fn values_finds_the_workspace_s_calls_divisions_and_walks() {
    let project = Project::fixture("values");
    for modes in [&["--auto", "--heap"][..], &["--profile", "linked"]] {
        let profiled = project.profile(&[&["--bin", "found", "--values"], modes].concat());
        let export = &profiled.export;
        assert!(profiled.run.stdout.ends_with(" 8388608\n"));
        assert_divisions(export);

        let [call] = found(export, "icall", "")[..] else {
            panic!("{:#?}", found(export, "icall", ""));
        };
        let targets =
            "<found::Square as found::Shape>::area ×900, <found::Strip as found::Shape>::area ×100";
        assert_eq!(table(call), targets);
        assert_eq!(call["sampled"], false);

        let mut walks = found(export, "stride", "sum += a[");
        walks.sort_by_key(|walk| walk["verdict"].is_null());
        let strides = Vec::from_iter(walks.iter().map(|walk| &walk["top"][0]["value"]));
        assert_eq!(strides, ["4096", "8"]);
        assert!(walks[0]["verdict"]["action"] == "prefetch" && walks[1]["verdict"].is_null());
        assert_eq!(found(export, "stride", "above[0]").len(), 0);
        let marked = export
            .list("sites")
            .iter()
            .find(|site| site["name"] == "marked");
        assert_eq!(marked.unwrap()["top"][0]["count"], 8 * 511);
        let estimate = number(walks[0], "estimated_executions");
        assert!(
            walks[0]["sampled"] == true && estimate.abs_diff(8 << 18) < 1 << 19,
            "{estimate}"
        );

        let report = ccprof(&["report", "--values"])
            .arg(&profiled.dir)
            .succeed()
            .stdout;
        let verdicts = report
            .lines()
            .filter_map(|line| line.strip_prefix("verdict"));
        let first_words = verdicts.filter_map(|verdict| verdict.split_whitespace().next());
        assert_eq!(
            Vec::from_iter(first_words.take(3)),
            ["prefetch", "specialise", "call"]
        );
        assert!(report.contains("sampled, of about"), "{report}");
        // Each divisor but 7 was seen once, so none has a row.
        let mut rows = report.lines().skip_while(|line| !line.ends_with("  7"));
        assert!(rows.nth(1).unwrap().ends_with("(each other)"), "{report}");
    }
}

#[test]
fn values_works_with_test_and_build_but_not_with_ldv() {
    let project = Project::fixture("values");
    let arguments = ["--bin", "found", "--values", "--release"];
    assert_divisions(
        &project
            .profile_of("test", &arguments, |_| {})
            .complete()
            .export,
    );

    let (program, folder) = (project.build(&arguments), project.scratch());
    Command::new(&program).succeed();
    Command::new(&program).env("CCPROF_DIR", &folder).succeed();
    assert_divisions(&Export::of(&folder));

    let mut both = project.ccprof(&["run", "--values", "--ldv"]);
    both.fail_with("each needs a run of its own");
}

#[test]
fn a_pass_without_effect_is_noticed() {
    let project = Project::fixture("workspace");
    let compiler = project.target_dir.join("rustc without coverage");
    let script = "#!/bin/sh\nfor word; do shift; [ \"$word\" = -Cpasses=sancov-module ] || set -- \"$@\" \"$word\"; done\nexec \"${FIXTURE_RUSTC:-rustc}\" \"$@\"\n";
    fs::create_dir_all(&project.target_dir).unwrap();
    fs::write(&compiler, script).unwrap();
    fs::set_permissions(&compiler, fs::Permissions::from_mode(0o755)).unwrap();

    let profiled = project.profile_with(&["--values", "-p", "other"], |command| {
        command.env("RUSTC", &compiler);
    });
    let warning = "--values has no effect with this toolchain: it put 0 probes on";
    assert!(profiled.run.status.success() && profiled.run.stderr.contains(warning));
    assert!(profiled.export.notes()[0].starts_with(warning));
}
