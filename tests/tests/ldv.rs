//! `--ldv`: lag, use, drag and void, against known biographies, a model and valgrind.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use ccprof_tests::{Dhat, Export, Profiled, Project, Run, ccprof, is_installed};
use serde_json::Value;

const STATES: [&str; 4] = ["lag", "use", "drag", "void"];

/// A run whose only censuses are its marks.
#[track_caller]
fn at_marks(project: &Project, arguments: &[&str], change: impl FnOnce(&mut Command)) -> Profiled {
    project.profile_with(&[&["--ldv"], arguments].concat(), |command| {
        change(command.env("CCPROF_CENSUS_MS", "1e9"))
    })
}

/// The states in which a stack's blocks were ever found.
#[track_caller]
fn states_of(export: &Export, path: &str) -> String {
    Vec::from_iter(
        STATES
            .into_iter()
            .filter(|state| export.row(path).get(state) > 0),
    )
    .join(" ")
}

fn figure(row: &Value, key: &str) -> u64 {
    row[key]
        .as_u64()
        .unwrap_or_else(|| panic!("no {key} in {row}"))
}

#[track_caller]
fn assert_states_add_up(export: &Export) {
    for census in export.list("censuses") {
        assert_eq!(
            STATES
                .map(|state| figure(census, state))
                .iter()
                .sum::<u64>(),
            figure(census, "live"),
            "{census}"
        );
    }
}

#[test]
fn known_biographies_are_classified_rightly_in_both_profiles() {
    let project = Project::fixture("heap");
    for profile in ["release", "dev"] {
        let run = at_marks(
            &project,
            &["--bin", "biographies", "--profile", profile],
            |_| {},
        )
        .complete();
        let cases = Vec::from_iter(
            run.run
                .stdout
                .lines()
                .map(|line| line.split_once(' ').unwrap()),
        );
        let found = |name| states_of(&run.export, &format!("biographies::{name}::make"));
        let wrong = Vec::from_iter(
            cases
                .iter()
                .map(|&(name, states)| (name, states, found(name)))
                .filter(|case| case.1 != case.2),
        );
        assert!(
            cases.len() == 49 && wrong.is_empty(),
            "{} cases in {profile}: {wrong:#?}",
            cases.len()
        );
        assert_states_add_up(&run.export);
        assert_eq!(run.export.json["run"]["heap"], "all");
    }
}

#[test]
fn blocks_that_valgrind_finds_never_read_are_void() {
    if !is_installed("valgrind") {
        return;
    }
    let project = Project::fixture("heap");
    project
        .cargo(&["build", "--release", "--bin", "biographies"])
        .succeed();
    let mut bytes_read = BTreeMap::<String, u64>::new();
    for (frames, point) in Dhat::run(&project.target_dir.join("release/biographies")).points {
        let maker = frames
            .iter()
            .find_map(|frame| frame.split(' ').find(|word| word.ends_with("::make")));
        maker.inspect(|maker| {
            *bytes_read.entry((*maker).to_owned()).or_default() += figure(&point, "rb")
        });
    }
    // DHAT cannot know of `used`.
    bytes_read.retain(|maker, bytes| *bytes == 0 && !maker.contains("declared"));
    assert!(bytes_read.len() >= 5, "{bytes_read:#?}");
    let export = at_marks(&project, &["--bin", "biographies"], |_| {})
        .complete()
        .export;
    for maker in bytes_read.keys() {
        assert_eq!(states_of(&export, maker), "void", "{maker}");
    }
}

/// A block in the model, with its times in eras.
#[derive(Default)]
struct Block {
    /// The era from which it had each size and stack.
    forms: Vec<(usize, u64, usize)>,
    reads: Vec<usize>,
    death: Option<usize>,
}

impl Block {
    /// GHC's table: its state, size and stack at the census that closes `era`.
    fn at(&self, era: usize) -> Option<(usize, u64, usize)> {
        let &(_, size, stack) = self
            .forms
            .iter()
            .rfind(|form| form.0 <= era)
            .filter(|_| self.death.is_none_or(|death| era < death))?;
        let state = match (self.reads.first(), self.reads.last()) {
            (Some(&first), _) if era < first => 0,
            (_, Some(&last)) if era <= last => 1,
            (Some(_), _) => 2,
            (None, _) => 3,
        };
        Some((state, size, stack))
    }
}

