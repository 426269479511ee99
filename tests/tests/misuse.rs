//! Each misuse of a macro gets one error, at the user's span, and the same in both builds.

use std::fs;

use ccprof_tests::{Finished, Project, Run, root};

#[test]
fn errors_name_the_place_and_the_remedy() {
    trybuild::TestCases::new().compile_fail("ui/*.rs");
}

/// Each error's message and place.
fn errors(build: &Finished) -> Vec<(&str, &str)> {
    let lines = || build.stderr.lines().map(str::trim);
    let pairs = lines().zip(lines().skip(1));
    pairs
        .filter(|(_, place)| place.starts_with("--> "))
        .collect()
}

#[test]
fn a_profiled_build_gives_the_same_errors() {
    let project = Project::fixture("shapes-unchanged");
    for (case, mistakes) in [
        ("arguments", 6),
        ("expressions", 7),
        ("items", 5),
        ("values", 11),
    ] {
        let source = fs::read(root().join(format!("tests/ui/{case}.rs"))).unwrap();
        fs::write(project.dir.join("src/main.rs"), source).unwrap();
        let plain = project.cargo(&["build"]).fail_with("could not compile");
        let profiled = project.ccprof(&["build"]).fail_with("could not compile");
        assert_eq!(errors(&plain).len(), mistakes, "{}", plain.stderr);
        assert_eq!(errors(&profiled), errors(&plain));
    }
}
