//! Projects without annotations: which functions get centres, and that nothing else changes.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;

use ccprof_tests::{Export, Project, Run, ccprof, file_times};

fn plain_output(project: &Project, program: &str) -> String {
    project
        .cargo(&["run", "--release", "--bin", program])
        .succeed()
        .stdout
}

fn append(project: &Project, file: &str, text: &str) {
    let path = project.dir.join(file);
    fs::write(&path, fs::read_to_string(&path).unwrap() + text).unwrap();
}

/// The last segment of each centre's name, in order.
fn functions(export: &Export) -> Vec<String> {
    let last = |path: String| path.rsplit([':', ';']).next().unwrap().to_owned();
    let mut names = Vec::from_iter(export.entries().into_keys().map(last));
    names.sort();
    names.dedup();
    names
}

#[test]
fn functions_are_found_wherever_they_are_written_and_the_rest_is_listed() {
    let project = Project::fixture("auto");
    let profiled = project.profile(&["--auto=all", "--auto-deps=outside_*"]);
    assert_eq!(profiled.run.stdout, plain_output(&project, "auto"));
    assert!(
        !profiled.run.stderr.contains("warning"),
        "{}",
        profiled.run.stderr
    );
    let outline = "
        1 $::main
          1 $::flat::file
          1 $::flat::inner::file
          1 $::flat::inline::deep::file
          1 $::folder::file
          1 $::folder::sibling::file
          1 $::shared::above
          1 $::system::file
          1 $::conditional::file
          1 $::included
          1 $::passed_on
          1 old::double
            1 old::bare::add
          1 old::Counter::get
        0 CAF
          1 outside_lib::buffer
            1 outside_lib::size";
    profiled.export.assert_entries("auto", outline);
    assert_eq!(
        profiled.export.row("CAF;outside_lib::buffer").counts(),
        [1, 1, 64]
    );

    let report = ccprof(&["report"]).arg(&profiled.dir).succeed().stdout;
    let listed = report.split_once("file, lines and cause\n").unwrap().1;
    let expected = "\
old/src/lib.rs:7: syntax that ccprof cannot parse
src/main.rs:19: functions inside a macro
src/main.rs:29: `include!` of generated code
src/main.rs:32: does not compile with a centre
src/main.rs:36: `const` or naked functions
";
    assert_eq!(listed, expected);
}

#[test]
fn panics_keep_their_lines_and_columns() {
    let project = Project::fixture("auto");
    let path = project.dir.join("src/bin/places.rs");
    let text = fs::read_to_string(&path).unwrap();
    let as_windows_saves_it = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for text in [as_windows_saves_it, format!("#!/usr/bin/env cargo\n{text}")] {
        fs::write(&path, text).unwrap();
        let profiled = project.profile(&["--auto=all", "--bin", "places"]);
        assert_eq!(profiled.run.stdout, plain_output(&project, "places"));
        assert_eq!(
            functions(&profiled.export),
            [
                "checked", "descend", "get", "guarded", "main", "short", "tabs", "é"
            ]
        );
    }
}

#[test]
fn the_default_rule_is_implied_drops_tiny_functions_and_keeps_a_tail_call_a_loop() {
    let project = Project::fixture("auto");
    let profiled = project.profile(&["--bin", "rule"]);
    assert_eq!(profiled.run.stdout, plain_output(&project, "rule"));
    let outline = "
        1 $::main
          1 $::fill
          3 $::copy
          3 $::odd
          1 $::finish
            1 $::digest
            1 $::label
          50000001 $::count_down";
    profiled.export.assert_entries("rule", outline);

    let all = project.profile(&["--bin", "rule", "--auto=all"]).export;
    assert_eq!(
        all.row("rule::main;rule::count_down;rule::mix")
            .get("entries"),
        50_000_000
    );
    assert_eq!(all.total("bytes"), profiled.export.total("bytes"));
    assert!(
        project
            .profile(&["--bin", "rule", "--no-auto"])
            .export
            .entries()
            .is_empty()
    );
}