/// Steps for `fixtures/heap/src/bin/script.rs`, and the blocks that they make. It starts with two
/// censuses and ends with one.
fn random_script(seed: u64) -> (Vec<[u8; 4]>, Vec<Block>) {
    let mut random = fastrand::Rng::with_seed(seed);
    let (mut steps, mut era) = (vec![*b"c\0\0\0"; 2], 2);
    let (mut blocks, mut slots) = (Vec::<Block>::new(), BTreeMap::new());
    for _ in 0..1500 {
        let (slot, amount, place) = (random.u8(..40), random.u8(..), random.u8(..4));
        let form = (era, u64::from(amount).pow(2) + 1, usize::from(place / 2));
        let what = match (random.choice(*b"cffrrrsssww").unwrap(), slots.get(&slot)) {
            (b'c', _) => b'c',
            (_, None) => b'a',
            (what, Some(_)) => what,
        };
        match (
            what,
            slots.get(&slot).map(|&index: &usize| &mut blocks[index]),
        ) {
            (b'c', _) => era += 1,
            (b's', Some(block)) => block.forms.push(form),
            (b'r', Some(block)) => block.reads.push(era),
            (b'f', Some(block)) => (block.death, _) = (Some(era), slots.remove(&slot)),
            (_, Some(_)) => {}
            (_, None) => {
                slots.insert(slot, blocks.len());
                blocks.push(Block {
                    forms: vec![form],
                    ..Block::default()
                });
            }
        }
        steps.push([what, slot, amount, place]);
    }
    steps.push(*b"c\0\0\0");
    (steps, blocks)
}

#[test]
fn every_census_and_every_stack_agree_with_a_naive_model() {
    let project = Project::fixture("heap");
    let program = project.build(&["--ldv", "--bin", "script"]);
    for seed in 0..12 {
        let ((steps, blocks), folder) = (random_script(seed), project.scratch());
        fs::write(folder.join("script"), steps.concat()).unwrap();
        let mut command = Command::new(&program);
        command
            .arg(steps.len().to_string())
            .stdin(File::open(folder.join("script")).unwrap());
        command
            .env("CCPROF_DIR", &folder)
            .env("CCPROF_CENSUS_MS", "1e9")
            .succeed();
        let export = Export::of(&folder);
        assert_states_add_up(&export);

        let censuses = export.list("censuses");
        let mut byte_ns = [[0u128; 4]; 2];
        for (era, census) in censuses.iter().enumerate().skip(1) {
            // The second census has only the standard library's blocks, which last until the end.
            let mut expected = STATES.map(|state| figure(&censuses[1], state));
            for (state, size, stack) in blocks.iter().filter_map(|block| block.at(era)) {
                expected[state] += size;
                byte_ns[stack][state] += u128::from(
                    size * (figure(census, "time") - figure(&censuses[era - 1], "time")),
                );
            }
            if era + 1 < censuses.len() {
                assert_eq!(
                    STATES.map(|state| figure(census, state)),
                    expected,
                    "era {era} of seed {seed}"
                );
            }
        }
        for (stack, byte_ns) in byte_ns.into_iter().enumerate() {
            let found =
                STATES.map(|state| u128::from(export.row(&format!("stack {stack}")).get(state)));
            assert_eq!(
                found,
                byte_ns.map(|ns| (ns + 500_000) / 1_000_000),
                "stack {stack} of seed {seed}"
            );
        }
    }
}

#[test]
fn the_states_add_up_while_threads_race_with_the_census() {
    let export = Project::fixture("heap")
        .profile(&["--ldv", "--bin", "busy"])
        .export;
    assert!(
        export.list("censuses").len() > 2 && STATES.iter().all(|state| export.total(state) > 0)
    );
    assert_states_add_up(&export);
}

#[test]
fn drag_names_the_last_read_even_after_an_abort() {
    let project = Project::fixture("heap");
    let run = at_marks(&project, &["--bin", "drag"], |command| {
        _ = command.env("ABORT", "1")
    });
    assert!(!run.run.status.success());
    assert_eq!(
        ["table", "for C", "declared"].map(|path| states_of(&run.export, path)),
        ["use drag", "void", "lag use drag"]
    );
    let of_table = Vec::from_iter(
        run.export
            .list("last_uses")
            .iter()
            .filter(|last| Export::path(&last["stack"]) == "table"),
    );
    let [last] = of_table[..] else {
        panic!("{of_table:?}")
    };
    assert_eq!(
        (Export::path(&last["reader"]), figure(last, "drag")),
        ("drag::late".into(), run.export.row("table").get("drag"))
    );

    let report = ccprof(&["report", "--ldv"]).arg(&run.dir).succeed().stdout;
    let first_row = report
        .split_once("allocating stack\n")
        .unwrap()
        .1
        .lines()
        .take(3)
        .collect::<String>();
    for part in [
        "table",
        "100.0% of the drag follows a read at src/bin/drag.rs:15, under drag::late",
        "// the last use",
    ] {
        assert!(first_row.contains(part), "{report}");
    }
    assert!(
        ["ldv.svg", "lag.svg", "use.svg", "drag.svg", "void.svg"]
            .iter()
            .all(|file| run.dir.join(file).exists())
    );
}

