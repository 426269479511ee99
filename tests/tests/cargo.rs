//! `cargo ccprof run` behaves as `cargo run --release` does.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::Command;

use ccprof_tests::{Export, Project, Run, host, shell};

fn centres(project: &Project, arguments: &[&str]) -> Vec<String> {
    project
        .profile(arguments)
        .export
        .entries()
        .into_keys()
        .collect()
}

fn configure(project: &Project, config: &str) {
    fs::create_dir_all(project.dir.join(".cargo")).unwrap();
    fs::write(project.dir.join(".cargo/config.toml"), config).unwrap();
}

#[test]
fn the_program_sees_what_it_sees_under_cargo_run() {
    let project = Project::fixture("workspace");
    configure(
        &project,
        "[build]\nrustflags = ['--cfg=flagged']\n[env]\nFROM_CONFIG = 'yes'",
    );
    let input = project.scratch().join("input");
    fs::write(&input, "some input").unwrap();
    let seen = |mut command: Command| {
        command
            .args(["-q", "--features", "extra", "--", "--open", "two words", ""])
            .arg(OsStr::from_bytes(b"\xff"));
        let finished = command
            .current_dir(project.dir.join("app/src"))
            .stdin(File::open(&input).unwrap())
            .succeed();
        assert_eq!(finished.stderr, "to stderr\n");
        let differs = |line: &str| {
            ["CCPROF_DIR=", "LD_LIBRARY_PATH=", "OUT_DIR="]
                .iter()
                .any(|name| line.starts_with(&format!("variable {name}")))
        };
        Vec::from_iter(
            finished
                .stdout
                .lines()
                .filter(|line| !differs(line))
                .map(str::to_owned),
        )
    };
    let (profiled, plain) = (
        seen(project.ccprof(&["run"])),
        seen(project.cargo(&["run", "--release"])),
    );
    assert_eq!(profiled, plain);
    for expected in [
        "extra true flagged true assertions false",
        "variable FROM_CONFIG=yes",
        "variable CARGO_PKG_VERSION=1.2.3",
    ] {
        assert!(
            profiled.iter().any(|line| line == expected),
            "no {expected}"
        );
    }
}

#[test]
fn targets_are_chosen_as_cargo_chooses_them() {
    let project = Project::fixture("workspace");
    // The build script calls the helper too, and is not counted.
    let export = project.profile(&[]).export;
    assert_eq!(
        export.entries(),
        [
            ("echo::main".to_owned(), 1),
            ("echo::main;helper::help".to_owned(), 1)
        ]
        .into()
    );
    assert_eq!(export.json["run"]["processes"], 1);
    assert_eq!(centres(&project, &["--bin", "second"]), ["second::main"]);
    assert_eq!(
        centres(&project, &["--example", "sample", "--target", &host()]),
        ["sample::main"]
    );
    assert_eq!(centres(&project, &["-p", "other"]), ["other::main"]);
    assert_eq!(
        centres(&project, &["--manifest-path", "other/Cargo.toml"]),
        ["other::main"]
    );
    assert!(
        project
            .profile(&["--profile", "dev"])
            .run
            .stdout
            .contains("assertions true")
    );

    assert_eq!(
        project
            .ccprof(&["run", "--bin", "third"])
            .fail_with("no bin target named `third`")
            .status
            .code(),
        Some(101)
    );
    project.ccprof(&["run", "--bin"]).fail_with("second");
    project
        .ccprof(&["run", "--target", "wasm32-wasip1"])
        .fail_with("cannot profile a program for wasm32-wasip1");
    project
        .ccprof(&["build", "-p", "helper"])
        .fail_with("no program was built");
    project
        .ccprof(&["run"])
        .current_dir(project.scratch())
        .fail_with("could not find `Cargo.toml`");
}

