//! A project's own settings and build scripts do no harm.

use ccprof_tests::{Export, Run, root};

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