#[test]
fn patterns_come_from_the_command_line_and_the_manifest() {
    let project = Project::fixture("auto");
    let chosen = |options: &[&str]| {
        functions(
            &project
                .profile(&[&["--bin", "rule"], options].concat())
                .export,
        )
    };
    assert_eq!(
        chosen(&["--auto-exclude=src/bin/", "--auto-include=rule::Grid::*"]),
        ["add", "at"]
    );

    let table = "[package.metadata.ccprof]\nauto = \"all\"\nauto-exclude = [\"Grid\", \"*i*\"]\nauto-include = \"main\"\n";
    append(&project, "Cargo.toml", table);
    assert_eq!(chosen(&[]), ["copy", "count_down", "label", "main", "odd"]);
    assert_eq!(chosen(&["--no-auto"]), ["main"]);

    let idle = project
        .profile(&["--bin", "rule", "--auto-exclude=nowhere"])
        .run
        .stderr;
    assert_eq!(idle.matches("matches no function").count(), 1, "{idle}");
    assert!(idle.contains("the pattern `nowhere`"));
    project
        .ccprof(&["run", "--auto-deps=outsid"])
        .fail_with("`outsid`, which is not in this build");
    append(&project, "Cargo.toml", "auto-dep = []\n");
    project
        .ccprof(&["run"])
        .fail_with("Cargo.toml: `auto-dep` is no setting");
}

#[test]
fn only_what_cargo_would_rebuild_is_rebuilt_and_nothing_of_the_users_is_written() {
    let project = Project::fixture("auto").with_own_target_dir();
    project.cargo(&["build", "--bin", "auto"]).succeed();
    let own_dir = project.target_dir.join("ccprof");
    let users_files = || {
        let mut files = file_times(&project.target_dir);
        files.retain(|path, _| !path.starts_with(&own_dir));
        (files, file_times(&project.dir))
    };
    let compiled = |options: &[&str]| {
        let messages = project.profile(options).run.stderr;
        let names = messages
            .lines()
            .filter_map(|line| line.trim().strip_prefix("Compiling ")?.split(' ').next());
        let mut names = Vec::from_iter(names);
        names.sort();
        names.join(" ")
    };

    let before = users_files();
    assert_eq!(compiled(&[]), "auto macros old outside-lib");
    assert_eq!(compiled(&[]), "");
    assert_eq!(compiled(&["--auto-deps=outside-lib"]), "auto outside-lib");
    assert_eq!(compiled(&["--auto-deps=outside-lib"]), "");
    assert_eq!(
        compiled(&["--auto-deps=outside-lib", "--auto=all"]),
        "auto old outside-lib"
    );
    compiled(&[]);
    assert_eq!(users_files(), before);

    for file in ["src/flat/inner.rs", "shared.rs", "src/included.rs"] {
        append(&project, file, "\n");
        assert_eq!(compiled(&[]), "auto", "{file}");
    }
}

#[test]
fn warnings_and_errors_are_the_plain_builds() {
    let project = Project::fixture("auto");
    let messages = |mut command: std::process::Command| {
        let finished = command
            .args(["--quiet", "--release", "--bin", "rule"])
            .finish();
        (finished.status.code(), finished.stderr)
    };
    let path = project.dir.join("src/bin/rule.rs");
    let clean = fs::read_to_string(&path).unwrap();
    for (fault, status) in [
        (
            "#[allow(dead_code)] fn late(unused: u8) -> String { 1.to_string() }\n",
            0,
        ),
        (
            "#[deny(dead_code)] fn denied() -> String { 1.to_string() }\n",
            101,
        ),
        (
            "#[allow(dead_code)] fn sum() -> String { (255u8 + 1).to_string() }\n",
            101,
        ),
        ("fn wrong() -> u8 { 1.to_string() }\n", 101),
        ("fn broken( {\n", 101),
    ] {
        fs::write(&path, clean.clone() + fault).unwrap();
        let plain = messages(project.cargo(&["build"]));
        assert!(
            plain.0 == Some(status) && plain.1.contains("--> src/bin/rule.rs"),
            "{plain:?}"
        );
        assert_eq!(messages(project.ccprof(&["build"])), plain);
    }
}

#[test]
fn futures_may_nest_as_deeply_as_in_a_plain_build() {
    const DEPTH: usize = 55;
    let project = Project::fixture("auto");
    let mut source = String::from("async fn level0() {}\n");
    for level in 1..=DEPTH {
        writeln!(
            source,
            "async fn level{level}() {{ level{}().await }}",
            level - 1
        )
        .unwrap();
    }
    let context = "std::task::Context::from_waker(std::task::Waker::noop())";
    writeln!(
        source,
        "fn main() {{ println!(\"{{:?}}\", std::pin::pin!(level{DEPTH}()).poll(&mut {context})); }}"
    )
    .unwrap();
    fs::write(project.dir.join("src/bin/deep.rs"), source).unwrap();
    let profiled = project.profile(&["--bin", "deep"]);
    assert_eq!(profiled.run.stdout, plain_output(&project, "deep"));
    assert_eq!(profiled.export.total("entries"), DEPTH as u64 + 2);
}