#[test]
fn the_users_runner_and_wrappers_still_run() {
    let project = Project::fixture("workspace").with_own_target_dir();
    let (log, script) = (project.dir.join("log"), project.dir.join("logging.sh"));
    let logged = |arguments: &[&str], variable: Option<&str>| {
        fs::write(&log, "").unwrap();
        // Something for a wrapper to compile.
        File::options()
            .append(true)
            .open(project.dir.join("other/src/main.rs"))
            .unwrap()
            .set_modified(std::time::SystemTime::now())
            .unwrap();
        let profiled = project.profile_with(&[&["-p", "other"], arguments].concat(), |command| {
            _ = command.envs(variable.map(|name| (name, &script)))
        });
        assert_eq!(
            profiled.complete().export.row("other::main").get("entries"),
            1
        );
        let log = fs::read_to_string(&log).unwrap();
        (log.contains("/other\n"), log.contains("--crate-name other"))
    };
    assert_eq!(logged(&[], None), (false, false));
    assert_eq!(logged(&[], Some("RUSTC_WRAPPER")), (false, true));
    assert_eq!(logged(&[], Some("RUSTC_WORKSPACE_WRAPPER")), (false, true));
    for key in [host(), "'cfg(unix)'".to_owned()] {
        for runner in ["'./logging.sh nice'", "['./logging.sh', 'nice']"] {
            let setting = format!("target.{key}.runner={runner}");
            configure(&project, "");
            assert_eq!(
                logged(&["--config", &setting], None),
                (true, false),
                "--config {setting}"
            );
            configure(
                &project,
                &format!("{setting}\nbuild.rustc-wrapper='./logging.sh'"),
            );
            assert_eq!(
                logged(&["--config", "term.verbose=false"], None),
                (true, true),
                "{setting}"
            );
        }
    }
}

#[test]
fn only_what_changed_is_rebuilt_and_plain_builds_are_left_alone() {
    let project = Project::fixture("workspace").with_own_target_dir();
    let compiled = |arguments: &[&str]| {
        let stderr = project.profile(arguments).run.stderr;
        Vec::from_iter(stderr.lines().filter_map(|line| {
            Some(
                line.trim()
                    .strip_prefix("Compiling ")?
                    .split(' ')
                    .next()?
                    .to_owned(),
            )
        }))
    };
    let sources = || {
        Command::new("find")
            .args([
                ".",
                "-type",
                "f",
                "!",
                "-name",
                "Cargo.lock",
                "-printf",
                "%p %s %T@\n",
            ])
            .current_dir(&project.dir)
            .succeed()
            .stdout
    };
    let before = sources();
    assert!(compiled(&[]).contains(&"helper".to_owned()));
    assert_eq!(sources(), before);
    let made = fs::read_dir(&project.target_dir)
        .unwrap()
        .map(|entry| entry.unwrap().file_name());
    assert_eq!(Vec::from_iter(made), ["ccprof"]);

    assert_eq!(compiled(&[]), [""; 0]);
    assert_eq!(compiled(&["--wall"]), ["app"]);
    fs::write(project.dir.join("shared/text.txt"), "edited").unwrap();
    assert_eq!(compiled(&["--wall"]), ["app"]);
    assert!(project.profile(&["--wall"]).run.stdout.contains("edited"));
}

#[test]
fn errors_warnings_and_panics_point_at_the_users_source() {
    let project = Project::fixture("workspace");
    let main = project.dir.join("other/src/main.rs");
    for body in ["let _: u8 = \"text\";", "{", "let unused = 1; panic!()"] {
        fs::write(
            &main,
            format!("#[ccprof_rt::cost_centre]\nfn main() {{\n    {body}\n}}\n"),
        )
        .unwrap();
        let said = |mut command: Command| {
            let finished = command.args(["-q", "-p", "other"]).finish();
            // A panic names its thread by number.
            (
                finished.status.code(),
                Vec::from_iter(
                    finished
                        .stderr
                        .lines()
                        .map(|line| line.rsplit(") panicked").next().unwrap().to_owned()),
                ),
            )
        };
        let (profiled, plain) = (
            said(project.ccprof(&["run"])),
            said(project.cargo(&["run", "--release"])),
        );
        assert_eq!(profiled, plain);
        assert!(
            profiled
                .1
                .iter()
                .any(|line| line.contains("other/src/main.rs:"))
        );
    }
}

#[test]
fn a_crate_that_compiles_only_plainly_loses_its_centres_and_nothing_else() {
    let project = Project::fixture("workspace");
    let source = "const N: u8 = ccprof_rt::scc!(\"constant\", 1);\n\
                  #[ccprof_rt::cost_centre]\nfn main() { println!(\"{}\", helper::help() + u32::from(N)); }";
    fs::write(project.dir.join("app/src/bin/second.rs"), source).unwrap();
    let profiled = project.profile_with(&["--bin", "second"], |_| {});
    assert_eq!(
        (profiled.run.status.code(), &*profiled.run.stdout),
        (Some(0), "43\n")
    );
    assert_eq!(
        profiled.export.entries(),
        [("helper::help".to_owned(), 1)].into()
    );
    assert!(profiled.export.notes()[0].starts_with("The crate `second` could not be instrumented"));
    assert_eq!(profiled.export.json["run"]["losses"][0], "centres");
    assert!(
        profiled.run.stderr.contains("warning: The crate `second`"),
        "{}",
        profiled.run.stderr
    );
}

