//! `--heap`: live bytes by stack, at the peak, at exit and over time.

use std::fs;
use std::os::unix::process::ExitStatusExt;

use ccprof_tests::{Dhat, Export, Project, Run, ccprof, is_installed};
use serde_json::{Value, json};

/// Bytes at the peak and at exit, worked out from `fixtures/heap/src/bin/holders.rs`.
const HOLDERS: [(&str, [u64; 2]); 9] = [
    ("kept", [1_000, 0]),
    ("leaked", [300, 300]),
    ("aligned", [4_096, 0]),
    ("zeroed", [0, 0]),
    ("spike", [3_000_000, 0]),
    ("temporary", [0, 0]),
    ("first", [0, 0]),
    ("grown", [0, 80]),
    ("old", [0, 0]),
];

#[track_caller]
fn held(export: &Export, path: &str) -> [u64; 2] {
    ["peak", "live"].map(|metric| export.row(path).get(metric))
}

#[track_caller]
fn blocks<'e>(export: &'e Export, path: &str) -> &'e Value {
    export
        .list("blocks")
        .iter()
        .find(|row| Export::path(&row["stack"]) == path)
        .unwrap()
}

#[test]
fn the_peak_and_the_exit_are_exact_even_after_a_kill() {
    let project = Project::fixture("heap");
    for mode in ["--heap", "--ldv"] {
        let ended = project.profile(&[mode, "--bin", "holders"]);
        let killed = project.profile_with(&[mode, "--bin", "holders"], |command| {
            _ = command.env("KILL", "1")
        });
        assert_eq!(killed.run.status.signal(), Some(libc::SIGKILL));
        for run in [ended, killed] {
            assert_eq!(
                HOLDERS.map(|(path, _)| (path, held(&run.export, path))),
                HOLDERS,
                "{mode}"
            );
            assert_eq!(run.export.json["peak"]["error"], 0);
            assert_eq!(run.export.list("marks").len(), 2);
            assert!(
                ["heap.svg", "peak.svg", "live.svg"]
                    .iter()
                    .all(|file| run.dir.join(file).exists())
            );
        }
    }
}

#[test]
fn the_peak_and_the_exit_equal_valgrinds() {
    if !is_installed("valgrind") {
        return;
    }
    let project = Project::fixture("heap");
    project
        .cargo(&["build", "--release", "--bin", "holders"])
        .succeed();
    let dhat = Dhat::run(&project.target_dir.join("release/holders"));
    let export = project.profile(&["--heap", "--bin", "holders"]).export;
    let in_blocks = |figure: &str| {
        export
            .list("blocks")
            .iter()
            .map(|row| row[figure].as_u64().unwrap())
            .sum()
    };
    assert_eq!(
        [
            export.total("peak"),
            in_blocks("peak_blocks"),
            export.total("live"),
            in_blocks("live_blocks")
        ],
        ["gb", "gbk", "eb", "ebk"].map(|figure| dhat.total(figure))
    );
}

#[test]
fn sizes_lifetimes_temporaries_and_growth_are_counted_by_stack() {
    let export = Project::fixture("heap")
        .profile(&["--heap", "--bin", "holders"])
        .export;
    let (temporary, grown, old) = (
        blocks(&export, "temporary"),
        blocks(&export, "grown"),
        blocks(&export, "old"),
    );
    assert_eq!(temporary["sizes"], json!([0, 500]));
    // The thread may be kept waiting in the middle of one.
    assert!(temporary["temporaries"].as_u64().unwrap() >= 499);
    assert_eq!(grown["sizes"], json!([0, 1, 1, 1]));
    assert_eq!(
        ["growths", "most_growths", "regrown_bytes"].map(|key| grown[key].clone()),
        [3, 3, 10 + 20 + 40]
    );
    assert_eq!(
        [
            &old["temporaries"],
            &old["lifetimes"][0],
            &old["lifetimes"][1]
        ],
        [0, 0, 0]
    );
    assert!(old["lifetime_ns"].as_u64().unwrap() >= 100_000_000);
}

