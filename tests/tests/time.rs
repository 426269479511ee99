//! Sampled time, against the kernel's clocks as the program itself reads them.

use std::collections::BTreeMap;
use std::fs::{self, File};

use ccprof_tests::{Export, Profiled, Project, Run, ccprof};

fn profile(arguments: &[&str]) -> Profiled {
    Project::fixture("timed").profile(arguments)
}

/// The sum of the figures that the program printed under a name.
fn printed(profiled: &Profiled, name: &str) -> u64 {
    let figures = profiled
        .run
        .stdout
        .lines()
        .filter_map(|line| line.strip_prefix(name)?.trim().parse::<u64>().ok());
    figures
        .reduce(|sum, figure| sum + figure)
        .unwrap_or_else(|| panic!("no {name} in {}", profiled.run.stdout))
}

#[track_caller]
fn assert_within(percent: u64, found: u64, expected: u64) {
    assert!(
        found.abs_diff(expected) * 100 <= expected * percent,
        "{found} is not within {percent}% of {expected}"
    );
}

#[track_caller]
fn assert_total_is_the_kernels(profiled: &Profiled) {
    assert_within(5, profiled.export.total("cpu"), printed(profiled, "cpu"));
}

fn percent_of_cpu(export: &Export, path: &str) -> f64 {
    100.0 * export.row(path).get("cpu") as f64 / export.total("cpu") as f64
}

#[test]
fn a_split_is_found_and_sleeping_is_not_cpu_time() {
    let profiled = profile(&["split"]);
    assert_total_is_the_kernels(&profiled);
    let shares = ["most", "least", "asleep"].map(|path| percent_of_cpu(&profiled.export, path));
    assert!(
        (shares[0] - 75.0).abs() <= 4.0 && (shares[1] - 25.0).abs() <= 4.0 && shares[2] < 1.0,
        "{shares:?}"
    );
}

#[test]
fn the_end_of_a_burst_of_work_is_not_favoured() {
    let early = percent_of_cpu(&profile(&["bursts"]).export, "early");
    assert!((early - 50.0).abs() < 8.0, "{early}");
}

#[test]
fn threads_shorter_than_a_tick_keep_their_time() {
    let profiled = profile(&["short-threads"]);
    assert_total_is_the_kernels(&profiled);
    assert!(percent_of_cpu(&profiled.export, "short") > 80.0);
}

#[test]
fn threads_that_enter_no_centre_have_ticks() {
    let profiled = profile(&["no-centre"]);
    assert_total_is_the_kernels(&profiled);
    assert_within(5, profiled.export.row("starter").get("cpu"), 400_000_000);
    assert_within(
        5,
        Export::of_with(&profiled.dir, &["--thread", "stays"]).total("cpu"),
        400_000_000,
    );
    assert_within(
        5,
        Export::of_with(&profiled.dir, &["--thread", "(unnamed)"])
            .row("")
            .get("cpu"),
        400_000_000,
    );
}

#[test]
fn blocked_ticks_keep_the_total_and_are_explained() {
    let profiled = Project::fixture("timed").profile_with(&["masked"], |_| {});
    assert_total_is_the_kernels(&profiled);
    assert!(profiled.export.notes()[0].contains("SIGURG"));
}

#[test]
fn a_program_that_blocks_every_signal_keeps_its_ticks_and_is_not_woken_by_one() {
    assert_within(
        5,
        profile(&["awaits-signal"]).export.row("masked").get("cpu"),
        300_000_000,
    );
}

#[test]
fn repeats_add_up_and_each_reads_the_input() {
    let project = Project::fixture("timed");
    let input = project.scratch().join("input");
    fs::write(&input, "one\ntwo\n").unwrap();
    let profiled = project
        .profile_with(&["--repeat", "150", "brief"], |command| {
            _ = command.stdin(File::open(input).unwrap())
        })
        .complete();
    assert_eq!(profiled.export.json["run"]["processes"], 150);
    assert_eq!(profiled.export.row("line").get("entries"), 300);
    assert_within(25, profiled.export.row("line").get("cpu"), 300_000_000);
}

#[test]
fn a_run_with_too_few_ticks_says_so() {
    assert!(profile(&["nothing"]).run.stderr.contains("--repeat"));
}

#[test]
fn each_tick_has_one_category_and_a_place() {
    let profiled = profile(&["categories"]);
    let mut ticks: BTreeMap<(String, &str), u64> = BTreeMap::new();
    for sample in profiled.export.list("samples") {
        *ticks
            .entry((
                Export::path(&sample["stack"]),
                sample["category"].as_str().unwrap(),
            ))
            .or_default() += sample["ticks"].as_u64().unwrap();
    }
    assert_eq!(ticks.values().sum::<u64>(), profiled.export.total("ticks"));
    for (path, category) in [
        ("timed::flat::own", "own"),
        ("timed::flat::calls", "callee"),
        ("small blocks", "allocator"),
        ("large blocks", "allocator"),
        ("", "unknown"),
    ] {
        let all = profiled.export.row(path).get("ticks");
        assert!(
            ticks[&(path.to_owned(), category)] * 10 >= all * 7,
            "{path}: {ticks:?}"
        );
    }
    assert!(
        ticks
            .iter()
            .any(|((path, category), _)| path.starts_with("loop") && *category == "profiler"),
        "{ticks:?}"
    );

    let report = ccprof(&["report", "--flat"])
        .arg(&profiled.dir)
        .succeed()
        .stdout;
    for expected in [
        "timed::flat::without_centre",
        "timed::clocks::spin",
        "inlined at",
        "for n in 0..40_000u64",
    ] {
        assert!(report.contains(expected), "no {expected} in {report}");
    }
    assert!(
        report.contains("distorts") && report.contains("timed::flat::tiny"),
        "{report}"
    );
}

