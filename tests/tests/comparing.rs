//! Filters, `diff` and `check`, on the fixture whose versions differ by the amounts in its table.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use ccprof_tests::{Finished, Page, Project, Run, ccprof, file_times};
use tempfile::TempDir;

const FAILED: Option<i32> = Some(3);
const CANNOT_JUDGE: Option<i32> = Some(4);
const ERROR: Option<i32> = Some(1);

/// Holds an output folder for each run below.
fn runs() -> &'static Path {
    static RUNS: LazyLock<PathBuf> = LazyLock::new(|| {
        let (project, runs) = (Project::fixture("versions"), scratch().keep());
        for version in ["old", "new", "one", "mix"] {
            project
                .ccprof(&["run", "-o"])
                .arg(runs.join(version))
                .args(["--", version])
                .succeed();
        }
        runs
    });
    &RUNS
}

fn scratch() -> TempDir {
    TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap()
}

/// A command line without quotes, in the folder of the runs.
fn command(line: &str) -> Command {
    let mut command = ccprof(&Vec::from_iter(line.split(' ')));
    command.current_dir(runs());
    command
}

/// The lines under a heading, with single spaces.
#[track_caller]
fn section(text: &str, title: &str) -> Vec<String> {
    let (_, below) = text
        .split_once(&format!("{title}\n="))
        .unwrap_or_else(|| panic!("no {title} in {text}"));
    let lines = below.lines().skip(2).take_while(|line| !line.is_empty());
    lines
        .map(|line| Vec::from_iter(line.split_whitespace()).join(" "))
        .collect()
}

#[track_caller]
fn assert_ends(finished: &Finished, code: Option<i32>, message: &str) {
    let output = format!("{}{}", finished.stdout, finished.stderr);
    assert!(
        finished.status.code() == code && output.contains(message),
        "{}\n{output}",
        finished.status
    );
}

#[test]
fn what_cannot_be_seen_is_said() {
    let gate = command("diff old one --metric cpu --fail-above 5").finish();
    assert_ends(&gate, Some(0), "In cpu, the noise of");
    let hidden = command("report old --hide versions --hide legacy --hide bulk").finish();
    assert_ends(&hidden, Some(0), "that the filters leave have nothing");
}

#[test]
fn no_gate_passes_a_run_that_it_cannot_judge() {
    let (project, folder) = (Project::fixture("kept"), scratch());
    let at = |name: &str| folder.path().join(name);
    let record = |name: &str, arguments: &[&str], max_stacks: &str| {
        let mut run = project.ccprof(&["run", "-o"]);
        run.arg(at(name)).args(arguments);
        run.env("CCPROF_MAX_STACKS", max_stacks).finish();
    };
    record("whole", &["1", "1"], "100");
    record("panicked", &["1"], "100");
    record("overflowed", &["1", "1"], "6");
    record("cut-short", &["--repeat=3", "1"], "100");
    let program = project.build(&[]);
    for (name, arguments) in [("damaged", &["1", "1"][..]), ("recorded-panic", &["1"])] {
        let mut program = Command::new(&program);
        program.args(arguments).env("CCPROF_DIR", at(name)).finish();
    }
    fs::write(at("damaged/1-0.ccrec"), "no recording").unwrap();
    fs::write(at("ccprof-budgets.toml"), "[total]\nallocs = 1_000").unwrap();
    let gate = |line: &str| command(line).current_dir(folder.path()).finish();
    assert_ends(&gate("merge whole panicked -o merged"), Some(0), "");

    for (run, reason) in [
        ("panicked", "run exited with status 101"),
        ("recorded-panic", "run exited with status 101"),
        ("merged", "run exited with status 101"),
        ("overflowed", "run overflowed"),
        ("damaged", "run lacks the recording"),
        ("damaged/1-0.ccrec", "the run has no figures"),
        ("cut-short", "the number of repeats"),
    ] {
        for line in [
            format!("check {run}"),
            format!("check {run} --write --budgets written.toml"),
            format!("diff whole {run} --fail-above 1000 --hide parse"),
            format!("diff {run} whole --fail-above 0 --metric entries --markdown"),
        ] {
            assert_ends(&gate(&line), CANNOT_JUDGE, reason);
        }
    }
    assert!(!at("written.toml").exists());
    assert_ends(&gate("merge whole whole -o twice"), Some(0), "");
    let unequal = gate("diff twice whole --fail-above 0");
    assert_ends(&unequal, CANNOT_JUDGE, "different numbers of runs");
    let lacking = gate("diff whole whole --fail-above 0 --metric peak");
    assert_ends(&lacking, CANNOT_JUDGE, "did not measure peak");
    assert_ends(&gate("check whole"), Some(0), "passed");
    assert_ends(&gate("check merged --allow-ending 101"), Some(0), "passed");
    assert_ends(&gate("check merged --allow-ending 1"), CANNOT_JUDGE, "101");
    assert_ends(&gate("diff whole panicked"), Some(0), "status 101");
}