#[test]
fn with_c_code_linked_void_and_drag_are_upper_bounds() {
    let run = at_marks(
        &Project::fixture("heap"),
        &["--bin", "drag", "--features=c"],
        |_| {},
    )
    .complete();
    assert_eq!(run.export.json["run"]["heap"], "of_rust");
    let report = ccprof(&["report", "--ldv"]).arg(&run.dir).succeed().stdout;
    assert!(
        report.contains("Drag and void are upper bounds") && report.contains("void ≤"),
        "{report}"
    );
}

#[test]
fn so_they_are_with_assembly_or_another_system_call() {
    let project = Project::fixture("heap");
    for program in ["by_assembly", "by_system_call"] {
        let run = at_marks(&project, &["--bin", program], |_| {}).complete();
        assert_eq!(run.export.json["run"]["heap"], "of_rust", "{program}");
    }
}

#[test]
fn a_dependencys_drop_is_no_use_however_paths_are_remapped() {
    let project = Project::fixture("heap");
    let flags = format!("--remap-path-prefix={}=/elsewhere", project.dir.display());
    let run = at_marks(&project, &["--bin", "borrowed"], |command| {
        _ = command.env("CARGO_ENCODED_RUSTFLAGS", flags)
    });
    assert_eq!(states_of(&run.export, "table"), "use drag");
    assert_eq!(run.export.json["run"]["heap"], "all");
    let report = ccprof(&["report", "--ldv"]).arg(&run.dir).succeed().stdout;
    assert!(
        report.contains("a read at src/bin/borrowed.rs:7"),
        "{report}"
    );
}

#[test]
fn a_drop_in_a_rust_dylib_is_no_use() {
    let run = at_marks(&Project::fixture("dynamic"), &[], |_| {}).complete();
    assert_eq!(states_of(&run.export, "dynamic::main;words"), "void");
    // The standard library is then a shared one, which has no barrier.
    assert_eq!(run.export.json["run"]["heap"], "of_rust");
}

#[test]
fn a_barrier_without_effect_is_noticed_and_nothing_is_called_void() {
    let project = Project::fixture("heap");
    let compiler = project.target_dir.join("rustc without passes");
    let script = "#!/bin/sh\nfor word; do shift; case $word in -Cpasses=*) ;; *) set -- \"$@\" \"$word\";; esac; done\nexec \"${FIXTURE_RUSTC:-rustc}\" \"$@\"\n";
    fs::create_dir_all(&project.target_dir).unwrap();
    fs::write(&compiler, script).unwrap();
    fs::set_permissions(&compiler, fs::Permissions::from_mode(0o755)).unwrap();

    let run = at_marks(&project, &["--bin", "drag"], |command| {
        _ = command.env("RUSTC", &compiler)
    });
    assert!(
        run.run.status.success()
            && run
                .run
                .stderr
                .contains("warning: The read barrier does not work"),
        "{}",
        run.run.stderr
    );
    assert!(run.export.notes()[0].contains("it saw no read in a program"));
    assert!(
        run.export
            .list("stacks")
            .iter()
            .all(|row| row["void"].is_null())
            && !run.dir.join("void.svg").exists()
    );
    assert!(
        run.export.row("declared").get("lag") > 0 && run.export.row("declared").get("drag") > 0
    );
    assert!(figure(&run.export.list("censuses")[0], "untracked") >= 1_001_000);
    assert!(
        ccprof(&["report", "--ldv"])
            .arg(&run.dir)
            .succeed()
            .stdout
            .contains("untracked")
    );
}

#[test]
fn tests_and_doctests_run_with_the_barrier() {
    let finished = Project::fixture("heap")
        .ccprof(&["test", "--ldv", "--release", "--doc"])
        .succeed();
    assert!(finished.stdout.contains("1 passed"), "{}", finished.stdout);
}

#[test]
fn a_link_error_is_the_users_alone() {
    let project = Project::fixture("heap");
    let source = "unsafe extern \"C\" { safe fn absent(); }\nfn main() { absent() }";
    fs::write(project.dir.join("src/bin/unlinked.rs"), source).unwrap();
    let failed = project
        .ccprof(&["build", "--ldv", "--bin", "unlinked"])
        .fail_with("absent");
    assert_eq!(
        failed.stderr.matches("undefined ").count(),
        1,
        "{}",
        failed.stderr
    );
}
