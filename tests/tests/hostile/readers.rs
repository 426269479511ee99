//! Damaged recordings, by seeded mutation: no panic, hang or huge allocation, and no harm to the others.
//!
//! `FUZZ_BATCHES=1000` goes on for longer.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use ccprof_tests::{Export, Finished, Run, tool};
use fastrand::Rng;

use crate::support::*;

/// For each mode.
const BATCHES: u64 = 1;
const BATCH: usize = 120;
const HEADER: usize = 128;
const CHUNK: u8 = 29;

/// Each batch gets the next few of these.
const VIEWS: [&str; 16] = [
    "report",
    "export --format pprof",
    "report --tree",
    "export --format dhat",
    "report --heap",
    "export --format speedscope",
    "report --flat",
    "export --format callgrind",
    "report --ldv",
    "export --format ghc-prof",
    "report --values",
    "export --format svg --metric bytes",
    "report --advice",
    "export --format hp",
    "report --invert",
    "export --format memprof",
];

/// The part that is in use, and its records by kind, so that the rare kinds are hit as often as the rest.
struct Seed {
    bytes: Vec<u8>,
    kinds: Vec<Vec<std::ops::Range<usize>>>,
}

impl Seed {
    fn read(file: &Path) -> Self {
        let mut bytes = fs::read(file).unwrap();
        bytes.truncate(u64::from_ne_bytes(bytes.as_chunks().0[4]) as usize);
        let (mut kinds, mut start) = (BTreeMap::<_, Vec<_>>::new(), HEADER);
        while let Some(&[low, high, _, _, ref len @ ..]) = bytes[start..].first_chunk::<8>() {
            let end = start + u32::from_ne_bytes(*len) as usize;
            kinds.entry([low, high]).or_default().push(start..end);
            // A chunk holds further records, which zeros follow.
            start = if low == CHUNK { start + 64 } else { end };
            while bytes.get(start..start + 8) == Some(&[0; 8]) {
                start += 64;
            }
        }
        let mut kinds = Vec::from_iter(kinds.into_values());
        kinds.push(Vec::from_iter(std::iter::once(0..HEADER)));
        Self { bytes, kinds }
    }

    fn mutant(&self, random: &mut Rng) -> Vec<u8> {
        let mut bytes = self.bytes.clone();
        for _ in 0..random.usize(1..=3) {
            let kind = random.choice(&self.kinds).unwrap();
            let record = random.choice(kind).unwrap().clone();
            let reach = record
                .len()
                .min(*random.choice(&[64, 512, usize::MAX]).unwrap());
            let at = record.start + random.usize(..reach / 4) * 4;
            let number = match random.u8(..5) {
                0 => random.u64(..4),
                1 => random.u64(..40),
                2 => u64::MAX - random.u64(..2),
                3 => 1 << random.u32(..64),
                _ => random.u64(..),
            };
            match random.u8(..40) {
                0 => return bytes[..at].to_vec(),
                1..4 => bytes[record.start..][..2].copy_from_slice(&random.u16(..32).to_ne_bytes()),
                4..8 => bytes[at + random.usize(..4)] ^= 1 << random.u8(..8),
                8..22 => bytes[at..][..4].copy_from_slice(&(number as u32).to_ne_bytes()),
                _ => bytes[at & !7..][..8].copy_from_slice(&number.to_ne_bytes()),
            }
        }
        bytes
    }
}

/// With a gibibyte of addresses and a minute of CPU time. It may refuse, but only with its own error.
#[track_caller]
fn read_under_limits(words: &str, folder: &Path) -> Finished {
    let script = format!(r#"ulimit -v 1048576 -t 60; exec "$0" {words} "$1""#);
    let mut shell = Command::new("bash");
    let run = shell.args(["-ec", &script]).args([tool(), folder]).finish();
    let is_error = |line: &str| line.starts_with("error: ");
    let is_refusal = run.status.code() == Some(1) && run.stderr.lines().any(is_error);
    assert!(
        run.status.success() || is_refusal,
        "{words}: {}\n{}",
        run.status,
        run.stderr
    );
    run
}

#[test]
fn mutants_are_read_or_refused_and_spoil_no_other_recording() {
    let batches = std::env::var("FUZZ_BATCHES").map_or(BATCHES, |it| it.parse().unwrap());
    let mut random = Rng::with_seed(6);
    let mut views = VIEWS.into_iter().cycle();
    for program in every_mode() {
        let Recorded { dir, .. } = program.record(&["specimen"]);
        let seed = Seed::read(&files_in(dir.path())[0]);
        for batch in 0..batches {
            // Shown if the test fails, and then left there.
            let folder = scratch().keep();
            println!("batch {batch}: {}", folder.display());
            program.command(&["wide", "3"], &folder).succeed();
            for nth in 0..BATCH {
                fs::write(
                    folder.join(format!("{nth}.ccrec")),
                    seed.mutant(&mut random),
                )
                .unwrap();
            }
            let profile = folder.join("sum.ccprof");
            let merged = read_under_limits(&format!("merge -o {}", profile.display()), &folder);
            if merged.status.success() {
                let export = Export::of(&profile);
                assert_eq!(export.row("c2").get("entries"), 1);
                assert_noted(&export, "processes are missing");
                for view in views.by_ref().take(3) {
                    read_under_limits(view, &profile);
                }
            } else {
                // Each may be whole, and their sum too large.
                assert!(merged.stderr.contains("overflow"), "{}", merged.stderr);
                println!("refused");
            }
            fs::remove_dir_all(folder).unwrap();
        }
    }
}

#[test]
fn an_empty_recording_is_told_of_as_a_missing_process() {
    let program = every_mode().next().unwrap();
    let prelude = r#"cd "$CCPROF_DIR"; touch a.ccrec; head -c 65536 /dev/zero >b.ccrec"#;
    let export = program.record_after(prelude, &["work", "5"]).export;
    program.assert_steps(&export, 5);
    assert_noted(&export, "The costs of 2 of 3 processes are missing");
}

#[test]
fn a_pipe_or_a_folder_with_a_recordings_name_is_passed_over() {
    let program = every_mode().next().unwrap();
    let prelude = r#"mkfifo "$CCPROF_DIR/pipe.ccrec"; mkdir "$CCPROF_DIR/folder.ccrec""#;
    let export = program.record_after(prelude, &["work", "5"]).export;
    program.assert_steps(&export, 5);
    assert_noted(&export, "it is not a file");
}