/// A further attempt could overwrite the files of cargo's next run.
#[test]
fn a_crate_is_not_compiled_again_once_cargo_has_gone() {
    let project = Project::fixture("workspace");
    let log = project.dir.join("log");
    // Only a library tells cargo anything before it is done. The second raises a lint under ccprof alone,
    // and is tried with its centres, as it is, and without lints.
    let divides = "const N: u8 = option_env!(\"CCPROF_INSTRUMENT\").is_none() as u8;\n\
        pub fn one() -> u8 { 1 / N }";
    for (source, attempts) in [("pub fn one() {}", 1), (divides, 3)] {
        fs::write(project.dir.join("other/src/lib.rs"), source).unwrap();
        fs::write(&log, "").unwrap();
        // The extra descriptor keeps the output open until the last process has ended.
        let built = shell("exec cargo ccprof build -p other 9>&1", &project.dir)
            .env("CARGO_TARGET_DIR", &project.target_dir)
            .env("RUSTC_WRAPPER", project.dir.join("interrupting.sh"))
            .env("LAST_ATTEMPT", attempts.to_string())
            .finish();
        assert!(!built.status.success(), "{}", built.stderr);
        let made = fs::read_to_string(&log).unwrap().lines().count();
        assert_eq!(made, attempts, "{source}\n{}", built.stderr);
    }
}

#[test]
fn a_crate_without_a_prelude_is_profiled() {
    let project = Project::fixture("workspace");
    fs::write(
        project.dir.join("other/src/main.rs"),
        "#![no_implicit_prelude]\n#[::ccprof_rt::cost_centre]\nfn main() {}",
    )
    .unwrap();
    assert_eq!(centres(&project, &["-p", "other"]), ["other::main"]);
}

#[test]
fn thread_local_size_does_not_grow_with_the_number_of_centres() {
    let project = Project::fixture("workspace");
    let thread_local_size = |count: usize| {
        let calls = String::from_iter((0..count).map(|n| format!("ccprof_rt::scc!(\"{n}\", ());")));
        fs::write(
            project.dir.join("other/src/main.rs"),
            format!("fn main() {{ {calls} }}"),
        )
        .unwrap();
        assert_eq!(centres(&project, &["-p", "other"]).len(), count);
        let headers = Command::new("readelf")
            .arg("-lW")
            .arg(project.build(&["-p", "other"]))
            .succeed()
            .stdout;
        let segment = headers
            .lines()
            .find(|line| line.trim_start().starts_with("TLS"))
            .unwrap();
        // Its size in memory.
        segment.split_whitespace().nth(5).unwrap().to_owned()
    };
    assert_eq!(thread_local_size(1), thread_local_size(300));
}

#[test]
fn a_dependency_may_be_a_rust_dylib() {
    let export = Project::fixture("dynamic").profile(&[]).export;
    assert_eq!(export.row("dynamic::main;shared::work").counts(), [2, 2, 8]);
}

#[test]
fn a_loaded_library_records_beside_its_host() {
    let project = Project::fixture("workspace");
    let library = project.build(&["-p", "plugin"]);
    assert_eq!(library.file_name(), Path::new("libplugin.so").file_name());
    let dir = project.scratch();
    Command::new(project.build(&["--bin", "host"]))
        .arg(library)
        .env("CCPROF_DIR", &dir)
        .succeed();
    let export = Export::of(&dir);
    assert_eq!(export.row("host::main").get("entries"), 1);
    assert_eq!(export.row("plugin::work").counts(), [2, 2, 8]);
}

#[test]
fn the_runtime_builds_from_nothing_in_a_folder_with_a_comma() {
    let project = Project::fixture("manual").with_own_target_dir();
    let without_cache =
        |command: &mut Command| _ = command.env("XDG_CACHE_HOME", project.scratch());
    let run = project.profile_with(&[], without_cache).complete();
    assert_eq!(run.run.stdout, "1001\n");
}
