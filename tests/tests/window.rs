//! `run --after` and `--duration`. The figures are worked out from `fixtures/server`.

use std::fs;

use ccprof_tests::{Profiled, Project, Run};

fn run(project: &Project, window: &[&str], manner: &str) -> Profiled {
    project.profile_with(&[&["--heap"], window, &["--", manner]].concat(), |_| {})
}

#[track_caller]
fn assert_noted(run: &Profiled, words: &str) {
    let notes = run.export.notes().join("\n");
    assert!(notes.contains(words), "{notes}");
}

#[test]
fn a_window_has_neither_the_warm_up_nor_the_shutdown() {
    let project = Project::fixture("server");
    let run = run(&project, &["--after", "1.25s", "--duration", "3s"], "burst");
    assert_eq!(run.run.status.code(), Some(0));
    assert_eq!(run.run.stdout, "shut down\n");
    assert_noted(&run, "the window from 1.25 s to 4.");

    let export = &run.export;
    let outline = "
        500 $::handle
          500 $::parse
          1500 $::render
        0 $::warm_up";
    export.assert_entries("server", outline);
    assert_eq!(
        ["allocs", "bytes"].map(|it| export.total(it)),
        [500, 50_000]
    );
    assert_eq!(export.row("server::warm_up").get("live"), 50_000);
    assert!((50_000..60_000).contains(&export.total("peak")));
    assert_noted(&run, "true peak came before the window");

    let site = &export.list("sites")[0];
    assert_eq!(site["executions"], 500);
    let top = site["top"].as_array().unwrap();
    assert_eq!((top.len(), &top[0]["value"]), (1, &"100".into()));
    assert!(top[0]["count"] == 500 && top[0]["error"] == 0, "{site}");
}

#[test]
fn the_program_and_its_children_are_stopped_even_if_it_refuses() {
    let project = Project::fixture("server");
    let run = run(&project, &["--duration", "1500ms"], "stubborn");
    assert_eq!(run.run.status.code(), Some(0));
    assert_eq!(
        run.export.json["run"]["ending"],
        "was stopped by SIGKILL after the window"
    );
    assert_noted(&run, "SIGTERM left 1 of the program's processes");
    assert_eq!(run.export.row("server::warm_up").get("entries"), 1);

    let children = Vec::from_iter(run.run.stdout.split_whitespace());
    assert_eq!(children.len(), 2);
    for id in children {
        let status = fs::read_to_string(format!("/proc/{id}/status"));
        assert!(status.map_or(true, |status| status.contains("(zombie)")));
    }
}

#[test]
fn a_program_that_ends_early_keeps_its_costs_and_its_status() {
    let project = Project::fixture("server");
    for (window, words) in [
        (["--after", "1m"], "whole run: the program ended after"),
        (
            ["--duration", "1m"],
            "the program ended before the window did",
        ),
    ] {
        let run = run(&project, &window, "brief");
        assert_eq!(run.run.status.code(), Some(3));
        assert_eq!(
            run.export
                .row("server::warm_up;server::handle")
                .get("entries"),
            30
        );
        assert_noted(&run, words);
    }
}

#[test]
fn a_bad_window_is_refused() {
    for (words, message) in [
        (&["--after", "soon"][..], "such as 500ms"),
        (&["--after", "-5s"], "such as 500ms"),
        (&["--duration", "0"], "longer than zero"),
        (&["--duration=1s", "--repeat=2"], "cannot be used with"),
    ] {
        ccprof_tests::ccprof(&["run"])
            .args(words)
            .fail_with(message);
    }
}
