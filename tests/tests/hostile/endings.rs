//! However the program ends, it ends as it would have, its counts are exact, and the report says how.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use ccprof_tests::{Export, Run};
use libc::{SIGABRT, SIGINT, SIGKILL, SIGSEGV, SIGTERM};

use crate::support::*;

const STEPS: u64 = 1500;
/// What a recording says of an end that it did not see.
const CUT_OFF: &str = "left no exit status";

fn exit(code: i32) -> ExitStatus {
    ExitStatus::from_raw(code << 8)
}

fn death(signal: i32) -> ExitStatus {
    ExitStatus::from_raw(signal)
}

/// Each scenario, its status, and what `run` says.
fn endings() -> [(&'static str, ExitStatus, &'static str); 10] {
    [
        ("return", exit(0), "exited with status 0"),
        ("panic", exit(101), "exited with status 101"),
        ("exit", exit(3), "exited with status 3"),
        ("_exit", exit(4), "exited with status 4"),
        ("abort", death(SIGABRT), "was killed by SIGABRT"),
        ("overflow", death(SIGABRT), "was killed by SIGABRT"),
        ("fault", death(SIGSEGV), "was killed by SIGSEGV"),
        ("2", death(SIGINT), "was killed by SIGINT"),
        ("15", death(SIGTERM), "was killed by SIGTERM"),
        ("9", death(SIGKILL), "was killed by SIGKILL"),
    ]
}

fn ending(export: &Export) -> String {
    export.json["run"]["ending"].as_str().unwrap().to_owned()
}

#[track_caller]
fn assert_status(found: ExitStatus, expected: ExitStatus, how: &str) {
    let parts = |status: ExitStatus| (status.code(), status.signal());
    assert_eq!(parts(found), parts(expected), "{how}");
}

#[test]
fn every_ending_keeps_the_status_and_the_counts() {
    for program in every_mode() {
        for (how, status, said) in endings() {
            let dir = scratch();
            let run = program.command(&["end", how], dir.path()).finish();
            assert_status(run.status, status, how);
            assert_eq!(
                run.stderr.contains("has overflowed its stack"),
                how == "overflow"
            );
            let export = Export::of(dir.path());
            if (how, program.mode) == ("overflow", "latency") {
                program.assert_steps(&export, STEPS);
                assert_noted(&export, "neither left nor timed");
            } else {
                program.assert_complete(&export, STEPS);
            }
            let calls_exit = status.code().is_some() && how != "_exit";
            let said = if calls_exit { said } else { CUT_OFF };
            assert!(
                ending(&export).starts_with(said),
                "{how}: {}",
                ending(&export)
            );
        }
    }
}

#[test]
fn a_panic_that_aborts_keeps_the_counts() {
    let project = project();
    for mode in every_mode().map(|program| program.mode) {
        let (program, dir) = (Program::build(&project, mode, "abort"), scratch());
        let mut command = program.command(&["end", "panic"], dir.path());
        assert_status(command.fail_with("as asked").status, death(SIGABRT), mode);
        let export = Export::of(dir.path());
        program.assert_complete(&export, STEPS);
        assert!(ending(&export).starts_with(CUT_OFF));
    }
}

#[test]
fn run_ends_as_the_program_did_and_its_report_says_how() {
    let project = project();
    let program = every_mode().next().unwrap();
    for (how, status, said) in endings() {
        let profiled = project.profile_with(&[], |command| {
            command.args(program.flag()).args(["end", how]);
        });
        assert_status(profiled.run.status, status, how);
        program.assert_steps(&profiled.export, STEPS);
        let report = std::fs::read_to_string(profiled.dir.join("report.txt")).unwrap();
        assert!(report.contains(said), "{report}");
    }
}

#[test]
fn a_killed_driver_takes_the_program_along_and_leaves_its_counts() {
    let project = project();
    for program in every_mode() {
        let mut command = project.ccprof(&["run", "-q"]);
        let mut driver = Running::start(command.args(program.flag()).args(["end", "wait"]));
        // Other tests' runs share the target folder, and so the link to the latest.
        let environment = std::fs::read(format!("/proc/{}/environ", driver.ready())).unwrap();
        let environment = String::from_utf8_lossy(&environment);
        let mut variables = environment.split('\0');
        let recordings = variables.find_map(|it| it.strip_prefix("CCPROF_DIR="));
        let run = std::path::Path::new(recordings.unwrap()).parent().unwrap();
        let ending = || ending(&Export::of(run));

        assert!(ending().starts_with("was still running"));
        send(SIGKILL, driver.id());
        driver.outlast();
        wait_until(|| ending().starts_with(CUT_OFF));
        program.assert_complete(&Export::of(run), STEPS);
    }
}

#[test]
fn a_folder_of_several_runs_tells_how_each_ended() {
    let (program, dir) = (every_mode().next().unwrap(), scratch());
    for how in ["return", "exit", "return"] {
        program.command(&["end", how], dir.path()).finish();
    }
    assert_eq!(
        ending(&Export::of(dir.path())),
        "ended in several ways (2 exited with status 0; 1 exited with status 3)"
    );
}
