//! No count is lost or doubled among processes, and no run is taken for another.

use std::fs;

use ccprof_tests::{Export, Run};

use crate::support::*;

#[test]
fn a_threaded_program_forks_a_hundred_times() {
    for program in every_mode() {
        let Recorded { run, export, .. } = program.record(&["forks", "100"]);
        let [in_threads] = printed(&run);
        program.assert_complete(&export, in_threads + 100 * 10);
        assert_eq!(export.row("child").get("entries"), 100);
        assert_eq!(export.json["run"]["processes"], 101);
    }
}

#[test]
fn exec_keeps_the_counts_of_both_programs() {
    for program in every_mode() {
        let export = program.record(&["exec"]).export;
        program.assert_complete(&export, 100 + 23);
        assert_eq!(export.json["run"]["processes"], 2);
    }
}

#[test]
fn child_processes_count_once_however_they_are_started() {
    for program in every_mode() {
        program.assert_complete(&program.record(&["children"]).export, 100 + 6 * 7);
    }
}

#[test]
fn children_without_an_environment_record_where_their_ancestor_does() {
    for program in every_mode() {
        let Recorded { run, export, .. } = program.record(&["bare-children"]);
        assert_eq!(run.stdout, "0\n0\n");
        program.assert_complete(&export, 2 * 7);
    }
    let (project, dir) = (project(), scratch());
    let program = every_mode().next().unwrap();
    let mut command = project.ccprof(&["run", "-q", "-o"]);
    command.arg(dir.path()).args(program.flag());
    assert_eq!(command.arg("bare-exec").succeed().stdout, "0\n");
    program.assert_complete(&Export::of(dir.path()), 7);

    // This ancestor has the variable, but does not record.
    let dir = scratch();
    let mut command = program.in_shell(r#"env -i "$0" work 1; exit"#, &[], dir.path());
    command.succeed();
    assert_eq!(files_in(dir.path()).len(), 0);
}

#[test]
fn a_daemon_goes_on_recording_in_a_folder_that_was_named_from_elsewhere() {
    for program in every_mode() {
        let dir = scratch();
        let mut command = program.command(&["daemon"], "relative".as_ref());
        assert!(
            Running::start(command.current_dir(&dir))
                .release()
                .success()
        );
        let export = Export::of(&dir.path().join("relative"));
        program.assert_complete(&export, 100 + BRANCH_STEPS);
    }
}

#[test]
fn run_tells_of_a_daemon_that_outlives_it_and_keeps_its_recording() {
    let (project, dir) = (project(), scratch());
    let program = every_mode().next().unwrap();
    let mut command = project.ccprof(&["run", "-q", "-o"]);
    let mut driver = Running::start(command.arg(dir.path()).args(program.flag()).arg("daemon"));
    assert!(driver.wait().success());
    let early = Export::of(dir.path());
    program.assert_steps(&early, 100);
    assert_noted(&early, "was still running");

    driver.release();
    let note = losses(&early)[0];
    let (_, folder) = note.split_once("`cargo ccprof report ").unwrap();
    let later = Export::of(folder.split_once('`').unwrap().0.as_ref());
    program.assert_complete(&later, 100 + BRANCH_STEPS);
}

#[test]
fn a_block_is_not_taken_for_its_own_by_a_distant_descendant() {
    for program in every_mode().filter(|program| program.mode == "heap") {
        let Recorded { run, export, .. } = program.record(&["generations", "256"]);
        assert_eq!(run.stdout, "the last\n");
        program.assert_steps(&export, 256);
        assert_noted(&export, "The heap was not followed");
    }
}

/// Each is process 1 of a namespace, as in containers that share a folder.
#[test]
fn processes_with_one_id_keep_to_their_own_files() {
    for program in every_mode() {
        let (dir, aside) = (scratch(), scratch());
        let start = |steps: &str| {
            let held = program.command(&["held", steps], dir.path());
            let mut running = Running::start(&mut in_namespaces("-pf", &held)?);
            assert_eq!(running.ready(), 1);
            Some(running)
        };
        let Some(mut first) = start("1") else { return };
        // Its name is free again, as after a clearing of the folder.
        let taken = &files_in(dir.path())[0];
        fs::rename(taken, aside.path().join(taken.file_name().unwrap())).unwrap();
        for mut later in [start("20").unwrap(), start("300").unwrap()] {
            assert!(later.release().success());
        }
        assert!(first.release().success());
        program.assert_complete(&Export::of(dir.path()), 320 + 2 * BRANCH_STEPS);
        let cut_short = Export::of(aside.path());
        assert_eq!(cut_short.total("entries"), 1 + BRANCH_ENTRIES);
    }
}

#[test]
fn two_runs_at_once_each_have_their_own_profile() {
    let project = project();
    let program = every_mode().next().unwrap();
    let runs = [3, 4000].map(|steps: u64| {
        let (dir, mut command) = (scratch(), project.ccprof(&["run", "-q", "-o"]));
        command.arg(dir.path()).args(program.flag());
        let mut driver = Running::start(command.args(["held", &steps.to_string()]));
        driver.ready();
        (driver, dir, steps)
    });
    for (mut driver, dir, steps) in runs {
        assert!(driver.release().success());
        program.assert_complete(&Export::of(dir.path()), steps + BRANCH_STEPS);
    }
}

#[test]
fn a_run_that_records_nothing_does_not_show_the_one_before() {
    let project = BareProject::new("");
    project.ccprof(&["run"]).succeed();
    project.ccprof(&["report"]).succeed();
    let runner = format!("target.{}.runner='env CCPROF_DIR='", ccprof_tests::host());
    let mut unrecorded = project.ccprof(&["run", "--config", &runner]);
    unrecorded.fail_with("left no recording");
    let mut report = project.ccprof(&["report"]);
    report.fail_with("holds no profile and no recording");
}

#[test]
fn a_gate_refuses_a_run_whose_child_crashed() {
    let project = BareProject::new("");
    project.write(
        "src/main.rs",
        r#"use std::process::{Command, abort, exit};
        fn main() {
            match &*std::env::args().next_back().unwrap() {
                "-abort" => abort(),
                "-fail" => exit(1),
                how => drop(Command::new(std::env::current_exe().unwrap()).arg(format!("-{how}")).status()),
            }
        }"#,
    );
    for (how, status) in [("fail", 0), ("abort", 4)] {
        project.ccprof(&["run", "--", how]).succeed();
        let checked = project.ccprof(&["check", "--write"]).finish();
        assert_eq!(checked.status.code(), Some(status), "{}", checked.stdout);
    }
    let mut allowing = project.ccprof(&["check", "--allow-ending=unknown"]);
    assert_ne!(allowing.finish().status.code(), Some(4));
}
