//! Seeded mutation of profile files, through every command that reads one. None may panic, or
//! pass the caps on memory and time. `CCPROF_FUZZ_SEEDS=100000` makes a long run of it.

use std::ffi::OsString;
use std::process::{Command, Stdio};

use crate::profile::{self, Merge, Profile, random};

const SEEDS_VARIABLE: &str = "CCPROF_FUZZ_SEEDS";
const CAPPED_VARIABLE: &str = "CCPROF_FUZZ_CAPPED";
const SEEDS: u64 = 600;
const MEMORY_KIB: u64 = 1 << 20;

#[test]
fn no_damaged_profile_makes_a_command_panic_hang_or_fill_the_memory() {
    let seeds = std::env::var(SEEDS_VARIABLE).map_or(SEEDS, |text| text.parse().unwrap());
    if std::env::var_os(CAPPED_VARIABLE).is_some() {
        let opened = (0..seeds).filter(|&seed| try_commands(seed)).count() as u64;
        // Otherwise the mutations would test only the decoder, or only the views.
        assert!(
            (seeds / 10..seeds * 9 / 10).contains(&opened),
            "{opened} of {seeds} opened"
        );
        return;
    }
    let caps = format!(
        "ulimit -v {MEMORY_KIB} && ulimit -t {} && exec \"$@\"",
        seeds / 2
    );
    let capped = Command::new("sh")
        .args(["-c", &caps, "sh"])
        .arg(std::env::current_exe().unwrap())
        .args([
            "--exact",
            "--nocapture",
            std::thread::current().name().unwrap(),
        ])
        .envs([(CAPPED_VARIABLE, "1"), ("RUST_BACKTRACE", "0")])
        .stdout(Stdio::null())
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&capped.stderr);
    let last = &said[said.rfind("seed ").expect("no seed was tried")..];
    assert!(capped.status.success(), "{}: {last}", capped.status);
}

/// Whether the file still opened.
fn try_commands(seed: u64) -> bool {
    let folder = tempfile::tempdir().unwrap();
    let [whole, damaged, merged] =
        ["whole", "damaged", "merged"].map(|name| folder.path().join(name).display().to_string());
    let mut merge = Merge::default();
    (0..=seed % 2).for_each(|part| merge.add(random::profile(seed % 16 + part)));
    let bytes = merge.finish().unwrap().to_bytes();
    std::fs::write(
        &damaged,
        profile::mutated(&bytes, &mut fastrand::Rng::with_seed(seed)),
    )
    .unwrap();
    std::fs::write(&whole, bytes).unwrap();

    let run = |words: &[&str]| {
        eprintln!("seed {seed}: {words:?}");
        _ = crate::dispatch(
            ["cargo-ccprof"]
                .iter()
                .chain(words)
                .map(OsString::from)
                .collect(),
        );
    };
    for what in ["app::a", "MAIN;app::b", "MAIN;**;app::b", "h"] {
        run(&["query", &damaged, what]);
    }
    let Ok(profile) = Profile::load(damaged.as_ref()) else {
        return false;
    };
    _ = crate::view::files(&profile);
    run(&["report", &damaged, "--advice", "--invert"]);
    run(&[
        "report", &damaged, "--focus", "app::a", "--hide", "app::b", "--run", "1",
    ]);
    run(&["report", &damaged, "--thread", "main"]);
    run(&["merge", &damaged, &whole, &damaged, "-o", &merged]);
    run(&["diff", &whole, &damaged]);
    for format in formats() {
        run(&["export", &damaged, "--format", format.get_name()]);
    }
    true
}

fn formats() -> Vec<clap::builder::PossibleValue> {
    let command = crate::commands::line::definition();
    let mut options = command.find_subcommand("export").unwrap().get_arguments();
    options
        .find(|option| option.get_id() == "format")
        .unwrap()
        .get_possible_values()
}