#[test]
fn filters_are_the_same_on_export_report_and_diff() {
    let folded = |filters: &str| {
        command(&format!(
            "export old --format folded --metric allocs {filters}"
        ))
        .succeed()
        .stdout
    };
    assert_eq!(
        folded("--focus parse"),
        "MAIN;versions::load;versions::parse 10\nMAIN;versions::render;versions::parse 4\n"
    );
    assert_eq!(
        folded("--focus render;parse --focus leg"),
        "MAIN;legacy 5\nMAIN;versions::render;versions::parse 4\n"
    );
    assert_eq!(
        folded("--focus parse --hide load --hide render"),
        "MAIN;versions::parse 14\n"
    );
    assert_eq!(
        folded("--focus versions --invert"),
        "MAIN;versions::parse;versions::load 10\nMAIN;versions::parse;versions::render 4\n"
    );

    let report = command("report old --focus parse --invert")
        .succeed()
        .stdout;
    assert!(report.contains(r#"Only the stacks that pass through "parse""#));
    let callers = section(&report, "Callers");
    let has_row = |rows: &[String], entries: &str, end: &str| {
        rows.iter()
            .any(|row| row.split(' ').any(|it| it == entries) && row.ends_with(end))
    };
    assert!(
        has_row(&callers, "14", " 14 1.37 KiB versions::parse"),
        "{report}"
    );
    assert!(
        has_row(&callers, "10", " 10 1000 B versions::load"),
        "{report}"
    );
    // The table by centre is not inverted.
    assert!(
        has_row(
            &section(&report, "Cost centres"),
            "1,400",
            "versions::parse"
        ),
        "{report}"
    );

    let diff = command("diff old new --metric allocs --focus parse --invert")
        .succeed()
        .stdout;
    assert_eq!(
        section(&diff, "Allocations"),
        [
            "grew 14 16 +2 +14.3% versions::parse",
            "grew 10 15 +5 +50.0% ← versions::load ← MAIN",
            "shrank 4 1 -3 -75.0% ← versions::render ← MAIN",
        ]
    );
    // A pattern need match on one side only.
    let diff = command("diff old new --metric allocs --focus legacy")
        .succeed()
        .stdout;
    assert_eq!(
        section(&diff, "Allocations"),
        ["vanished 5 0 -5 -100.0% MAIN;legacy"]
    );

    for start in ["report old", "export old --format json", "diff old new"] {
        command(&format!("{start} --hide prase")).fail_with(r#"did you mean "versions::parse"?"#);
    }
}

#[test]
fn a_diff_names_what_grew_appeared_shrank_and_vanished() {
    let diff = command("diff old new").succeed().stdout;
    assert_eq!(
        section(&diff, "Bytes allocated"),
        [
            "grew 1,000 1,500 +500 +50.0% MAIN;versions::load;versions::parse",
            "appeared 0 1,920 +1,920 from 0 MAIN;cache",
            "shrank 400 100 -300 -75.0% MAIN;versions::render;versions::parse",
            "vanished 100 0 -100 -100.0% MAIN;legacy",
        ]
    );
    let markdown = command("diff old new --markdown").succeed().stdout;
    assert!(
        markdown.contains("| appeared | 0 | 30 | +30 | from 0 | `MAIN;cache` |\n"),
        "{markdown}"
    );
    assert_ends(
        &command("diff old new --metric peak").finish(),
        ERROR,
        "old did not measure it",
    );
    assert_ends(
        &command("diff old absent --fail-above 0").finish(),
        ERROR,
        "absent",
    );
}

#[test]
fn the_gate_holds_the_total_and_every_stack_that_matters() {
    let gate = |line: &str| command(&format!("diff {line} --metric allocs")).finish();
    assert_ends(&gate("old old --fail-above 0"), Some(0), "The gate passed");
    // One allocation in a thousand: its stack is negligible, but the total is never.
    assert_ends(&gate("old one --fail-above 0"), FAILED, "allocs: (total)");
    assert_ends(&gate("old one --fail-above 1"), Some(0), "The gate passed");
    assert_ends(
        &gate("old one --fail-above 1 --negligible 0"),
        FAILED,
        "allocs: MAIN;versions::render\n",
    );
    assert_ends(
        &gate("one old --fail-above 0 --negligible 0"),
        Some(0),
        "The gate passed",
    );
    // The total stays, while a stack of 2% doubles.
    assert_ends(
        &gate("old mix --fail-above 99"),
        FAILED,
        "allocs: MAIN;versions::load;versions::parse",
    );
    assert_ends(
        &gate("old mix --fail-above 100"),
        Some(0),
        "The gate passed",
    );
    assert_ends(
        &gate("old mix --fail-above 99 --negligible 2.5"),
        Some(0),
        "The gate passed",
    );
    // A new stack grows by more than any limit.
    assert_ends(
        &gate("old new --fail-above 1000"),
        FAILED,
        "allocs: MAIN;cache",
    );
}

#[test]
fn a_diffs_folder_is_its_own() {
    let folder = scratch();
    let diff_into = |line: &str, folder: &Path| command(line).arg("-o").arg(folder).finish();
    fs::write(folder.path().join("notes.txt"), "mine").unwrap();
    assert_ends(
        &diff_into("diff old new --fail-above 5", folder.path()),
        FAILED,
        "FAILED",
    );
    let graph = fs::read_to_string(folder.path().join("diff-bytes.svg")).unwrap();
    for title in [
        "legacy [gone] (vanished: 100 → 0",
        "cache [new] (appeared: 0 → 1,920",
        "bulk (same: 100,000",
    ] {
        assert!(graph.contains(&format!("<title>{title}")), "{title}");
    }

    assert_ends(
        &diff_into("diff old new --metric allocs", folder.path()),
        Some(0),
        "MAIN;cache",
    );
    let names = file_times(folder.path()).into_keys();
    let names = Vec::from_iter(names.map(|path| path.file_name().unwrap().to_owned()));
    assert_eq!(
        names,
        [
            "diff-allocs.svg",
            "diff.md",
            "diff.txt",
            "notes.txt",
            "report.html"
        ]
    );

    fs::write(folder.path().join("diff.md"), "mine").unwrap();
    for (folder, message) in [
        (folder.path(), "not written by ccprof"),
        (&runs().join("new"), "holds a run's"),
    ] {
        let before = file_times(folder);
        assert_ends(&diff_into("diff old new", folder), ERROR, message);
        assert_eq!(file_times(folder), before);
    }
}

#[test]
fn time_changes_only_beyond_its_noise() {
    let project = Project::fixture("versions");
    let program = project.build(&[]);
    let record = |version: &str| {
        let folder = project.scratch();
        Command::new(&program)
            .arg(version)
            .env("CCPROF_DIR", &folder)
            .succeed();
        folder
    };
    let (even, slow) = (["even"; 4].map(record), record("slow"));
    let diff = |old: &Path, new: &Path| {
        // A loaded machine's speed varies by more than the default allows.
        let options = [
            "diff",
            "--metric",
            "cpu",
            "--fail-above",
            "0",
            "--drift",
            "40",
        ];
        ccprof(&options).args([old, new]).finish()
    };
    for (old, new) in even
        .iter()
        .flat_map(|old| even.iter().map(move |new| (old, new)))
    {
        assert_ends(&diff(old, new), Some(0), "The gate passed");
    }
    let slower = diff(&even[0], &slow);
    assert_ends(&slower, FAILED, "cpu: MAIN;north;fire");
    assert_eq!(
        section(&slower.stdout, "CPU time").len(),
        1,
        "{}",
        slower.stdout
    );
}

#[test]
fn written_budgets_pass_their_run_and_fail_for_one_allocation() {
    let folder = scratch();
    let file = folder.path().join("budgets.toml");
    let check = |line: &str| command(line).arg("--budgets").arg(&file).finish();
    assert_ends(&check("check old"), ERROR, "check --write");
    assert_ends(&check("check old --write"), Some(0), "wrote");
    let written = fs::read_to_string(&file).unwrap();
    assert!(written.contains(
        "[budget.\"versions::parse\"]\nindividual.bytes = 1_400\nindividual.allocs = 14\n"
    ));
    assert_ends(&check("check old"), Some(0), "none exceeded");
    let failure = check("check one");
    assert_ends(&failure, FAILED, "is 1 over the limit");
    assert_ends(&failure, FAILED, " 1  MAIN;versions::render\n");
    assert_ends(
        &check("check mix"),
        FAILED,
        r#"individual allocs of "versions::parse": 24 is 10 over the limit of 14"#,
    );
    assert_ends(&check("check new"), ERROR, r#"no centre matches "legacy""#);

    assert_ends(&check("check old --write --slack 10"), Some(0), "wrote");
    assert_ends(&check("check one"), Some(0), "none exceeded");

    let edited = written.replace("1_400", "2_000");
    fs::write(&file, &edited).unwrap();
    assert_ends(&check("check old --write"), ERROR, "ccprof did not write");
    assert_eq!(fs::read_to_string(&file).unwrap(), edited);
}

#[test]
fn budgets_are_by_centre_or_stack_and_their_faults_have_lines() {
    let folder = scratch();
    let below = folder.path().join("src");
    fs::create_dir(&below).unwrap();
    let check = |text: &str| {
        fs::write(folder.path().join("ccprof-budgets.toml"), text).unwrap();
        ccprof(&["check"])
            .arg(runs().join("old"))
            .current_dir(&below)
            .finish()
    };
    let met = "\u{feff}[total]\r\ncpu = '1 min'\r\n[budget.load]\r\nbytes = '1 kB'\r\nindividual.bytes = 0\r\nentries = 1\r\n";
    assert_ends(&check(met), Some(0), "4 limits");
    assert_ends(
        &check("[budget.'render;parse']\nallocs = 3"),
        FAILED,
        r#"ccprof-budgets.toml:2: inherited allocs of "render;parse": 4 is 1 over the limit of 3"#,
    );
    assert_ends(&check(""), ERROR, "toml:1: there are no budgets");
    assert_ends(
        &check("\n[budget.lod]\nallocs = 3"),
        ERROR,
        "toml:2: cannot use this pattern",
    );
    assert_ends(&check("[total]\n\nalloc = 3"), ERROR, "toml:3: unknown key");
    assert_ends(
        &check("[total]\npeak = '1 MiB'"),
        CANNOT_JUDGE,
        "The run did not measure peak",
    );
}

#[test]
fn the_documented_recipes_fail_a_change_that_allocates_more() {
    let project = Project::fixture("versions");
    let checkout = project.scratch();
    fs::create_dir(checkout.join("src")).unwrap();
    for name in ["Cargo.toml", "Cargo.lock", "src/main.rs"] {
        fs::copy(project.dir.join(name), checkout.join(name)).unwrap();
    }
    let shell = |script: &str| {
        let mut shell = ccprof_tests::shell(script, &checkout);
        shell.env("CARGO_TARGET_DIR", &project.target_dir);
        shell.env("BASE", "base").finish()
    };
    let commit = "git add -A; git commit -qm change";
    let [budgets, comparing] = ["docs/budgets.md", "docs/comparing.md"].map(Page::read);
    let set_up = budgets.block("Writing them from a run", "sh");
    assert_ends(
        &shell(&format!("git init -q\n{set_up}\n{commit}; git branch base")),
        Some(0),
        "wrote",
    );
    let (by_budgets, by_diff) = (budgets.block("In CI", "sh"), comparing.block("In CI", "sh"));
    assert_ends(&shell(by_budgets), Some(0), "none exceeded");

    let change = format!(r#"sed -i 's/unwrap_or("old"/unwrap_or("one"/' src/main.rs; {commit}"#);
    assert_ends(&shell(&change), Some(0), "");
    assert_ends(&shell(by_budgets), FAILED, "is 1 over the limit");
    assert_ends(&shell(by_diff), FAILED, "The gate FAILED");
    let comment = fs::read_to_string(checkout.join("target/comparison/diff.md")).unwrap();
    assert!(
        comment.contains("| grew | 0 | 1 | +1 | from 0 | `MAIN;versions::render` |"),
        "{comment}"
    );
}
