//! A runtime and a tool of different versions work together, or say what to install.

use std::fs;

use ccprof_tests::{Export, Run, ccprof, root};

use crate::support::*;

const TOOL: &str = env!("CARGO_PKG_VERSION");

/// Makes `folder` a `ccprof-rt` of this version, with today's source.
fn add_runtime(project: &BareProject, folder: &str, version: &str) {
    let (source, macros) = (
        root().join("ccprof-rt/src/lib.rs"),
        root().join("ccprof-macros"),
    );
    let manifest = format!(
        "package = {{ name = 'ccprof-rt', version = '{version}', edition = '2024' }}
        lib.path = {source:?}
        dependencies.ccprof-macros.path = {macros:?}"
    );
    project.write(&format!("{folder}/Cargo.toml"), &manifest);
}

#[test]
fn a_runtime_that_the_tool_cannot_serve_is_refused_before_the_build() {
    for (version, reason) in [
        ("99.0.0", "which is older"),
        ("0.0.1", "which cannot serve it"),
    ] {
        let project = BareProject::new("ccprof-rt.path = 'runtime'").beside(&project());
        add_runtime(&project, "runtime", version);
        let refusal = project.ccprof(&["run"]).fail_with(&format!(
            "this build has ccprof-rt {version}, and this is cargo-ccprof {TOOL}, {reason}; \
             run `cargo install cargo-ccprof --version {version}`"
        ));
        assert!(!refusal.stderr.contains("Compiling"), "{}", refusal.stderr);
    }
}

#[test]
fn two_runtimes_in_one_program_count_into_one_profile() {
    let current = root().join("ccprof-rt");
    let dependencies = format!("ccprof-rt.path = {current:?}\nlibrary.path = 'library'");
    let project = BareProject::new(&dependencies).beside(&project());
    add_runtime(&project, "older", &format!("{TOOL}-rc.1"));
    project.write(
        "library/Cargo.toml",
        "package = { name = 'library', edition = '2024' }\ndependencies.ccprof-rt.path = '../older'",
    );
    project.write(
        "library/src/lib.rs",
        "#[ccprof_rt::cost_centre] pub fn inner() {}",
    );
    project.write(
        "src/main.rs",
        "#[ccprof_rt::cost_centre] fn main() { library::inner() }",
    );
    project.ccprof(&["run", "-o", "out"]).succeed();
    let export = Export::of(&project.dir.path().join("out"));
    assert_eq!(export.row("bare::main;library::inner").get("entries"), 1);
}

#[test]
fn a_recording_of_another_format_names_the_tool_that_reads_it() {
    // The places of the header's version and release, and of the first record's version.
    const RELEASE: usize = 16;
    let Recorded { dir, .. } = every_mode().next().unwrap().record(&["work", "1"]);
    let file = &files_in(dir.path())[0];
    let original = fs::read(file).unwrap();
    assert!(original[RELEASE..].starts_with(TOOL.as_bytes()));
    for version in [8, 130] {
        let mut bytes = original.clone();
        bytes[version] += 1;
        bytes[RELEASE..][..8].copy_from_slice(b"99.1.2\0\0");
        fs::write(file, bytes).unwrap();
        let mut report = ccprof(&["report"]);
        report
            .arg(file)
            .fail_with("run `cargo install cargo-ccprof --version 99.1.2`");
    }
}