#[test]
fn the_timeline_has_a_census_at_each_mark_and_grows_ever_more_slowly() {
    let run = Project::fixture("heap").profile(&["--heap", "--bin", "holders"]);
    let (marks, censuses) = (run.export.list("marks"), run.export.list("censuses"));
    let live_at = |mark: &Value| {
        censuses
            .iter()
            .rfind(|census| census["time"] == mark["time"])
            .unwrap()["live"]
            .as_u64()
            .unwrap()
    };
    assert_eq!(live_at(&marks[1]) - live_at(&marks[0]), 80 + 2_000);

    let times = Vec::from_iter(
        censuses
            .iter()
            .map(|census| census["time"].as_u64().unwrap()),
    );
    let is_crowded = |pair: &&[u64]| pair[1] - pair[0] < (pair[0] / 100).max(1_000_000) / 2;
    assert!(
        times.windows(2).filter(is_crowded).count() <= 2 * marks.len() + 2,
        "{times:?}"
    );
    assert!(
        censuses
            .iter()
            .all(|census| census["rss"].as_u64() > Some(0))
    );

    let chart = fs::read_to_string(run.dir.join("heap.svg")).unwrap();
    assert!(
        chart.contains("before &lt;the&gt; spike") && chart.contains("2.86 MiB: spike"),
        "{chart}"
    );
    let export = |chart| {
        ccprof(&[
            "export",
            run.dir.to_str().unwrap(),
            "--format=svg",
            "--chart",
            chart,
        ])
    };
    assert_eq!(export("heap").succeed().stdout, chart);
    export("ldv").fail_with("Run again with `--ldv`");
    let report = ccprof(&["report", "--heap"]).arg(&run.dir).succeed().stdout;
    assert!(
        report.contains("sizes: ≤32 B ×500") && report.contains("after the sleep"),
        "{report}"
    );
    ccprof(&["export", "--format=folded", "--metric=drag"])
        .arg(&run.dir)
        .fail_with("Run again with `--ldv`");
}

#[test]
fn the_program_gets_its_allocators_pointer_and_may_trade_blocks_with_c() {
    let project = Project::fixture("heap");
    for mode in ["--heap", "--ldv"] {
        let run = project.profile(&[mode, "--bin", "own_allocator"]);
        assert_eq!(held(&run.export, "own"), [2_000, 2_000]);
        assert_eq!(held(&run.export, "refused"), [0, 0]);
        // The allocator made this block in the middle of a reallocation.
        assert_eq!(run.export.row("own;logged").counts(), [1, 1, 33]);
        assert_eq!(run.export.row("own;logged").get("live"), 0);
    }
}

#[test]
fn an_allocator_gets_the_calls_of_a_plain_run_and_may_pack_its_blocks() {
    let project = Project::fixture("heap");
    let plain = project
        .cargo(&["run", "--release", "--bin", "packed"])
        .succeed();
    for mode in ["--heap", "--ldv"] {
        let run = project.profile(&[mode, "--bin", "packed"]);
        assert_eq!(run.run.stdout, plain.stdout, "{mode}");
        let live = ["bytes", "read", "unread", "grown", "handed over"]
            .map(|path| run.export.row(path).get("live"));
        assert_eq!(live, [500, 21, 21, 33, 10 * 3], "{mode}");
        if mode == "--ldv" {
            let is_void = |path| run.export.row(path).get("void") > 0;
            assert!(is_void("unread") && !is_void("read"));
            assert_eq!(run.export.json["run"]["heap"], "of_rust");
        }
    }
}

#[test]
fn blocks_that_c_or_another_thread_frees_are_never_touched() {
    let project = Project::fixture("heap");
    for mode in ["--heap", "--ldv"] {
        project.profile(&[mode, "--bin", "dangling"]);
    }
}

#[test]
fn every_spike_between_two_censuses_is_recorded() {
    let project = Project::fixture("heap");
    for threads in ["1", "2"] {
        let run = project.profile_with(&["--heap", "--bin", "spikes", "--", threads], |command| {
            _ = command.env("CCPROF_CENSUS_MS", "1e9")
        });
        let megabytes = |census: &Value| census["highest"].as_u64().unwrap() / 1_000_000;
        let spikes = Vec::from_iter(run.export.list("censuses").iter().map(megabytes));
        assert_eq!(spikes, [12, 20, 30, 16, 10]);
    }
}

#[test]
fn frees_on_other_threads_are_charged_to_the_stack_that_allocated() {
    const MADE: u64 = 4 * 1_000 * (1_000 + 24);

    let project = Project::fixture("heap");
    for mode in ["--heap", "--ldv"] {
        let export = project.profile(&[mode, "--bin", "threads"]).export;
        let ([peak, live], error) = (
            held(&export, "made"),
            export.json["peak"]["error"].as_u64().unwrap(),
        );
        assert!(
            live == 0 && peak <= MADE && MADE - peak <= error && error <= MADE / 100,
            "{peak} {live} {error}"
        );
        assert_eq!(held(&export, "resized"), [0, 5_000]);

        let forked = project.profile_with(&[mode, "--bin", "threads"], |command| {
            _ = command.env("FORK", "1")
        });
        assert!(
            forked.run.status.success()
                && forked.export.notes()[0].contains("the largest of 2 processes")
        );
        let live =
            ["resized", "inherited", "child"].map(|path| forked.export.row(path).get("live"));
        assert_eq!(live, [5_000, 70, 900]);
    }
}

#[test]
fn the_recorders_threads_do_not_keep_a_process_alive() {
    let run = Project::fixture("heap")
        .profile_with(&["--heap", "--wall", "--bin", "main_leaves"], |_| {});
    assert!(
        run.run.status.success() && run.run.stdout == "done\n",
        "{}",
        run.run.stderr
    );
    assert!(run.export.notes()[0].contains("pthread_exit"));
}