/// Each function's entries, by the last segment of its name.
fn entries_by_function(export: &Export) -> BTreeMap<String, u64> {
    let mut sums = BTreeMap::new();
    for (path, entries) in export.entries() {
        let name = path.rsplit([':', ';']).next().unwrap().to_owned();
        *sums.entry(name).or_default() += entries;
    }
    sums
}

#[test]
fn recursion_fits_the_stack_wherever_it_does_in_a_plain_build() {
    const N: u64 = 5_000_000;
    let project = Project::fixture("auto");
    let profile = |part| {
        let profiled = project.profile_with(
            &[
                "--bin=tails",
                "--auto-include=step,nested,around",
                "--",
                part,
            ],
            |_| {},
        );
        let plain = project
            .cargo(&["run", "--release", "--bin=tails", "--", part])
            .succeed();
        assert_eq!(profiled.run.stdout, plain.stdout, "{}", profiled.run.stderr);
        assert!(profiled.run.status.success());
        profiled.export
    };
    let losses = |export: &Export| export.json["run"]["losses"].to_string();

    let direct = profile("direct");
    let mut entries = entries_by_function(&direct);
    assert_eq!(entries.remove("main"), Some(1));
    assert_eq!(
        Vec::from_iter(entries.values()),
        [&(N + 1); 12],
        "{entries:?}"
    );
    let listed = direct.json["run"]["uninstrumented"].to_string();
    assert_eq!(listed.matches("tail calls").count(), 1, "{listed}");
    assert_eq!(losses(&direct), "null");

    let cycles = profile("cycles");
    let outline = format!(
        "
        1 $::main
          {more} $::mutual::ping
            {N} $::mutual::inner::Pong::pong
          {more} $::mutual::even
          {walked} $::mutual::evaluate
            {N} $::mutual::choose
          {more} <$::threaded::Even as $::threaded::State>::step
            {N} <$::threaded::Odd as $::threaded::State>::step
          {N} $::threaded::load
            {N} $::threaded::leaf",
        more = N + 1,
        walked = N + 3
    );
    cycles.assert_entries("tails", &outline);
    assert_eq!(losses(&cycles), r#"["stacks"]"#);

    let nested = profile("nested");
    assert_eq!(entries_by_function(&nested)["nested"], 9 * 29_000 + 2);
    assert_eq!(losses(&nested), "null");
}

#[test]
fn macros_see_the_users_text_and_the_files_that_they_declare_get_centres() {
    let project = Project::fixture("auto");
    let profiled = project.profile(&["--auto=all", "--bin", "seen"]);
    assert_eq!(profiled.run.stdout, plain_output(&project, "seen"));
    let outline = "
        1 $::main
          1 $::store::fill
            1 $::store::inner::below
          1 $::by_procedure::declared
          1 $::conditional::renamed
          1 $::with_an_item
          2 $::recursive";
    profiled.export.assert_entries("seen", outline);
    let listed = profiled.export.json["run"]["uninstrumented"].to_string();
    assert!(
        listed.contains("main.rs:32: a centre would change a `type_name`"),
        "{listed}"
    );
}

#[test]
fn a_linked_folder_keeps_its_own_neighbours() {
    let project = Project::fixture("auto");
    let elsewhere = project.scratch();
    fs::create_dir(elsewhere.join("linked")).unwrap();
    fs::write(elsewhere.join("data.txt"), "right").unwrap();
    let module = "pub fn text() -> &'static str {\n    include_str!(\"../data.txt\")\n}\n";
    fs::write(elsewhere.join("linked/mod.rs"), module).unwrap();
    let folder = project.dir.join("src/bin/links");
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join("data.txt"), "wrong").unwrap();
    fs::write(
        folder.join("main.rs"),
        "mod linked;\nfn main() { print!(\"{}\", linked::text()) }",
    )
    .unwrap();
    std::os::unix::fs::symlink(elsewhere.join("linked"), folder.join("linked")).unwrap();

    let profiled = project.profile(&["--auto=all", "--bin", "links"]);
    assert_eq!(
        (&*profiled.run.stdout, functions(&profiled.export)),
        ("right", vec!["main".into(), "text".into()])
    );
    assert_eq!(
        fs::read_to_string(elsewhere.join("linked/mod.rs")).unwrap(),
        module
    );
}
