//! Cargo's configuration, wherever it is written, means what it means to cargo.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use ccprof_tests::{Run, host};

use crate::support::*;

fn write_script(project: &BareProject, path: &str, body: &str) {
    project.write(path, &format!("#!/bin/sh\n{body}\n"));
    let executable = fs::Permissions::from_mode(0o755);
    fs::set_permissions(project.dir.path().join(path), executable).unwrap();
}

#[test]
fn included_files_give_the_runner_the_wrapper_and_the_flags() {
    let project = BareProject::new("[lints.rust]\nunexpected_cfgs = 'allow'");
    write_script(
        &project,
        "runner.sh",
        "echo \"runner $1\"; shift; exec \"$@\"",
    );
    write_script(&project, "wrapper.sh", "WRAPPED=yes exec \"$@\"");
    project.write(
        ".cargo/config.toml",
        "include = ['first.toml', { path = 'absent.toml', optional = true }, { path = 'more/second.toml' }]
        build.rustflags = ['--cfg=own']",
    );
    project.write(
        ".cargo/first.toml",
        "build.rustflags = ['--cfg=first']\nbuild.rustc-wrapper = './wrapper.sh'
        target.'cfg(unix)'.runner = './runner.sh first'",
    );
    // Its paths start two levels above it.
    project.write(
        ".cargo/more/second.toml",
        "include = ['third.toml']\ntarget.'cfg(unix)'.runner = '../runner.sh second'",
    );
    project.write(
        ".cargo/more/third.toml",
        "build.rustflags = ['--cfg=third']",
    );
    let seen = "format!(\"{:?} {:?}\", option_env!(\"WRAPPED\"), [cfg!(own), cfg!(first), cfg!(third), cfg!(given)])";
    project.write(
        "build.rs",
        &format!("fn main() {{ println!(\"cargo:rustc-env=SCRIPT={{}}\", {seen}); }}"),
    );
    project.write(
        "src/main.rs",
        &format!("fn main() {{ println!(\"{{}}; {{}}\", {seen}, env!(\"SCRIPT\")); }}"),
    );
    let (printed, _) = project.run_like_cargo(&[], &[]);
    let flags = "Some(\"yes\") [true, true, true, false]";
    assert_eq!(printed, format!("runner second\n{flags}; {flags}\n"));

    project.write(
        "given/given.toml",
        &format!("target.{}.runner = ['./runner.sh', 'two words']", host()),
    );
    let (printed, _) = project.run_like_cargo(&["--config", "include=['given/given.toml']"], &[]);
    assert!(printed.starts_with("runner two words\n"), "{printed}");

    project.write(".cargo/more/third.toml", "build.target = 'wasm32-wasip1'");
    let mut run = project.ccprof(&["run"]);
    run.fail_with("cannot profile a program for wasm32-wasip1");
    project.write(".cargo/more/third.toml", "include = ['second.toml']");
    project.ccprof(&["run"]).fail_with("includes itself");
}

#[test]
fn a_build_script_may_run_cargo() {
    let project = BareProject::new("");
    project.write(
        "generator/Cargo.toml",
        "[package]\nname = 'generator'\nedition = '2024'\n[workspace]",
    );
    project.write(
        "generator/src/main.rs",
        "fn main() { print!(\"generated\"); }",
    );
    project.write(
        "build.rs",
        r#"use std::env::var;
        fn main() {
            let out = var("OUT_DIR").unwrap();
            let ran = std::process::Command::new(var("CARGO").unwrap())
                .args(["run", "--manifest-path=generator/Cargo.toml", "--target-dir", &out])
                .args(["--target", &var("TARGET").unwrap()])
                .output();
            std::fs::write(out + "/text", ran.unwrap().stdout).unwrap();
        }"#,
    );
    project.write(
        "src/main.rs",
        r#"fn main() { print!(include_str!(concat!(env!("OUT_DIR"), "/text"))); }"#,
    );
    assert_eq!(project.run_like_cargo(&[], &[]).0, "generated");
}

#[test]
fn a_package_may_have_a_name_that_is_not_ascii() {
    let project = BareProject::new("");
    project.write(
        "Cargo.toml",
        "[package]\nname = 'größe'\nedition = '2024'\n[workspace]",
    );
    let (_, export) = project.run_like_cargo(&["--target-dir", "src/../elsewhere"], &[]);
    assert_eq!(export.row("größe::main").get("entries"), 1);
}
