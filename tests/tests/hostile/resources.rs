//! When something runs out, the program runs on and the report says what is missing.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Command;

use ccprof_tests::{Export, Run, ccprof};

use crate::support::*;

/// What the fixture's `exhaust` leaves: the totals of the parent, and word of the child.
#[track_caller]
fn assert_exact_in_want(program: &Program, export: &Export) {
    let steps = 100 + 3 * BRANCH_STEPS;
    assert_eq!(
        ["entries", "allocs", "bytes", "words"].map(|metric| below_main(export, metric)),
        [
            100 + 1 + 3 * BRANCH_ENTRIES,
            2 * steps + 1,
            24 * steps + 1000,
            3 * steps + 125
        ]
    );
    assert!(export.row("OVERFLOW").get("entries") > 0);
    assert_noted(export, "are in MAIN;OVERFLOW");
    assert_noted(export, "1 forked process could not record");
    // The block of 1,000 bytes is freed by a thread that may have no room to say so.
    if program.follows_blocks() && below_main(export, "live") != 8 * steps {
        assert_noted(export, "The heap's figures miss");
    }
}

#[test]
fn without_descriptors_addresses_or_file_size_the_totals_are_exact() {
    for program in every_mode() {
        for resource in ["descriptors", "addresses", "file-size"] {
            println!("without {resource}");
            assert_exact_in_want(program, &program.record(&["exhaust", resource]).export);
        }
    }
}

#[test]
fn a_folder_that_goes_missing_leaves_exact_totals() {
    for program in every_mode() {
        let dir = scratch();
        let recordings = dir.path().join("recordings");
        program
            .command(&["exhaust", "folder"], &recordings)
            .succeed();
        assert_exact_in_want(program, &Export::of(&recordings.with_extension("moved")));
    }
}

/// Runs a scenario on a small disk of its own, after `prelude`, and gives a copy of what it left.
fn on_own_disk(program: &Program, prelude: &str, scenario: &str) -> Option<tempfile::TempDir> {
    let (disk, copy) = (scratch(), scratch());
    let script = format!(
        r#"mount -t tmpfs -o size=4m none "$CCPROF_DIR"
        {prelude}
        "$0" {scenario}
        cp -r "$CCPROF_DIR"/. "$1""#
    );
    let mut shell = Command::new("bash");
    shell
        .args(["-ec", &script])
        .args([&program.path, copy.path()])
        .env("CCPROF_DIR", disk.path());
    assert_eq!(in_namespaces("-m", &shell)?.succeed().stderr, "");
    Some(copy)
}

#[test]
fn a_disk_that_fills_leaves_exact_totals() {
    for program in every_mode() {
        let Some(left) = on_own_disk(program, "", "exhaust disk") else {
            return;
        };
        assert_exact_in_want(program, &Export::of(left.path()));
    }
}

#[test]
fn a_disk_that_cannot_take_a_store_cuts_the_recording_short() {
    for program in every_mode() {
        let Some(left) = on_own_disk(program, "", "lose-file unbacked") else {
            return;
        };
        let export = Export::of(left.path());
        assert_eq!(export.row("step").get("entries"), 100);
        assert_noted(&export, "A recording was cut short");
    }
}

