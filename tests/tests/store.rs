//! Profiles that are kept: what they hold, looking things up in them, and merging them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use ccprof_tests::{Export, Project, Run, ccprof, is_installed};
use serde_json::{Value, json};

fn query(profile: &Path, what: &str) -> Value {
    let answer = ccprof(&["query", "--json"])
        .arg(profile)
        .arg(what)
        .succeed();
    serde_json::from_str(&answer.stdout).unwrap()
}

fn merge(inputs: &[&Path], output: &Path) -> PathBuf {
    ccprof(&["merge", "-o"]).arg(output).args(inputs).succeed();
    output.to_owned()
}

fn holds(file: &Path, text: &str) -> bool {
    String::from_utf8_lossy(&fs::read(file).unwrap()).contains(text)
}

#[test]
fn a_query_gives_a_function_or_a_stack_under_ids_that_survive_a_move() {
    let project = Project::fixture("kept");
    let before = project.profile(&["--", "3", "0"]);
    let lex = query(&before.dir, "lex");
    assert_eq!(
        [&lex["function"], &lex["stack_count"]],
        [&json!("kept::lex"), &json!(2)]
    );
    assert_eq!(
        [&lex["individual"]["entries"], &lex["individual"]["bytes"]],
        [4, 40]
    );
    let parse = query(&before.dir, "MAIN;kept::parse");
    assert_eq!(
        [&parse["individual"]["bytes"], &parse["inherited"]["bytes"]],
        [300, 330]
    );
    assert_eq!(query(&before.dir, "parse;lex")["individual"]["entries"], 3);
    assert!(parse["individual"].get("peak").is_none());

    let ask = |what| ccprof(&["query", before.dir.to_str().unwrap(), what]);
    assert!(
        ask("lex")
            .succeed()
            .stdout
            .contains("MAIN;kept::parse;kept::lex")
    );
    ask("kept").fail_with("2 functions match");
    ask("absent").fail_with("no centre matches");
    ask("parser").fail_with(r#"did you mean "kept::parse""#);
    ask("lex;parse").fail_with(r#"no stack ends in "lex;parse""#);
    ask("MAIN;**").fail_with("functions match");
    for (pattern, stacks, entries) in [("parse;**;lex", 1, 3), ("MAIN;**;lex", 2, 4)] {
        let matches = query(&before.dir, pattern);
        assert_eq!(
            [&matches["stack_count"], &matches["individual"]["entries"]],
            [stacks, entries]
        );
    }

    let source = project.dir.join("src/main.rs");
    fs::write(
        &source,
        "\n".repeat(20) + &fs::read_to_string(&source).unwrap(),
    )
    .unwrap();
    let after = project.profile(&["--heap", "--", "5", "2"]);
    assert_eq!(
        query(&after.dir, lex["id"].as_str().unwrap())["individual"]["entries"],
        6
    );
    assert_eq!(
        query(&after.dir, parse["id"].as_str().unwrap())["individual"]["entries"],
        5
    );
}

#[test]
fn a_profile_holds_its_build_and_its_source_but_no_environment() {
    if !is_installed("git") {
        return;
    }
    let project = Project::fixture("kept");
    let git = |arguments: &[&str]| {
        let mut git = Command::new("git");
        git.args([
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.invalid",
        ]);
        git.args(arguments)
            .current_dir(&project.dir)
            .succeed()
            .stdout
            .trim()
            .to_owned()
    };
    git(&["init"]);
    git(&["add", "src"]);
    git(&["commit", "--no-gpg-sign", "-m", "Start"]);
    let commit = git(&["rev-parse", "HEAD"]);

    let with_secret = |command: &mut Command| _ = command.env("SECRET_NAME", "secret-value");
    let run = project
        .profile_with(&["--wall", "--", "1", "0"], with_secret)
        .complete();
    let origin = &run.export.json["run"]["origins"][0];
    assert_eq!(
        [&origin["commit"], &origin["modes"]],
        [&json!(commit), &json!(["wall"])]
    );
    let rustc = Command::new("rustc").arg("--version").succeed().stdout;
    assert!(
        origin["toolchain"]
            .as_str()
            .unwrap()
            .starts_with(rustc.trim())
    );
    let file = run.dir.join("profile.ccprof");
    assert!(!holds(&file, "SECRET_NAME") && !holds(&file, "secret-value"));
    assert!(holds(&file, "a line to quote"));

    let source = project.dir.join("src/main.rs");
    fs::write(&source, fs::read_to_string(&source).unwrap() + "\n").unwrap();
    let recordings = project.scratch();
    Command::new(project.build(&[]))
        .args(["1", "0"])
        .env("CCPROF_DIR", &recordings)
        .succeed();
    assert_eq!(
        Export::of(&recordings).json["run"]["origins"][0]["commit"],
        commit + "-dirty"
    );

    fs::remove_dir_all(project.dir.join(".git")).unwrap();
    fs::remove_file(source).unwrap();
    let copy = merge(&[&file], &project.scratch().join("copy"));
    assert!(holds(&copy, "a line to quote"));
    ccprof(&["merge", "--no-source", "-o"])
        .args([&copy, &copy])
        .succeed();
    assert!(!holds(&copy, "a line to quote"));
    assert_eq!(Export::of(&copy).row("kept::parse").get("bytes"), 100);
}

#[test]
fn profiles_and_recordings_merge_to_one_file_in_any_order() {
    let project = Project::fixture("kept");
    let [a, b] = [["2", "1"], ["3", "2"]]
        .map(|[calls, depth]| project.profile(&["--heap", "--", calls, depth]));
    let (a, b, c) = (&*a.dir, &*b.dir.join("profile.ccprof"), &*project.scratch());
    Command::new(project.build(&["--heap"]))
        .args(["4", "0"])
        .env("CCPROF_DIR", c)
        .succeed();

    let out = project.scratch();
    let flat = merge(&[a, b, c, a], &out.join("flat"));
    let nested = merge(
        &[
            &merge(&[c, a], &out.join("left")),
            &merge(&[a, b], &out.join("right")),
        ],
        &out.join("nested"),
    );
    assert!(fs::read(&flat).unwrap() == fs::read(nested).unwrap());
    let sum = Export::of(&flat);
    assert_eq!(sum.row("kept::parse;kept::lex").get("bytes"), 110);
    assert_eq!(
        [sum.row("a").get("entries"), sum.row("a;b").get("entries")],
        [3, 1]
    );
    let peak = |export: Export| export.json["peak"]["bytes"].as_u64().unwrap();
    assert_eq!(
        peak(Export::of_with(&flat, &["--run", "4"])),
        peak(Export::of(c))
    );
    assert_eq!(
        Some(peak(sum)),
        [a, b, c]
            .map(|input| peak(Export::of(input)))
            .into_iter()
            .max()
    );

    let (cut, whole) = (out.join("cut"), fs::read(b).unwrap());
    fs::write(&cut, &whole[..whole.len() / 2]).unwrap();
    let kept = fs::read(&flat).unwrap();
    ccprof(&["merge", "-o"])
        .args([&flat, a, &cut])
        .fail_with("cut: the file is cut short");
    assert!(fs::read(&flat).unwrap() == kept);
    ccprof(&["merge", "-o"])
        .args([b, a])
        .fail_with("would be lost");
    assert!(fs::read(b).unwrap() == whole);
    fs::write(&cut, "notes").unwrap();
    ccprof(&["merge", "-o"])
        .args([&cut, a])
        .fail_with("was not written by ccprof");
}

#[test]
fn more_inputs_take_no_more_memory() {
    let project = Project::fixture("kept");
    let run = project.profile(&["--", "0", "5"]);
    let most_kib = |inputs: usize| {
        let mut merge = ccprof(&["merge", "-o"]);
        merge
            .arg(project.scratch().join("sum"))
            .args(vec![&run.dir; inputs]);
        #[expect(clippy::zombie_processes, reason = "wait4 reaps it")]
        let child = merge.stdin(Stdio::null()).spawn().unwrap();
        let mut status = 0;
        #[expect(unsafe_code)]
        // SAFETY: `rusage` holds only integers, and both pointers are to live variables.
        let usage = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            libc::wait4(child.id().cast_signed(), &mut status, 0, &mut usage);
            usage
        };
        assert_eq!(status, 0);
        usage.ru_maxrss
    };
    // Each input's 8,801 stacks take over a mebibyte.
    let (few, many) = (most_kib(4), most_kib(64));
    assert!(many < few + 16 * 1024, "{few} KiB, then {many} KiB");
}
