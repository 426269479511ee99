//! A project's own settings and build scripts do no harm.

use std::fs;

use ccprof_tests::{Export, Run, file_times, root};

use crate::support::*;

#[test]
fn a_build_script_records_nothing_and_strip_hides_no_function() {
    let runtime = format!("ccprof-rt.path = {:?}", root().join("ccprof-rt"));
    let project = BareProject::new(&format!(
        "{runtime}\n[build-dependencies]\n{runtime}\n[profile.release.package.bare]\nstrip = true"
    ))
    .beside(&project());
    project.write("build.rs", "#[ccprof_rt::cost_centre] fn main() {}");
    project.write(
        "src/main.rs",
        "#[inline(never)]
        fn unannotated() {
            (0..300_000_000u64).for_each(|n| _ = std::hint::black_box(n));
        }
        #[ccprof_rt::cost_centre]
        fn main() {
            unannotated();
        }",
    );
    let dir = scratch();
    let mut build = project.ccprof(&["build"]);
    let built = build.env("CCPROF_DIR", dir.path()).succeed().stdout;
    assert_eq!(files_in(dir.path()).len(), 0);

    let mut program = std::process::Command::new(built.trim_end());
    program.env("CCPROF_DIR", dir.path()).succeed();
    let json = Export::of(dir.path()).json.to_string();
    assert!(json.contains("bare::unannotated"), "{json}");
}

/// Cargo gives a `cdylib` no hash, so these builds compile crates of one name.
#[test]
fn builds_that_race_leave_the_sources_alone() {
    let project = BareProject::new(
        "[lib]\ncrate-type = ['cdylib', 'rlib']\n[profile.twin]\ninherits = 'dev'",
    );
    fs::remove_file(project.dir.path().join("src/main.rs")).unwrap();
    let module = "pub fn work(n: usize) -> Vec<u8> { vec![0; n] }\n";
    for n in 0..150 {
        project.write(&format!("src/m{n}.rs"), module);
    }
    let root = String::from_iter((0..150).map(|n| format!("pub mod m{n};\n")));
    let sources = project.dir.path().join("src");
    for round in 0..3 {
        project.write("src/lib.rs", &format!("{root}// {round}\n"));
        let before = file_times(&sources);
        std::thread::scope(|scope| {
            for profile in ["dev", "twin"] {
                let mut build = project.ccprof(&["build", "--quiet", "--profile", profile]);
                scope.spawn(move || assert_eq!(build.succeed().stderr, ""));
            }
        });
        assert_eq!(file_times(&sources), before);
    }
}

/// In this layout no program has a hash, and each crate has a folder of its own.
#[test]
fn cargos_new_layout_builds_programs_of_one_name_and_prints_only_those() {
    let project = BareProject::new("plugin.path = 'plugin'");
    project.write(
        "plugin/Cargo.toml",
        "[package]\nname = 'plugin'\nedition = '2024'\n[lib]\ncrate-type = ['cdylib', 'rlib']",
    );
    project.write("plugin/src/lib.rs", "pub fn one() -> u8 { 1 }");
    for (file, name) in [("src/main.rs", "binary"), ("examples/bare.rs", "example")] {
        let source = format!("fn main() {{ println!(\"{name} {{}}\", plugin::one()); }}");
        project.write(file, &source);
    }
    let mut build = project.ccprof(&["build", "--quiet", "--bins", "--examples"]);
    // A cargo that has these as defaults ignores the variables.
    for name in ["BUILD_DIR_NEW_LAYOUT", "NO_EMBED_METADATA"] {
        build.env(format!("CARGO_UNSTABLE_{name}"), "true");
    }
    let built = build.env("RUSTC_BOOTSTRAP", "1").succeed();
    assert_eq!(built.stderr, "");
    let run = |program| std::process::Command::new(program).succeed().stdout;
    let mut printed = Vec::from_iter(built.stdout.lines().map(run));
    printed.sort();
    assert_eq!(printed, ["binary 1\n", "example 1\n"]);
}
