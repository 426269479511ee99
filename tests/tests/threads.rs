//! Work that the standard library's threads do, or that is carried by hand.

use std::collections::BTreeMap;
use std::process::Command;

use ccprof_tests::{Export, Project, Run, host};

fn jobs(export: &Export) -> BTreeMap<String, [u64; 3]> {
    export
        .rows()
        .into_iter()
        .filter_map(|(path, row)| Some((path.strip_suffix(";job")?.to_owned(), row.counts())))
        .collect()
}

#[test]
fn work_is_charged_to_the_stack_that_handed_it_over() {
    let project = Project::fixture("threads");
    let expected = [
        ("plain", [1, 1, 1]),
        ("builder", [1, 1, 2]),
        ("scoped", [3, 3, 9]),
        ("outer;inner", [1, 1, 4]),
        ("starter", [1, 1, 5]),
        ("thunk", [1, 1, 6]),
        ("makes iterator", [4, 4, 3 * 7 + 100]),
        ("iterates", [3, 3, 24]),
        ("makes future", [1, 1, 9]),
        ("has destructor", [1, 1, 10]),
        ("drops", [2, 2, 111]),
    ];
    let expected = BTreeMap::from(expected.map(|(path, counts)| (path.to_owned(), counts)));
    // The thread hook is a symbol of its own, which each way of linking must keep.
    for (setting, rustflags) in [
        ("lto=false", ""),
        ("lto='thin'", ""),
        ("lto='fat'", ""),
        ("panic='abort'", "-Ctarget-feature=+crt-static"),
        ("lto=false", "-Clinker-features=-lld"),
    ] {
        let arguments = [
            "--config",
            &format!("profile.release.{setting}"),
            "--target",
            &host(),
            "hand-over",
        ];
        let profiled = project
            .profile_with(&arguments, |command| {
                _ = command.env("RUSTFLAGS", rustflags)
            })
            .complete();
        assert_eq!(jobs(&profiled.export), expected, "{setting} {rustflags}");
        let built = Export::of_with(&profiled.dir, &["--thread", "built"]);
        assert_eq!(built.total("entries"), 1);
        assert_eq!(built.row("builder;job").counts(), [1, 1, 2]);
    }
}

#[test]
fn a_hundred_thousand_threads_do_not_grow_the_recording() {
    let project = Project::fixture("threads");
    let program = project.build(&[]);
    for (kind, count, names) in [("unnamed", 100_000, 2), ("named", 5000, 257)] {
        let dir = project.scratch();
        Command::new(&program)
            .args([kind, &count.to_string()])
            .env("CCPROF_DIR", &dir)
            .succeed();
        let export = Export::of(&dir);
        assert_eq!(export.row("job").counts(), [count; 3]);
        let threads = export.list("threads").iter();
        let named = threads.filter(|it| it["name"] != "(unattributed)");
        assert_eq!(named.count(), names);
        let size = dir
            .read_dir()
            .unwrap()
            .next()
            .unwrap()
            .unwrap()
            .metadata()
            .unwrap()
            .len();
        assert!(
            size <= 512 << 10,
            "{count} {kind} threads left {size} bytes"
        );
    }
}

#[test]
fn measure_is_exact_when_profiled_and_none_when_plain() {
    let project = Project::fixture("threads");
    let profiled = project.profile(&["measure"]);
    let expected = [
        "nothing Some([0, 0, 0, 0])",
        "two Some([2, 2, 30, 5])",
        "outer Some([2, 2, 3, 2])",
        "recursion Some([2, 1, 16, 2])",
        "forced Some([1, 1])",
        "handed over Some([2, 4, 106])",
    ];
    assert_eq!(Vec::from_iter(profiled.run.stdout.lines()), expected);
    // The profile is as it would be without measuring.
    assert_eq!(
        profiled.export.row("measures;job").counts(),
        [8, 8, 10 + 20 + 1 + 2 + (1 << 20) + 40 + 50 + 1000]
    );
    assert_eq!(profiled.export.row("measures;recurses").get("entries"), 2);

    let plain = project.cargo(&["run", "--release", "measure"]).succeed();
    assert_eq!(
        plain
            .stdout
            .lines()
            .filter(|line| line.ends_with(" None"))
            .count(),
        expected.len()
    );
}
