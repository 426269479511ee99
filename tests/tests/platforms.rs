//! What can be seen of other platforms without running their programs. `.ci/platforms` runs the rest.

use std::path::PathBuf;

use ccprof_tests::{Project, Run, is_installed};

const LINUX: &str = "aarch64-unknown-linux-gnu";
const MACOS: &str = "aarch64-apple-darwin";
const WINDOWS: &str = "x86_64-pc-windows-msvc";

/// A compiler that has the standard library of each.
fn cross_compiler() -> Option<String> {
    let rustc = std::env::var("CROSS_RUSTC").unwrap_or("$CROSS_RUSTC".into());
    is_installed(&rustc).then_some(rustc)
}

#[test]
fn annotated_code_builds_everywhere() {
    let Some(rustc) = cross_compiler() else {
        return;
    };
    let project = Project::fixture("portable");
    for target in [LINUX, MACOS, WINDOWS] {
        let mut build = project.cargo(&["build", "--target", target]);
        build.env("RUSTC", &rustc).succeed();
    }
}

#[test]
fn a_plain_build_needs_only_the_runtime_and_its_macros() {
    let tree = Project::fixture("portable")
        .cargo(&["tree", "--prefix=none"])
        .succeed();
    let names = tree
        .stdout
        .lines()
        .filter_map(|line| line.split(' ').next());
    assert_eq!(
        Vec::from_iter(names),
        ["portable", "ccprof-rt", "ccprof-macros"]
    );
}

#[test]
fn a_profiled_build_for_macos_gets_as_far_as_the_linker() {
    let Some(rustc) = cross_compiler() else {
        return;
    };
    let project = Project::fixture("portable");
    let mut build = project.ccprof(&["build", "--target", MACOS]);
    let built = build.env("RUSTC", rustc).succeed();
    assert!(!built.stderr.contains("warning"), "{}", built.stderr);
    let library = std::fs::read(PathBuf::from(built.stdout.trim_end())).unwrap();
    let text = String::from_utf8_lossy(&library);
    for sign in ["__mod_init_func", "_thread_suspend", "ccprof-ticks"] {
        assert!(text.contains(sign), "{sign}");
    }
}

#[test]
fn what_a_platform_lacks_is_refused() {
    let project = Project::fixture("portable");
    let refused = |target, mode, message: &str| {
        let mut build = project.ccprof(&["build", "--target", target, mode]);
        let stderr = build.fail_with(message).stderr;
        assert!(
            stderr.contains(target) && stderr.lines().count() == 1,
            "{stderr}"
        );
    };
    for target in [LINUX, MACOS, "x86_64-apple-darwin"] {
        refused(target, "--ldv", "--ldv works on x86-64 Linux alone");
        refused(target, "--values", "--values works on x86-64 Linux alone");
    }
    for target in [WINDOWS, "i686-unknown-linux-gnu", "wasm32-wasip1"] {
        refused(target, "--auto", "ccprof records on Linux and macOS");
    }
}
