//! The files that a run leaves, on the bundled example.

use std::fs;
use std::path::Path;

use ccprof_tests::{Export, Project, Run, ccprof, root};

fn names_in(dir: &Path) -> Vec<String> {
    let mut names = Vec::from_iter(
        dir.read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap()),
    );
    names.sort();
    names
}

#[test]
fn the_example_leaves_a_profile_that_needs_nothing_else() {
    let project = Project::copy_of(&root().join("examples/word-count"));
    let profiled = project.profile(&[]);
    let graphs = ["allocs.svg", "bytes.svg", "cpu.svg", "entries.svg"];
    assert_eq!(
        names_in(&profiled.dir),
        [
            &graphs[..],
            &["profile.ccprof", "report.html", "report.txt", "words.svg"]
        ]
        .concat()
    );
    assert_eq!(
        profiled.run.stdout,
        project.cargo(&["run", "--release"]).succeed().stdout
    );
    assert!(
        profiled.run.stderr.contains("word_count::count_pairs")
            && profiled.run.stderr.contains("cpu.svg")
    );

    let elsewhere = project.scratch();
    fs::copy(profiled.dir.join("profile.ccprof"), elsewhere.join("kept")).unwrap();
    let output = |arguments: &[&str]| {
        ccprof(arguments)
            .arg("kept")
            .current_dir(&elsewhere)
            .succeed()
            .stdout
    };
    assert!(
        fs::read_to_string(profiled.dir.join("report.txt"))
            .unwrap()
            .ends_with(&output(&["report"]))
    );
    assert_eq!(
        output(&["export", "--format", "svg", "--metric", "bytes"]),
        fs::read_to_string(profiled.dir.join("bytes.svg")).unwrap()
    );
    let folded = output(&["export", "--format", "folded", "--metric", "entries"]);
    assert!(
        folded.contains(
            "MAIN;word_count::main;word_count::Author::write;word_count::Author::sentence 150000\n"
        ),
        "{folded}"
    );
    assert!(
        output(&["report", "--tree"]).contains("Author::sentence")
            && !output(&["report", "--tree", "--cutoff", "99"]).contains("Author::sentence")
    );
    ccprof(&["report"])
        .current_dir(&elsewhere)
        .fail_with("name a profile");
}

#[test]
fn only_its_own_files_are_replaced_or_removed() {
    let project = Project::fixture("ghc");
    let dir = project.scratch();
    let run = || project.ccprof(&["run", "-o", dir.to_str().unwrap(), "diamond"]);
    fs::write(dir.join("report.txt"), "mine").unwrap();
    assert!(
        !run()
            .fail_with("was not written by ccprof")
            .stderr
            .contains("Finished")
    );
    fs::rename(dir.join("report.txt"), dir.join("notes.txt")).unwrap();
    run().succeed();
    // As an earlier run in another mode would leave.
    fs::copy(dir.join("entries.svg"), dir.join("wall.svg")).unwrap();
    run().succeed();
    assert!(!dir.join("wall.svg").exists());

    for format in ["folded", "json", "svg"] {
        let export = |name: &str| {
            let mut command = ccprof(&[
                "export", "--format", format, "--metric", "entries", "-o", name, ".",
            ]);
            command.current_dir(&dir);
            command
        };
        export("notes.txt").fail_with("was not written by ccprof");
        export("profile.ccprof").fail_with("is a profile");
        export("exported").succeed();
        export("exported").succeed();
    }
    assert_eq!(fs::read_to_string(dir.join("notes.txt")).unwrap(), "mine");
}

#[test]
fn twenty_runs_are_kept() {
    let project = Project::fixture("ghc").with_own_target_dir();
    let runs = project.target_dir.join("ccprof/runs");
    project.ccprof(&["report"]).fail_with("no run yet");
    project.ccprof(&["run", "diamond"]).succeed();
    fs::write(runs.join("1/notes.txt"), "mine").unwrap();
    for case in ["diamond"; 21].into_iter().chain(["abcbd"]) {
        project.ccprof(&["run", case]).succeed();
    }
    let mut kept = Vec::from_iter(
        names_in(&runs)
            .iter()
            .map(|name| name.parse::<u32>().unwrap()),
    );
    kept.sort();
    assert_eq!(kept, Vec::from_iter([1].into_iter().chain(4..=23)));
    assert_eq!(names_in(&runs.join("1")), ["notes.txt"]);
    assert!(
        Export::of(&runs.join("4"))
            .rows()
            .contains_key("ghc::diamond::root")
    );
    assert!(
        project
            .ccprof(&["report"])
            .succeed()
            .stdout
            .contains("ghc::abcbd::root")
    );
}

#[test]
fn open_gives_the_page_to_the_browser() {
    let project = Project::fixture("ghc");
    // Its errors go to the inherited stderr, and name its argument.
    let profiled = project.profile_with(&["--open", "-q", "diamond"], |command| {
        _ = command.env("BROWSER", "rmdir")
    });
    assert!(
        profiled
            .run
            .stderr
            .contains(profiled.dir.join("report.html").to_str().unwrap()),
        "{}",
        profiled.run.stderr
    );
    let opened = ccprof(&["report", "--open"])
        .arg(&profiled.dir)
        .env("BROWSER", "rmdir")
        .env("TMPDIR", project.scratch())
        .succeed();
    let page = opened.stderr.split('\'').nth(1).unwrap();
    assert!(
        fs::read_to_string(page)
            .unwrap()
            .contains("ghc::diamond::root")
    );
}
