//! Allocations are counted to the byte, whichever allocator serves them.

use std::path::{Path, PathBuf};

use ccprof_tests::{Dhat, Export, Project, Run, ccprof, is_installed};

/// Allocations, bytes and words, worked out from `fixtures/allocations/src/lib.rs`.
const EXPECTED: [(&str, [u64; 3]); 6] = [
    ("boxes", [1000, 24_000, 3000]),
    ("odd_sizes", [5, 1 + 7 + 8 + 9 + 17, 1 + 1 + 1 + 2 + 3]),
    ("zeroed", [1, 5000, 625]),
    ("grown", [3, 10 + 100 + 20, 2 + 13 + 3]),
    ("aligned", [1, 4096, 512]),
    ("nothing", [0, 0, 0]),
];

/// Optimising the two foreign allocators would take half of their test's time.
const QUICK_C: [(&str, &str); 1] = [("CFLAGS", "-O0 -g0")];

fn totals(export: &Export) -> [u64; 2] {
    [export.total("allocs"), export.total("bytes")]
}

/// The numbers in the line that holds `marker`, after it.
fn numbers_after(marker: &str, text: &str) -> Vec<u64> {
    let (_, rest) = text
        .split_once(marker)
        .unwrap_or_else(|| panic!("no {marker} in {text}"));
    rest.lines()
        .next()
        .unwrap()
        .split_whitespace()
        .filter_map(|word| word.replace(',', "").parse().ok())
        .collect()
}

#[test]
fn every_allocator_keeps_serving_and_is_counted_in_every_profile() {
    let project = Project::fixture("allocations");
    let jemalloc = build_jemalloc(&project);
    let run = |profile, program, mode: &[&str]| {
        let choice = [
            "--profile",
            profile,
            "--features",
            "foreign",
            "--bin",
            program,
        ];
        let profiled = project
            .profile_with(&[&choice, mode].concat(), |command| {
                _ = command.env("JEMALLOC_OVERRIDE", &jemalloc).envs(QUICK_C)
            })
            .complete();
        for (centre, expected) in EXPECTED {
            let row = profiled.export.row(&format!("allocations::{centre}"));
            assert_eq!(
                ["allocs", "bytes", "words"].map(|metric| row.get(metric)),
                expected,
                "{centre} of {program} in {profile}"
            );
        }
        profiled
    };
    for profile in ["dev", "release", "fat"] {
        for program in ["default", "system", "mimalloc", "jemalloc"] {
            run(profile, program, &[]);
        }
        for program in ["by-macro", "in-dependency"] {
            let profiled = run(profile, program, &[]);
            assert_eq!(
                numbers_after("tally", &profiled.run.stderr),
                totals(&profiled.export),
                "{program} in {profile}"
            );
        }
    }
    for program in ["mimalloc", "jemalloc"] {
        let export = run("dev", program, &["--heap"]).export;
        let zeroed = export.row("allocations::zeroed");
        assert_eq!(["peak", "live"].map(|it| zeroed.get(it)), [5000, 0]);
    }
}

/// It is slow, so the three profiles share one build.
fn build_jemalloc(project: &Project) -> PathBuf {
    let built = project
        .cargo(&[
            "build",
            "--lib",
            "--features",
            "foreign",
            "--message-format=json",
        ])
        .envs(QUICK_C)
        .succeed();
    let messages = built
        .stdout
        .lines()
        .map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    let mut libraries = messages.filter_map(|message| {
        Some(Path::new(message["out_dir"].as_str()?).join("lib/libjemalloc_pic.a"))
    });
    libraries.find(|library| library.exists()).unwrap()
}

#[test]
fn totals_agree_with_valgrind_on_the_plain_binary() {
    if !is_installed("valgrind") {
        return;
    }
    let project = Project::fixture("allocations");
    for (profile, folder) in [("dev", "debug"), ("release", "release"), ("fat", "fat")] {
        for program in ["default", "system"] {
            project
                .cargo(&["build", "--profile", profile, "--bin", program])
                .succeed();
            let dhat = Dhat::run(&project.target_dir.join(folder).join(program));
            let export = project
                .profile(&["--profile", profile, "--bin", program])
                .export;
            assert_eq!(
                totals(&export),
                ["tbk", "tb"].map(|figure| dhat.total(figure)),
                "{program} in {profile}"
            );
            if profile != "dev" {
                assert_eq!(export.row("allocations::dead").counts(), [100, 0, 0]);
            }
        }
    }
}

#[test]
fn a_failed_allocation_is_not_counted() {
    let profiled = Project::fixture("allocations").profile_with(&["--bin", "default"], |command| {
        _ = command.env("REFUSE", "1")
    });
    assert_eq!(
        profiled
            .complete()
            .export
            .row("allocations::refused")
            .counts(),
        [1, 0, 0]
    );
}

#[test]
fn an_allocator_out_of_reach_gives_no_zeros() {
    let project = Project::fixture("allocations");
    let profiled = project.profile_with(&["--bin", "out-of-reach"], |_| {});
    assert_eq!(profiled.export.row("allocations::boxes").get("entries"), 1);
    assert!(
        profiled
            .export
            .list("stacks")
            .iter()
            .all(|row| row["bytes"].is_null() && row["allocs"].is_null())
    );
    assert!(
        profiled.run.stderr.contains("global allocator"),
        "{}",
        profiled.run.stderr
    );
    assert!(!profiled.dir.join("bytes.svg").exists());
    ccprof(&["export", "--format", "folded", "--metric", "bytes"])
        .arg(&profiled.dir)
        .fail_with("global allocator");
}
