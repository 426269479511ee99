//! What `export` does and refuses, whatever the format.

use std::fs;
use std::process::Command;

use ccprof_tests::{Run, is_installed};

use crate::cases::CASES;

const FORMATS: [&str; 11] = [
    "folded",
    "json",
    "svg",
    "pprof",
    "speedscope",
    "callgrind",
    "dhat",
    "ghc-prof",
    "ghc-json",
    "hp",
    "memprof",
];

#[test]
fn an_export_replaces_an_earlier_one_with_the_bytes_that_stdout_gets() {
    let case = &CASES.everything;
    for format in FORMATS {
        let file = case.file(format, &["--hide=varied::spin"]);
        case.command(format).arg("-o").arg(&file).succeed();
        let printed = case.command(format).output().unwrap().stdout;
        assert!(fs::read(file).unwrap() == printed, "{format}");
    }
}

#[test]
fn every_export_holds_or_prints_the_notes_on_trust() {
    let notes = CASES.idle.export.json["run"]["notes"].to_string();
    assert!(notes.contains("No cost centre was entered"), "{notes}");
    let slowed = "`--ldv` slows every read";
    for format in FORMATS {
        // These have no times.
        let is_expected = !["dhat", "hp", "memprof"].contains(&format);
        let export = CASES.everything.command(format).succeed();
        let holds = |text: &str| text.contains(slowed);
        assert_eq!(
            holds(&export.stdout) || holds(&export.stderr),
            is_expected,
            "{format}"
        );
    }
}

#[test]
fn a_dash_stands_for_stdout() {
    let case = &CASES.everything;
    let printed = case.command("folded").args(["-o", "-"]).succeed().stdout;
    assert!(printed.starts_with("MAIN"), "{printed}");
}

#[test]
fn another_tools_file_is_never_replaced() {
    if !is_installed("go") {
        return;
    }
    let case = &CASES.plain;
    let ours = case.file("pprof", &[]);
    for (format, option) in [("pprof", "-proto"), ("callgrind", "-callgrind")] {
        let theirs = ours.with_file_name(format);
        Command::new("go")
            .args(["tool", "pprof", option, "-output"])
            .args([&theirs, &ours])
            .succeed();
        let before = fs::read(&theirs).unwrap();
        case.command(format)
            .arg("-o")
            .arg(&theirs)
            .fail_with("was not written by ccprof");
        assert_eq!(fs::read(&theirs).unwrap(), before);
    }
}

#[test]
fn a_missing_mode_is_named() {
    CASES
        .plain
        .command("hp")
        .fail_with("Run again with `--heap`");
    CASES
        .plain
        .command("hp")
        .arg("--chart=ldv")
        .fail_with("Run again with `--ldv`");
    CASES
        .one_thread
        .command("hp")
        .fail_with("`--thread` cannot be used");
    for format in FORMATS
        .into_iter()
        .filter(|format| !["json", "hp"].contains(format))
    {
        let failed = CASES
            .plain
            .command(format)
            .arg("--metric=wall")
            .fail_with("Run again with `--wall`");
        assert_eq!(failed.stdout, "");
    }
}

#[test]
fn an_option_that_a_format_cannot_honour_is_refused() {
    for (format, option, message) in [
        ("dhat", "--label=a=b", "--label needs --format pprof"),
        ("pprof", "--label=region", "expected KEY=VALUE"),
        ("pprof", "--label=a b=c", "a key has letters"),
        ("pprof", "--label==c", "a key has letters"),
        ("pprof", "--memprof-version=2", "needs --format memprof"),
        ("memprof", "--memprof-version=3", "possible values: 2, 4"),
        ("pprof", "--chart=heap", "--chart needs"),
        ("callgrind", "--invert", "--tree=caller"),
    ] {
        CASES.plain.command(format).arg(option).fail_with(message);
    }
}

#[test]
fn binary_is_not_written_to_a_terminal() {
    if !is_installed("script") {
        return;
    }
    // `script` gives the command a terminal of its own.
    let on_terminal = |format: &str, options: &str| {
        let export = CASES.plain.command(format);
        let words = [export.get_program()].into_iter().chain(export.get_args());
        let line = String::from_iter(words.map(|word| format!("'{}' ", word.display()))) + options;
        Command::new("script")
            .args(["--quiet", "--return", "--command", &line, "/dev/null"])
            .finish()
    };
    for (format, options) in [("pprof", ""), ("memprof", ""), ("pprof", "-o /dev/stdout")] {
        let refused = on_terminal(format, options);
        assert!(
            !refused.status.success() && refused.stdout.contains("is binary"),
            "{}",
            refused.stdout
        );
    }
    assert!(
        on_terminal("callgrind", "")
            .stdout
            .contains("# callgrind format")
    );
}
