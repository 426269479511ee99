//! Programs that have their own uses for signals. The fixture checks what it sees of them.

use std::os::unix::process::ExitStatusExt;

use ccprof_tests::Run;

use crate::support::*;

#[test]
fn handlers_that_enter_centres_are_counted_even_inside_the_recorder() {
    for program in every_mode() {
        let Recorded { run, export, .. } = program.record(&["handlers"]);
        let signals: [u64; 2] = printed(&run);
        assert!(signals[0] > 0, "the program got no SIGPROF");
        program.assert_steps(&export, BRANCH_STEPS);
        assert_eq!(
            export.total("entries"),
            BRANCH_ENTRIES + 1 + signals[0] + signals[1]
        );
        assert!(export.row("spin").get("ticks") > 0);
    }
}

#[test]
fn a_handler_of_the_ticks_signal_gets_only_the_programs_own() {
    for program in every_mode() {
        let export = program.record(&["urgent"]).export;
        assert_eq!(losses(&export), [""; 0]);
        for stage in ["sigaction", "once", "signal", "reset"] {
            assert!(export.row(stage).get("ticks") > 0, "{stage}");
        }
    }
}

#[test]
fn new_threads_keep_the_programs_mask() {
    for program in every_mode() {
        let export = program.record(&["masks"]).export;
        assert!(export.row("all").get("ticks") > 0);
        assert_eq!(export.row("named").get("ticks"), 0);
        assert_noted(&export, "blocks SIGURG");
    }
}

#[test]
fn a_program_that_waits_for_the_ticks_signal_gets_only_its_own() {
    for program in every_mode() {
        let export = program.record(&["awaited"]).export;
        assert!(export.row("open").get("ticks") > 0);
        // The ticks that it kept away are not charged to the place where it lets them in again.
        assert!(export.row("unblocks").get("ticks") <= 1);
        assert_noted(&export, "blocks SIGURG");
    }
}

#[test]
fn no_tick_lands_on_an_alternate_stack_that_is_in_use() {
    for program in every_mode() {
        let export = program.record(&["alternate-stack"]).export;
        assert_eq!(losses(&export), [""; 0]);
        assert!(export.row("handles").get("ticks") > 0);
    }
}

#[test]
fn ticks_need_no_room_on_the_programs_alternate_stack() {
    for program in every_mode() {
        let export = program.record(&["least-alternate-stacks"]).export;
        for stack in ["frame", "least"] {
            assert!(export.row(stack).get("ticks") > 0, "{stack}");
        }
    }
}

#[test]
fn the_programs_own_bus_errors_go_where_it_wants() {
    let (program, dir) = (every_mode().next().unwrap(), scratch());
    let run = |how| program.command(&["bus-error", how], dir.path()).finish();
    assert_eq!(run("handled").status.code(), Some(77));
    for (how, printed) in [("fault", ""), ("sent", ""), ("ignored", "alive\n")] {
        let run = run(how);
        assert_eq!(
            (run.status.signal(), &*run.stdout),
            (Some(libc::SIGBUS), printed),
            "{how}"
        );
    }
}

#[test]
fn ticks_interrupt_no_wait_and_leave_errno_alone() {
    for program in every_mode() {
        let export = program.record(&["waits"]).export;
        assert!(export.row("waits").get("ticks") > 0);
    }
}

#[test]
fn a_tick_does_not_overflow_a_stack_that_is_all_but_full() {
    for program in every_mode() {
        let export = program.record(&["full-stack"]).export;
        assert!(export.row("full").get("ticks") > 0);
    }
}
