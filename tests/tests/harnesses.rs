//! `cargo ccprof test` and `bench`: each test or benchmark is under its own name, in one profile.

use std::collections::BTreeMap;

use ccprof_tests::{Export, Project, Run, is_installed};

/// The entries and bytes of `block`, by its caller.
fn blocks(export: &Export) -> BTreeMap<String, [u64; 2]> {
    let rows = export.rows().into_iter();
    rows.filter_map(|(path, row)| {
        Some((
            path.strip_suffix(";harnesses::block")?.to_owned(),
            [row.get("entries"), row.get("bytes")],
        ))
    })
    .collect()
}

fn expected(blocks: &[(&str, u64, u64)]) -> BTreeMap<String, [u64; 2]> {
    let row = |&(path, count, size): &(&str, u64, u64)| (path.to_owned(), [count, count * size]);
    blocks.iter().map(row).collect()
}

const OF_ALL_TESTS: &[(&str, u64, u64)] = &[
    ("harnesses::tests::made_by_a_macro", 1, 10),
    ("harnesses::tests::tiny", 1, 20),
    ("harnesses::tests::asynchronous", 1, 30),
    ("harnesses::main", 1, 40),
];

fn results(output: &str) -> Vec<&str> {
    let mut results = Vec::from_iter(output.lines().filter(|line| line.contains(" ... ")));
    results.sort();
    results
}

#[test]
fn all_test_binaries_and_their_children_make_one_profile() {
    let project = Project::fixture("harnesses");
    let profiled = project.profile_of("test", &[], |_| {}).complete();
    assert_eq!(blocks(&profiled.export), expected(OF_ALL_TESTS));
    assert_eq!(
        profiled.export.row("outer::starts_a_child").get("entries"),
        1
    );
    assert_eq!(profiled.export.json["run"]["processes"], 4);
    let plain = project.cargo(&["test"]).succeed().stdout;
    assert!(plain.contains("block (line 1) ... ok"));
    assert_eq!(results(&profiled.run.stdout), results(&plain));
}

#[test]
fn filters_and_the_exit_status_are_cargos_and_tests_keep_their_names_without_auto() {
    let project = Project::fixture("harnesses");
    let arguments = [
        "--no-auto",
        "--lib",
        "tests::",
        "--",
        "--skip",
        "tiny",
        "--test-threads=1",
    ];
    let failed = project.profile_of("test", &arguments, |command| _ = command.env("FAIL", "1"));
    assert_eq!(failed.run.status.code(), Some(101));
    let outline = "
        1 $::made_by_a_macro
        1 $::asynchronous
        1 $::has_debug_checks
        1 $::passes_unless_told";
    failed.export.assert_entries("harnesses::tests", outline);
}

#[test]
fn a_build_that_fails_leaves_the_latest_profile() {
    let project = Project::fixture("harnesses").with_own_target_dir();
    project.profile(&[]);
    let failed = project
        .ccprof(&["test", "--test", "absent"])
        .fail_with("no test target named `absent`");
    assert_eq!(failed.status.code(), Some(101));
    assert!(
        project
            .ccprof(&["report"])
            .succeed()
            .stdout
            .contains("harnesses::main")
    );

    let budgets = project.scratch().join("budgets.toml");
    let gate = || {
        let mut check = project.ccprof(&["check", "--write", "--budgets"]);
        check.arg(&budgets).finish().status.code()
    };
    assert_eq!(gate(), Some(4));
    project.profile(&[]);
    assert_eq!(gate(), Some(0));
    project.ccprof(&["run", "--bin=absent"]).fail_with("absent");
    assert_eq!(gate(), Some(4));
}

#[test]
fn nextest_runs_a_process_for_each_test() {
    if !is_installed("cargo-nextest") {
        return;
    }
    let project = Project::fixture("harnesses");
    let all = project
        .profile_of("test", &["--nextest"], |_| {})
        .complete();
    assert_eq!(blocks(&all.export), expected(OF_ALL_TESTS));
    assert_eq!(all.export.json["run"]["processes"], 9);

    let arguments = [
        "--nextest",
        "--no-fail-fast",
        "--",
        "-E",
        "test(tiny) | test(told)",
    ];
    let some = project.profile_of("test", &arguments, |command| _ = command.env("FAIL", "1"));
    assert_eq!(some.run.status.code(), Some(100));
    assert_eq!(blocks(&some.export), expected(&OF_ALL_TESTS[1..2]));
    assert!(!project.dir.join("target").exists() && !project.target_dir.join("nextest").exists());
}

#[test]
fn criterion_benchmarks_go_by_their_ids_and_apart_from_its_statistics() {
    let project = Project::fixture("harnesses");
    let bench = |arguments: &str| {
        let words =
            format!("--profile=dev --features=criterion --bench=with_criterion -- {arguments}");
        project
            .profile_of("bench", &Vec::from_iter(words.split(' ')), |_| {})
            .complete()
            .export
    };
    assert_eq!(
        blocks(&bench("--test")),
        expected(&[("small block", 1, 50), ("sized/60", 1, 60)])
    );

    let measured = bench(
        "small --warm-up-time=0.05 --measurement-time=0.05 --sample-size=10 --nresamples=1001",
    );
    let count = measured.row("small block;harnesses::block").get("entries");
    assert_eq!(blocks(&measured), expected(&[("small block", count, 50)]));
    assert!(measured.row("<criterion>").get("allocs") > 0);
    assert!(
        project.target_dir.join("ccprof/criterion").exists()
            && !project.target_dir.join("criterion").exists()
    );
}

#[test]
fn divan_benchmarks_go_by_their_functions() {
    let arguments = ["--profile=dev", "--features=divan", "--bench=with_divan"];
    let profiled = Project::fixture("harnesses")
        .profile_of("bench", &arguments, |_| {})
        .complete();
    let by_benchmark = [
        ("with_divan::main;with_divan::direct", 15, 70),
        ("with_divan::main;with_divan::with_bencher", 4, 80),
    ];
    assert_eq!(blocks(&profiled.export), expected(&by_benchmark));
}

#[test]
fn a_hooked_pool_may_have_centres_of_its_own() {
    let arguments = [
        "--profile=dev",
        "--auto-deps=tokio",
        "--lib",
        "asynchronous",
    ];
    let profiled = Project::fixture("harnesses")
        .profile_of("test", &arguments, |_| {})
        .complete();
    let (path, figures) = blocks(&profiled.export).pop_first().unwrap();
    assert!(
        path.contains("harnesses::tests::asynchronous;tokio::"),
        "{path}"
    );
    assert_eq!(figures, [1, 30]);
}
