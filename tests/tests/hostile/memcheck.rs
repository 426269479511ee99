//! The runtime under valgrind's memcheck. `--ldv` cannot run there, since valgrind has no room for its shadow.

use std::process::Command;

use ccprof_tests::{Export, Run, is_installed};

use crate::support::*;

fn under_memcheck(program: &Program, scenario: &[&str]) -> Export {
    let dir = scratch();
    let run = Command::new("valgrind")
        .args(["--quiet", "--error-exitcode=99", "--fair-sched=yes"])
        .args(["--read-inline-info=no", "--vgdb=no"])
        .arg(&program.path)
        .args(scenario)
        .env("CCPROF_DIR", dir.path())
        .current_dir(&dir)
        .succeed();
    assert_eq!(run.stderr, "");
    Export::of(dir.path())
}

fn modes() -> impl Iterator<Item = &'static Program> {
    let has_valgrind = is_installed("valgrind");
    every_mode().filter(move |program| has_valgrind && program.mode != "ldv")
}

#[test]
fn threads_forks_and_blocks_touch_only_their_own_memory() {
    for program in modes() {
        let export = under_memcheck(program, &["medley"]);
        program.assert_steps(&export, 3 * 5 + 200 + BRANCH_STEPS + 10);
        assert_eq!(export.row("made").counts(), [3000, 3000, 300_000]);
        assert_eq!(export.row("grown").counts(), [3000, 3000, 900_000]);
    }
}

#[test]
fn a_tick_may_fall_after_the_alternate_stack_is_gone() {
    for program in modes().take(1) {
        let export = under_memcheck(program, &["late-ticks"]);
        assert!(export.row("late").get("ticks") > 0);
    }
}
