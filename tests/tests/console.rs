//! What every subcommand has in common: help, `--quiet`, colour, progress and closed pipes.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::fd::{FromRawFd, OwnedFd};
use std::path::Path;
use std::process::{Command, Stdio};
use std::ptr::{null, null_mut};

use ccprof_tests::{Project, Run, ccprof, root};

const ESCAPE: char = '\x1b';

/// A command line for each subcommand, in an order that works. `top` needs a terminal.
const USES: &[&[&str]] = &[
    &["test"],
    &["bench"],
    &["build"],
    &["build", "--message-format=json"],
    &["run", "-o", "first"],
    &["report", "first"],
    &["export", "first", "--format=json"],
    &["query", "first", "MAIN"],
    &["merge", "first", "first", "-o", "sum.ccprof"],
    &["diff", "first", "sum.ccprof"],
    &["check", "first", "--write"],
    &["check", "first"],
    &["completions", "bash"],
];

/// As `--help` lists them.
fn subcommands() -> Vec<String> {
    let help = ccprof(&["--help"]).succeed().stdout;
    let lines = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names = lines.map_while(|line| line.split_whitespace().next());
    names
        .filter(|name| *name != "help")
        .map(Into::into)
        .collect()
}

fn closed_pipe() -> Stdio {
    std::io::pipe().unwrap().1.into()
}

/// Its two ends: the one that shows what is written, and the one for a program.
#[allow(unsafe_code)]
fn terminal() -> (File, OwnedFd) {
    let (mut screen, mut device) = (0, 0);
    // SAFETY: it fills in two descriptors, which nothing else owns; the other arguments may be null.
    unsafe {
        assert_eq!(
            libc::openpty(&mut screen, &mut device, null_mut(), null(), null()),
            0
        );
        let ends = (File::from_raw_fd(screen), OwnedFd::from_raw_fd(device));
        // The copies are closed on `exec`.
        (ends.0.try_clone().unwrap(), ends.1.try_clone().unwrap())
    }
}

/// Starts a command with a terminal for its stderr.
fn on_terminal(mut command: Command) -> (File, std::process::Child) {
    let (screen, device) = terminal();
    command.env("TERM", "xterm").stderr(device);
    (screen, command.spawn().unwrap())
}

fn rest_of(mut screen: File) -> String {
    let mut shown = Vec::new();
    // A terminal that has no program left gives an error, not an end.
    _ = screen.read_to_end(&mut shown);
    String::from_utf8(shown).unwrap()
}

#[test]
fn every_subcommand_has_examples_and_takes_the_common_options() {
    let names = subcommands();
    assert!(names.len() >= 12, "{names:?}");
    for name in &names {
        assert!(
            name == "top" || USES.iter().any(|words| words[0] == name),
            "{name}"
        );
        let help = |colour| {
            ccprof(&[name, "--quiet", "--color", colour, "--help"])
                .succeed()
                .stdout
        };
        let plain = help("never");
        let (_, examples) = plain.split_once("\nExamples:\n").unwrap();
        assert!(
            examples.contains(&format!("cargo ccprof {name}")),
            "{plain}"
        );
        assert!(
            !plain.contains(ESCAPE) && help("always").contains(ESCAPE),
            "{name}"
        );
        let unread = ccprof(&[name, "--help"]).stdout(closed_pipe()).succeed();
        assert_eq!(unread.stderr, "", "{name}");
    }
}

#[test]
fn every_subcommand_can_be_quiet_and_outlives_its_readers() {
    let project = Project::fixture("silent");
    for words in USES {
        let quietly = || project.ccprof(&[&["--quiet"], *words].concat());
        assert_eq!(quietly().succeed().stderr, "", "{words:?}");
        assert_eq!(
            quietly().stdout(closed_pipe()).succeed().stderr,
            "",
            "{words:?}"
        );
        let mut aloud = project.ccprof(words);
        // Cargo itself fails when it cannot print.
        aloud.env("CARGO_TERM_QUIET", "true");
        aloud.stdout(closed_pipe()).stderr(closed_pipe()).succeed();
    }
}

