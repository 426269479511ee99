//! Real shells complete `cargo ccprof …`, and go on completing the rest of cargo.

use std::fs;
use std::process::Command;

use ccprof_tests::{Run, ccprof, is_installed};

/// What is typed before Tab, and one thing that the shell must offer.
const CASES: [(&str, &str); 5] = [
    ("cargo ccprof rep", "report"),
    ("cargo ccprof run --hea", "--heap"),
    ("cargo ccprof export --format spee", "speedscope"),
    ("cargo ccprof merge --qui", "--quiet"),
    ("cargo own", "own-subcommand"),
];

/// `program` stands in for cargo's own completion, loads `_cargo-ccprof` from the working folder,
/// and prints what the shell offers for the line in `TYPED`.
fn check(shell: &str, options: &[&str], program: &str) {
    if !is_installed(shell) {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let script = ccprof(&["completions", shell]).succeed().stdout;
    fs::write(folder.path().join("_cargo-ccprof"), script).unwrap();
    for (typed, offer) in CASES {
        let mut command = Command::new(shell);
        command
            .args(options)
            .args(["-c", program])
            .current_dir(&folder);
        let offered = command
            .env("TYPED", typed)
            .env("HOME", folder.path())
            .succeed();
        assert!(
            offered.stdout.contains(offer),
            "{typed}: {}\n{}",
            offered.stdout,
            offered.stderr
        );
    }
}

#[test]
fn bash() {
    let program = r#"
        _cargo() { COMPREPLY=($(compgen -W own-subcommand -- "$2")); }
        complete -F _cargo cargo
        source ./_cargo-ccprof
        source ./_cargo-ccprof
        COMP_WORDS=($TYPED)
        COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        registered=($(complete -p cargo))
        "${registered[2]}" cargo "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        echo "${COMPREPLY[@]}"
    "#;
    check("bash", &["--norc"], program);
}

#[test]
fn fish() {
    let program = "
        complete -c cargo -a own-subcommand
        source _cargo-ccprof
        complete --do-complete $TYPED
    ";
    check("fish", &["--no-config"], program);
}

/// zsh completes only in its line editor, so this types into a second one.
#[test]
fn zsh() {
    let program = r#"
        print -r '
            fpath=($PWD $fpath)
            autoload compinit && compinit -u -D
            _cargo() { _arguments "1: :(ccprof own-subcommand)" "*:: :{_cargo-\$words[1]}" }
            compdef _cargo cargo
            cargo() { print -r -- "$@" > completed }
        ' > setup
        zmodload zsh/zpty
        zpty inner zsh -f -i
        zpty -w inner "source ./setup"
        zpty -w inner "$TYPED"$'\t; exit'
        zpty -r inner >&2
        cat completed
    "#;
    check("zsh", &["-f"], program);
}
