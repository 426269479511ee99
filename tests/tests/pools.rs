//! Work handed to rayon and tokio is charged to whoever handed it over.

use std::collections::BTreeMap;
use std::fs;

use ccprof_tests::{Export, Project};

/// Checks every stack that ends in `job`: its path without module names, its entries and its size.
#[track_caller]
fn assert_jobs(export: &Export, expected: &[(&str, u64, u64)]) {
    let short = |path: &str| {
        Vec::from_iter(
            path.split(';')
                .map(|name| name.rsplit("::").next().unwrap()),
        )
        .join(";")
    };
    let found = export.rows().into_iter().filter_map(|(path, row)| {
        Some((
            short(path.strip_suffix("job")?.trim_end_matches(';')),
            row.counts(),
        ))
    });
    let expected = expected
        .iter()
        .map(|&(path, jobs, bytes)| (path.to_owned(), [jobs, jobs, jobs * bytes]));
    assert_eq!(BTreeMap::from_iter(found), BTreeMap::from_iter(expected));
}

#[test]
fn rayon_charges_neither_its_starter_nor_the_thief() {
    let export = Project::fixture("pools")
        .profile(&["--bin", "rayon"])
        .export;
    let expected = [
        ("iterator", 10_000, 1),
        ("join", 2, 2),
        ("scope", 200, 3),
        ("spawn", 1, 4),
        ("broadcast", 4, 5),
        ("nested;left", 50_000, 6),
        ("nested;right", 50_000, 7),
    ];
    assert_jobs(&export, &expected);
    assert!(export.row("<rayon>").get("allocs") > 0);
}

const TOKIO_JOBS: &[(&str, u64, u64)] = &[
    ("spawn;steps", 1000, 1),
    ("blocking", 1, 2),
    ("set", 101, 3),
    ("set;steps", 1000, 4),
    ("local", 1, 5),
    ("aborts;never_ends;drop", 1, 6),
];

#[test]
fn tokio_tasks_run_and_are_cancelled_under_their_spawner() {
    let export = Project::fixture("pools")
        .profile(&["--bin", "tokio"])
        .export;
    assert_jobs(&export, TOKIO_JOBS);
    assert_eq!(
        export
            .row("tokio::hand::spawn;tokio::hand::steps")
            .get("entries"),
        100
    );
}

#[test]
fn tokio_is_hooked_with_its_unstable_tracing_too() {
    let arguments = ["--bin", "tokio", "--features", "traced", "--profile", "dev"];
    let profiled = Project::fixture("pools").profile_with(&arguments, |command| {
        _ = command.env("RUSTFLAGS", "--cfg tokio_unstable")
    });
    assert_jobs(&profiled.complete().export, TOKIO_JOBS);
}

#[test]
fn an_axum_server_has_each_handlers_allocations_exactly() {
    let export = Project::fixture("pools")
        .profile(&["--bin", "server"])
        .export;
    let under_server = |path: &str| {
        export
            .row(&format!("server::main;server::serve;server::{path}"))
            .counts()
    };
    assert_eq!(under_server("large"), [200, 200, 200 * 5000]);
    assert_jobs(&export, &[("main;serve;large;query", 200, 300)]);
    assert_eq!(under_server("small"), [400, 800, 400 * 200]);
}

#[test]
fn a_pool_that_cannot_be_hooked_is_built_as_it_is_and_the_report_says_so() {
    let project = Project::fixture("foreign-pool").with_own_target_dir();
    let job = project.dir.join("pool/src/job.rs");
    let original = fs::read_to_string(&job).unwrap();
    for (source, reason) in [
        (original.clone(), "its hooks failed their self-test"),
        (
            original.replace("struct JobRef {", "#[derive(Debug)]\nstruct JobRef {"),
            "doesn't implement `Debug`",
        ),
        (String::new(), "its job.rs is not as ccprof knows it"),
    ] {
        fs::write(&job, source).unwrap();
        let profiled = project.profile_with(&[], |_| {});
        assert!(profiled.run.status.success());
        assert_eq!(
            Vec::from_iter(profiled.export.entries().into_keys()),
            ["foreign", "foreign;job", "starter", "user"]
        );
        let notes = profiled.export.notes();
        assert!(
            notes.len() == 1 && notes[0].contains("`rayon_core`") && notes[0].contains(reason),
            "{notes:?}"
        );
    }
}