#[test]
fn a_program_outlives_the_truncation_of_its_recording() {
    for program in every_mode() {
        let scenario = ["lose-file", "truncated"];
        let Recorded { run, export, .. } = program.record_after(r#""$0" work 10"#, &scenario);
        assert_eq!(run.stdout, "done\n");
        program.assert_steps(&export, 10);
        assert_noted(&export, "The costs of 1 of 2 processes are missing");
    }
}

#[test]
fn a_process_that_starts_on_a_full_disk_is_missed_in_the_report() {
    let prelude = r#""$0" work 10; cat /dev/zero >"$CCPROF_DIR/filler" 2>/dev/null || true"#;
    for program in every_mode() {
        let Some(left) = on_own_disk(program, prelude, "work 7") else {
            return;
        };
        let export = Export::of(left.path());
        program.assert_steps(&export, 10);
        assert_noted(&export, "The costs of 1 of 2 processes are missing");
        assert_noted(&export, "a full disk");
    }
}

#[track_caller]
fn assert_nothing_in(folder: &Path) {
    assert_eq!(files_in(folder).len(), 0);
    let mut report = ccprof(&["report"]);
    report.arg(folder).fail_with("a folder that it can write");
}

#[test]
fn a_read_only_folder_does_not_stop_the_program() {
    let prelude = r#"mount -o remount,ro,bind "$CCPROF_DIR""#;
    for program in every_mode() {
        let Some(left) = on_own_disk(program, prelude, "forks 3") else {
            return;
        };
        assert_nothing_in(left.path());
    }
}

#[test]
fn without_a_folder_that_can_be_made_nothing_is_written() {
    let too_long = "long/".repeat(1000);
    for program in every_mode() {
        let dir = scratch();
        for prelude in [
            "unset CCPROF_DIR",
            "CCPROF_DIR=",
            "CCPROF_DIR=/dev/null/below",
            &format!("CCPROF_DIR={too_long}"),
            // Taken from the root, this would lead into the test's folder.
            r#"CCPROF_DIR="${PWD#/}/wrong"; mkdir gone; cd gone; rmdir ../gone"#,
        ] {
            let mut command = program.in_shell(prelude, &["forks", "3"], dir.path());
            assert_eq!(command.current_dir(&dir).succeed().stderr, "");
            assert_nothing_in(dir.path());
        }
    }
}

#[test]
fn recordings_are_for_their_owner_alone() {
    for program in every_mode() {
        let dir = program.record_after("umask 0", &["children"]).dir;
        for file in files_in(dir.path()) {
            assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
        }
    }
}

#[test]
fn timers_and_threads_that_cannot_be_had_are_told_of() {
    for program in every_mode() {
        let export = program.record_after("ulimit -i 0", &["work", "10"]).export;
        program.assert_steps(&export, 10);
        assert_noted(&export, "could not get a CPU timer");

        // Thread-locals do not fit in a small stack, and the usual one does not fit in the addresses.
        let limits = "ulimit -v 500000 -Ss 600000
            export GLIBC_TUNABLES=glibc.rtld.optional_static_tls=1000000";
        let scenario = ["work", "10"];
        if program.mode == "ldv" {
            let dir = scratch();
            let mut command = program.in_shell(limits, &scenario, dir.path());
            command.fail_with("lift `ulimit -v`, or use --heap");
            continue;
        }
        let export = program.record_after(limits, &scenario).export;
        program.assert_steps(&export, 10);
        match program.mode {
            "wall" => assert_noted(&export, "Wall-clock time was not sampled"),
            "heap" => assert_noted(&export, "not over time"),
            _ => assert_eq!(losses(&export), [""; 0]),
        }
    }
}

#[test]
fn mlockall_counts_and_locks_only_the_programs_memory() {
    for program in every_mode() {
        for (kilobytes, flags, outcome) in [
            (8192, libc::MCL_CURRENT, "[true, false]"),
            (8192, libc::MCL_CURRENT | libc::MCL_FUTURE, "[true, true]"),
            (8192, libc::MCL_CURRENT | libc::MCL_ONFAULT, "[true, false]"),
            (8192, 0, "InvalidInput"),
            (64, libc::MCL_CURRENT, "OutOfMemory"),
            (0, libc::MCL_CURRENT, "PermissionDenied"),
        ] {
            // A second arena's addresses would be over the limit.
            let prelude = format!("ulimit -l {kilobytes}; export MALLOC_ARENA_MAX=1");
            let recorded = program.record_after(&prelude, &["locked", &flags.to_string()]);
            assert_eq!(recorded.run.stdout.trim(), outcome, "with flags {flags}");
            if outcome.starts_with('[') {
                program.assert_complete(&recorded.export, 10);
            }
        }
    }
}

#[test]
fn allocations_that_fail_are_not_counted_and_spoil_no_block() {
    for program in every_mode() {
        let dir = scratch();
        let mut command = program.command(&["refused"], dir.path());
        let run = command.fail_with("memory allocation of 1152921504606846976 bytes failed");
        assert_eq!(run.status.signal(), Some(libc::SIGABRT));
        let export = Export::of(dir.path());
        program.assert_complete(&export, 10);
        assert_eq!(export.row("made").counts(), [1, 1, 100]);
        assert_eq!(export.row("refused").counts(), [1, 0, 0]);
        if program.follows_blocks() {
            assert_eq!(below_main(&export, "live"), 10 * 8);
        }
    }
}