#[test]
fn no_source_leaves_the_lines_out() {
    let quotes = |arguments: &[&str]| {
        let profiled = profile(arguments);
        String::from_utf8_lossy(&fs::read(profiled.dir.join("profile.ccprof")).unwrap())
            .contains("0..40_000u64")
    };
    assert_eq!(
        [
            quotes(&["no-centre"]),
            quotes(&["--no-source", "no-centre"])
        ],
        [true, false]
    );
}

#[test]
fn the_flat_profiler_counts_only_while_engaged() {
    let project = Project::fixture("timed");
    let profiled = project.profile(&["--quiet", "flat"]);
    assert!(profiled.run.stdout.contains("active [false, true, false]"));
    let table = &profiled.run.stderr;
    let ticks = |centre: &str| {
        table
            .lines()
            .find(|line| line.ends_with(centre))
            .map(|line| {
                line.split_whitespace()
                    .next()
                    .unwrap()
                    .parse::<u64>()
                    .unwrap()
            })
    };
    for centre in ["first", "in a thread"] {
        assert_eq!(
            ticks(centre),
            Some(profiled.export.row(centre).get("ticks")),
            "{table}"
        );
    }
    assert_eq!(
        ["before", "reset away", "between", "slight"].map(ticks),
        [None; 4],
        "{table}"
    );
    assert_within(20, profiled.export.row("between").get("cpu"), 100_000_000);

    let table = project.profile(&["--quiet", "--wall", "flat"]).run.stderr;
    let asleep = table.lines().find(|line| line.ends_with("asleep"));
    let figures = Vec::from_iter(asleep.iter().flat_map(|line| line.split_whitespace()));
    // All its ticks, and those that were blocked.
    assert!(
        figures.len() == 10
            && figures[6].parse::<u64>().unwrap() * 10 >= figures[0].parse::<u64>().unwrap() * 9,
        "{table}"
    );

    let plain = project
        .cargo(&["run", "--release", "--quiet", "flat"])
        .succeed();
    assert!(
        plain.stdout.contains("active [false, false, false]") && plain.stderr.is_empty(),
        "{}",
        plain.stderr
    );
}

#[test]
fn wall_time_includes_waiting_and_interrupts_nothing() {
    let profiled = profile(&["--wall", "waits"]);
    for (path, is_waiting) in [("computes", false), ("polls", true), ("starter", true)] {
        let row = profiled.export.row(path);
        assert_within(8, row.get("wall"), printed(&profiled, path));
        let blocked_percent = row.get("blocked") * 100 / row.get("wall");
        assert!(
            if is_waiting {
                blocked_percent > 75
            } else {
                blocked_percent < 3
            },
            "{path} was {blocked_percent}% blocked"
        );
    }
    assert!(profiled.dir.join("wall.svg").exists());
}

#[test]
fn an_async_centre_shows_time_suspended_beside_time_polled() {
    let profiled = profile(&["--wall", "suspends"]);
    let (row, polled) = (
        profiled.export.row("timed::wall::task"),
        printed(&profiled, "polled"),
    );
    assert_within(15, row.get("wall"), polled);
    assert_within(
        10,
        row.get("suspended"),
        printed(&profiled, "alive") - polled,
    );
}

#[test]
fn wall_time_is_whole_for_hundreds_of_threads() {
    let profiled = profile(&["--wall", "crowd"]);
    let naps = profiled.export.row("naps");
    assert_within(5, naps.get("wall"), printed(&profiled, "naps"));
    assert_within(10, naps.get("blocked"), naps.get("wall"));
}

#[test]
fn a_future_that_is_always_ready_is_never_suspended() {
    let export = profile(&["--wall", "never-suspends"]).export;
    assert_eq!(
        ["entries", "suspended"].map(|figure| export.row("timed::wall::ready").get(figure)),
        [20_000_000, 0]
    );
}

#[test]
fn latency_percentiles_are_within_two_percent() {
    let profiled = profile(&["--latency", "latency"]);
    let of = |name: &str| {
        profiled
            .export
            .list("latencies")
            .iter()
            .find(|row| row["name"] == name)
            .unwrap()
    };
    let takes = of("timed::latency::takes");
    assert_eq!(takes["count"], 2000);
    for figure in ["mean", "p50", "p95", "p99", "max"] {
        assert_within(
            2,
            takes[figure].as_u64().unwrap(),
            printed(&profiled, figure),
        );
    }
    for name in ["waits", "returns", "cancelled"] {
        let calls = of(&format!("timed::latency::{name}"));
        assert_eq!(calls["count"], 1);
        assert_within(2, calls["max"].as_u64().unwrap(), printed(&profiled, name));
    }
}