#[test]
fn an_error_keeps_its_status_when_nobody_reads_it() {
    for (words, code) in [(["report", "/no/such"], 1), (["report", "--no-such"], 2)] {
        let finished = ccprof(&words).stderr(closed_pipe()).finish();
        assert_eq!(finished.status.code(), Some(code));
    }
}

#[test]
fn colour_follows_the_option_then_cargos_variable_then_no_color() {
    let (no_color, never) = (("NO_COLOR", "1"), ("CARGO_TERM_COLOR", "never"));
    let cases: [(&[&str], &[_], bool); 7] = [
        (&[], &[], true),
        (&[], &[no_color], false),
        (&[], &[("NO_COLOR", "")], true),
        (&[], &[never], false),
        (&[], &[no_color, ("CARGO_TERM_COLOR", "always")], true),
        (&["--color=never"], &[], false),
        (&["--color", "always"], &[no_color, never], true),
    ];
    // An error of the tool's, and one of the parser's.
    for mistake in ["/no/such", "--no-such"] {
        for (options, variables, has_colour) in cases {
            let mut command = ccprof(&[&["report", mistake], options].concat());
            for name in ["NO_COLOR", "CLICOLOR", "CLICOLOR_FORCE"] {
                command.env_remove(name);
            }
            command.envs(variables.iter().copied());
            let (screen, mut child) = on_terminal(command);
            let shown = rest_of(screen);
            child.wait().unwrap();
            assert!(shown.contains("error:"), "{shown}");
            assert_eq!(
                shown.contains(ESCAPE),
                has_colour,
                "{options:?} {variables:?}"
            );
        }
    }
}

/// A merge of three inputs, which lasts until the second, a named pipe, is written.
fn slow_merge(folder: &Path, options: &[&str]) -> Command {
    fs::create_dir(folder).unwrap();
    let sample = root().join("cargo-ccprof/src/profile/samples/v1-server.ccprof");
    fs::copy(sample, folder.join("ready")).unwrap();
    Command::new("mkfifo").arg(folder.join("slow")).succeed();
    let mut merge = ccprof(&["merge", "ready", "slow", "ready", "-o", "sum.ccprof"]);
    merge.args(options).current_dir(folder);
    merge
}

#[test]
fn long_work_shows_progress_only_on_a_terminal() {
    let scratch = tempfile::tempdir().unwrap();
    let folders = ["piped", "quiet", "shown"].map(|name| scratch.path().join(name));
    let piped = slow_merge(&folders[0], &[])
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let (quiet_screen, mut quiet) = on_terminal(slow_merge(&folders[1], &["--quiet"]));
    let (mut screen, mut shown) = on_terminal(slow_merge(&folders[2], &[]));

    let mut text = Vec::new();
    while !String::from_utf8_lossy(&text).contains("Merging, input 2 of 3 (") {
        let mut byte = [0];
        screen.read_exact(&mut byte).unwrap();
        text.extend(byte);
    }
    for folder in &folders {
        let profile = fs::read(folder.join("ready")).unwrap();
        let mut pipe = File::options()
            .write(true)
            .open(folder.join("slow"))
            .unwrap();
        fs::remove_file(folder.join("slow")).unwrap();
        fs::write(folder.join("slow"), &profile).unwrap();
        // The tool may only be looking at the first bytes, and then opens the file again.
        _ = pipe.write_all(&profile);
    }
    assert!(rest_of(screen).ends_with("\r\x1b[K"));
    assert_eq!(rest_of(quiet_screen), "");
    assert_eq!(piped.wait_with_output().unwrap().stderr, b"");
    assert!(quiet.wait().unwrap().success() && shown.wait().unwrap().success());
}
