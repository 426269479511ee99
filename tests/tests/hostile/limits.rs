//! Sizes far beyond real use, and what happens past the limits.

use ccprof_tests::{Run, ccprof};

use crate::support::*;

#[test]
fn mutual_recursion_fills_the_limit_on_stacks_and_then_nothing_grows() {
    for program in every_mode() {
        let [short, long] = [100_000u64, 2_000_000].map(|calls| {
            let scenario = ["wander", "30", &calls.to_string()];
            let Recorded { export, dir, .. } =
                program.record_after("export CCPROF_MAX_STACKS=300", &scenario);
            let steps = calls / 100;
            assert_eq!(
                ["entries", "allocs", "bytes"].map(|metric| below_main(&export, metric)),
                [calls + steps, 2 * steps, 24 * steps]
            );
            if program.follows_blocks() {
                assert_eq!(below_main(&export, "live"), 8 * steps);
            }
            assert_eq!(export.rows().len(), 300);
            assert_noted(&export, "The limit of 300 stacks was reached");
            bytes_in(dir.path())
        });
        // Each stack may yet find its way to each centre, and the file grows by doubling.
        assert!(long <= 4 * short && long <= 4 << 20, "{short}, {long}");
    }
}

#[test]
fn a_setting_that_cannot_be_used_is_ignored_and_told_of() {
    for program in every_mode().filter(|program| program.mode == "heap") {
        for value in ["abc", "0", "-5", "99999999999999"] {
            let names = ["CCPROF_MAX_STACKS", "CCPROF_CENSUS_MS"];
            let settings = names.map(|name| format!("{name}={value}"));
            let prelude = format!("export {}", settings.join(" "));
            let export = program.record_after(&prelude, &["children"]).export;
            program.assert_steps(&export, 100 + 6 * 7);
            assert_eq!(losses(&export).len(), 2, "{:?}", losses(&export));
            for setting in settings {
                assert_noted(&export, &format!("{setting} was ignored: it must be"));
            }
        }
    }
}

/// The rows of the export would grow with the square of the depth.
#[test]
fn a_stack_may_be_thousands_of_centres_deep() {
    for program in every_mode() {
        let dir = scratch();
        program.command(&["deep", "3000"], dir.path()).succeed();
        let mut export = ccprof(&["export", "--format", "folded", "--metric", "allocs"]);
        let frames = Vec::from_iter((0..3000).map(|nth| format!("c{nth}")));
        let expected = format!("MAIN;{};step 2", frames.join(";"));
        let folded = export.arg(dir.path()).succeed().stdout;
        assert!(folded.lines().any(|line| line == expected));
    }
}

#[test]
fn there_may_be_twenty_thousand_centres_under_one_caller() {
    for program in every_mode() {
        // Under `--latency` each centre has a histogram of 15 KB.
        let count = if program.mode == "latency" {
            500
        } else {
            20_000
        };
        let dir = scratch();
        program
            .command(&["wide", &count.to_string()], dir.path())
            .succeed();
        let mut export = ccprof(&["export", "--format", "folded", "--metric", "entries"]);
        let folded = export.arg(dir.path()).succeed().stdout;
        let is_entered_once = |line: &&str| line.starts_with("MAIN;c") && line.ends_with(" 1");
        assert_eq!(folded.lines().filter(is_entered_once).count(), count);
    }
}

#[test]
fn threads_past_the_limit_on_names_share_one() {
    for program in every_mode() {
        let export = program.record(&["crowd", "600"]).export;
        program.assert_complete(&export, 600);
        let mut threads = export.list("threads").to_vec();
        threads.retain(|it| it["name"] != "(unattributed)");
        // `(unnamed)` may have taken a place, and then have no costs.
        assert!((256..=257).contains(&threads.len()));
        assert!(threads.iter().any(|it| it["name"] == "(other threads)"));
    }
}

#[test]
fn threads_past_the_reserve_of_a_full_recording_are_told_of() {
    for program in every_mode() {
        let export = program
            .record_after("ulimit -f 64", &["crowd", "400"])
            .export;
        let counted = export.total("entries");
        assert!((64..400).contains(&counted), "{counted}");
        assert_noted(&export, "entries and allocations are missing");
    }
}
