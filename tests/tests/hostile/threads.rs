//! Threads that Rust did not make, that have little stack, or that work as they end.

use std::process::Command;

use ccprof_tests::{Export, Project, Run};

use crate::support::*;

#[test]
fn destructors_are_counted_and_their_threads_do_not_grow_the_recording() {
    for program in every_mode() {
        let Recorded { export, dir, .. } = program.record(&["destructors", "3000"]);
        program.assert_complete(&export, 3000 * 5);
        let bytes = bytes_in(dir.path());
        assert!(bytes <= 1 << 20, "{bytes}");
    }
}

#[test]
fn threads_and_forks_that_meet_new_stacks_at_once_are_counted_exactly() {
    for program in every_mode() {
        let export = program.record(&["together", "16"]).export;
        program.assert_complete(&export, (16 + 10) * BRANCH_STEPS);
        assert_eq!(export.total("entries"), (16 + 10) * (1 + BRANCH_ENTRIES));
    }
}

#[test]
fn a_coroutine_that_moves_inside_a_centre_is_told_of() {
    let program = every_mode().next().unwrap();
    let export = program.record(&["migrated"]).export;
    assert_noted(&export, "A stackful coroutine moved");
    assert_eq!(below_main_by_thread(&export, "entries")["second"], 1);
}

#[test]
fn threads_that_c_makes_have_counts_and_ticks() {
    for program in every_mode() {
        let export = program.record(&["foreign"]).export;
        program.assert_complete(&export, 200);
        for thread in ["linked", "unseen"] {
            assert!(export.row(thread).get("ticks") > 0, "{thread}");
        }
    }
}

#[test]
fn the_time_of_a_thread_that_is_never_met_is_in_the_total() {
    // In the other modes, the compiler adds calls of the recorder to the thread's code.
    for program in every_mode().filter(|program| !matches!(program.mode, "ldv" | "values")) {
        let Recorded { run, export, .. } = program.record(&["never-met"]);
        let [in_thread, in_process] = printed(&run);
        let cpu_ns = export.total("cpu");
        let allowed = in_thread * 9 / 10..in_process + in_thread / 2;
        assert!(allowed.contains(&cpu_ns), "{cpu_ns}, {allowed:?}");
        assert_noted(&export, "threads that ccprof did not see start");
    }
}

#[test]
fn the_smallest_stacks_have_room_for_ticks_a_fork_and_an_exit() {
    for program in every_mode() {
        let export = program.record(&["small-stacks"]).export;
        program.assert_complete(&export, 2 * BRANCH_STEPS + 10);
    }
}

#[test]
fn the_recorder_is_no_cancellation_point() {
    for program in every_mode() {
        program.assert_complete(&program.record(&["cancelled"]).export, BRANCH_STEPS);
    }
}

#[test]
fn a_library_records_in_a_host_written_in_c() {
    let modes = Vec::from_iter(every_mode().map(|program| program.mode));
    let project = Project::fixture("hostile-plugin");
    let host = project.scratch().join("host");
    Command::new("cc")
        .arg(project.dir.join("host.c"))
        .args(["-pthread", "-ldl", "-o"])
        .arg(&host)
        .succeed();
    for mode in modes {
        println!("mode: {mode}");
        let (library, dir) = (Program::build(&project, mode, "unwind"), scratch());
        Command::new(&host)
            .arg(&library.path)
            .env("CCPROF_DIR", dir.path())
            .succeed();
        library.assert_complete(&Export::of(dir.path()), 403);

        // As when only another library needs it, it comes after the C library.
        let dir = scratch();
        let search_path = library.path.parent().unwrap();
        let name = library.path.file_name().unwrap().display();
        Command::new(&host)
            .arg(&library.path)
            .env("LD_PRELOAD", format!("libc.so.6:{name}"))
            .env("LD_LIBRARY_PATH", search_path)
            .env("CCPROF_DIR", dir.path())
            .succeed();
        library.assert_complete(&Export::of(dir.path()), 403);
    }
}

#[test]
fn a_thread_counts_under_the_name_that_it_gives_itself() {
    for program in every_mode() {
        let Recorded { run, export, .. } = program.record(&["named", "200"]);
        let steps = below_main_by_thread(&export, "entries");
        assert_eq!(steps["worker"], 200);
        // A value site counts in the spin, and the first count settles the name.
        if program.mode != "values" {
            assert_eq!(steps["late"], 1);
        }
        // The time from before it had its name counts once.
        let [late, all] = printed(&run);
        let cpu_ns = export.json["run"]["cpu_ns"].as_u64().unwrap();
        assert!(
            (late..all + late / 2).contains(&cpu_ns),
            "{cpu_ns}, {late}, {all}"
        );
    }
}
