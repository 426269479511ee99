//! A run's results are its own, whole, and free of secrets.

use std::fs;
use std::process::Command;

use ccprof_tests::{Export, Run, ccprof, file_times, tool};

use crate::support::*;

const SECRET: &str = "hunter2";

fn holds(bytes: &[u8], text: &str) -> bool {
    bytes.windows(text.len()).any(|it| it == text.as_bytes())
}

fn latest(project: &BareProject) -> Export {
    Export::of(&project.target_dir.join("ccprof/latest"))
}

#[test]
fn arguments_are_kept_only_on_request_and_source_text_only_where_it_is_said() {
    let project = BareProject::new("");
    project.write(
        "src/main.rs",
        r#"use std::os::unix::process::CommandExt;
        fn main() {
            std::hint::black_box(vec![0u8; 64]); // a trade secret
            if let Some(secret) = std::env::args().nth(1) {
                let mut child = std::process::Command::new(std::env::current_exe().unwrap());
                assert!(child.arg0(secret).status().unwrap().success());
            }
        }
        #[test]
        fn passes() {}"#,
    );
    let (password, setting) = (
        format!("--password={SECRET}"),
        format!("env.TOKEN='{SECRET}'"),
    );
    let runs = project.target_dir.join("ccprof/runs");
    project
        .ccprof(&["test", "--release", "--", "--skip", SECRET])
        .succeed();
    assert_eq!(
        latest(&project).json["run"]["command"].to_string(),
        r#"["cargo","test"]"#
    );
    let run = project
        .ccprof(&["run", "--heap", "--config", &setting, "--", &password])
        .succeed();
    assert!(run.stderr.contains("hold source text"), "{}", run.stderr);

    let built = project
        .ccprof(&["build", "--heap", "--config", &setting])
        .succeed()
        .stdout;
    let recordings = runs.join("by hand");
    Command::new(built.trim_end())
        .arg(&password)
        .env("CCPROF_DIR", &recordings)
        .succeed();
    assert_eq!(
        Export::of(&recordings).json["run"]["command"].to_string(),
        r#"["bare"]"#
    );
    for file in file_times(&runs).keys() {
        assert!(!holds(&fs::read(file).unwrap(), SECRET), "{file:?}");
    }
    let formats = "folded json svg speedscope callgrind dhat ghc-prof ghc-json hp memprof";
    for format in formats.split(' ') {
        let export = project.ccprof(&["export", "--format", format]).succeed();
        assert!(!export.stdout.contains(SECRET), "{format}");
        let has_source = [
            export.stdout.contains("a trade secret"),
            export.stderr.contains("holds source text"),
        ];
        assert_eq!(has_source, [format == "json"; 2], "{format}");
    }

    project
        .ccprof(&["run", "--keep-args", "--", &password])
        .succeed();
    assert_eq!(latest(&project).json["run"]["command"][1], password);
    let kept = scratch();
    Command::new(built.trim_end())
        .arg(&password)
        .env("CCPROF_DIR", kept.path())
        .succeed();
    assert_eq!(Export::of(kept.path()).json["run"]["command"][1], password);
}

/// Each program edits its own source and builds it again, as another terminal might.
#[test]
fn a_build_during_a_run_changes_nothing_in_it() {
    let project = BareProject::new("");
    let source = r#"#[inline(never)]
        fn alpha() {
            let start = std::time::Instant::now();
            let own_ticks = || std::fs::read_to_string("/proc/self/stat").unwrap().split(' ').nth(13).unwrap() != "0";
            while !own_ticks() || start.elapsed().as_millis() < 50 {
                (0..1_000_000).for_each(|n| _ = std::hint::black_box(n));
            }
            let mut shell = std::process::Command::new("sh");
            shell.args(["-ec", &std::env::var("REBUILD").unwrap()]).env_remove("CCPROF_DIR");
            assert!(shell.status().unwrap().success());
        }
        fn main() {
            let program = std::env::current_exe().unwrap();
            assert!(program.ancestors().nth(3).unwrap().join("Cargo.toml").exists());
            assert!(program.with_file_name("sibling").exists());
            std::fs::write(program.with_file_name("settings"), "mine").unwrap();
            alpha();
        }
        #[test]
        fn passes() {
            alpha();
        }"#;
    project.write("src/bin/sibling.rs", "fn main() {}");
    let built = project.ccprof(&["build", "--bin=sibling"]).succeed().stdout;
    for (goal, rebuild, stack) in [
        ("run", "build", "bare::main;bare::alpha"),
        ("test", "test --no-run", "bare::passes;bare::alpha"),
    ] {
        project.write("src/main.rs", source);
        let edit = "if grep -q alpha src/main.rs; then sed -i s/alpha/beta/ src/main.rs";
        let script = format!("{edit}; '{}' {rebuild} --bin=bare; fi", tool().display());
        let mut run = project.ccprof(&[goal, "--bin=bare", "--repeat=2"]);
        run.env("REBUILD", script).succeed();
        let export = latest(&project);
        assert_eq!(export.row(stack).get("entries"), 2, "{goal}");
        assert_eq!(export.notes(), [""; 0], "{goal}");
        assert!(export.json["samples"].to_string().contains("bare::alpha"));
    }
    let settings = std::path::Path::new(built.trim_end()).with_file_name("settings");
    assert_eq!(fs::read_to_string(settings).unwrap(), "mine");
    assert!(!project.target_dir.join("ccprof0").exists());
}

#[test]
fn projects_that_share_a_target_directory_have_their_own_runs() {
    let (home, mut guest) = (BareProject::new(""), BareProject::new(""));
    guest.target_dir.clone_from(&home.target_dir);
    guest.write(
        "Cargo.toml",
        "[package]\nname = 'guest'\nedition = '2024'\n[workspace]",
    );
    let report = |project: &BareProject| project.ccprof(&["report"]).succeed().stdout;
    home.ccprof(&["run"]).succeed();
    guest.ccprof(&["report"]).fail_with("no run yet");
    guest.ccprof(&["run"]).succeed();
    // As if the guest had made twenty more.
    let runs = home.target_dir.join("ccprof/runs");
    for number in 3..23 {
        let mut copy = Command::new("cp");
        copy.args(["-r", "2", &number.to_string()])
            .current_dir(&runs)
            .succeed();
    }
    guest.ccprof(&["run"]).succeed();
    assert!(!runs.join("2").exists());
    assert!(report(&home).contains("bare::main") && report(&guest).contains("guest::main"));
    home.ccprof(&["run"]).succeed();
    assert!(report(&guest).contains("guest::main"));
}

#[test]
fn namesakes_stay_apart_and_remapping_or_stripping_hides_nothing_in_silence() {
    let project = BareProject::new(
        "old = { path = 'old', package = 'twin' }\nnew = { path = 'new', package = 'twin' }\n\
         [[bin]]\nname = 'core'\npath = 'src/main.rs'",
    );
    project.write(
        "Cargo.toml",
        &fs::read_to_string(project.dir.path().join("Cargo.toml"))
            .unwrap()
            .replace("[workspace]", "[workspace]\nexclude = ['old', 'new']"),
    );
    let load = |size| format!("pub fn load() {{ std::hint::black_box(vec![0u8; {size}]); }}");
    for (folder, version) in [("old", 1), ("new", 2)] {
        let manifest =
            format!("[package]\nname = 'twin'\nversion = '{version}.0.0'\nedition = '2024'");
        project.write(&format!("{folder}/Cargo.toml"), &manifest);
        project.write(&format!("{folder}/src/lib.rs"), &load(version));
    }
    let main = "fn main() { disk::load(); net::load(); old::load(); new::load(); Id::from(1u16);
        let mut n = 0u64; while n < 100_000_000 { n = std::hint::black_box(n) + 1; } }
        struct Id;
        impl From<u8> for Id { fn from(_: u8) -> Id { std::hint::black_box(vec![0u8; 8]); Id } }
        impl From<u16> for Id { fn from(_: u16) -> Id { Id::from(1u8) } }";
    project.write(
        "src/main.rs",
        &format!(
            "mod disk {{ {} }}\nmod net {{ {} }}\n{main}",
            load(100),
            load(200)
        ),
    );
    let folder = project.dir.path().canonicalize().unwrap();
    let flags = format!(
        "--remap-path-prefix={}=/build --remap-path-prefix=src=/shown -Clink-arg=-s",
        folder.display()
    );
    let mut build = project.ccprof(&["build", "--auto=all", "--auto-deps=twin"]);
    let built = build.env("RUSTFLAGS", flags).succeed().stdout;
    let record = || {
        let dir = scratch();
        Command::new(built.trim_end())
            .env("CCPROF_DIR", dir.path())
            .succeed();
        Export::of(dir.path())
    };

    let export = record();
    let run = &export.json["run"];
    // It has one thread.
    assert!(
        run["origins"][0]["duration_ns"].as_u64().unwrap() > run["cpu_ns"].as_u64().unwrap() / 2
    );
    for (name, bytes) in [
        ("core::disk::load", 100),
        ("core::net::load", 200),
        ("twin::load (old/src/lib.rs)", 1),
        ("twin::load (new/src/lib.rs)", 2),
    ] {
        assert_eq!(
            export.row(&format!("core::main;{name}")).get("bytes"),
            bytes
        );
    }
    let (rows, is_inner) = (export.rows(), |path: &str| {
        path.contains("From<u16>") && path.contains("From<u8>")
    });
    let inner = rows.iter().find(|(path, _)| is_inner(path));
    assert_eq!(inner.unwrap().1.counts(), [1, 1, 8]);
    assert_eq!(export.notes(), [""; 0]);
    assert_eq!(export.json["run"]["origins"][0]["modes"][1], "auto-deps");
    for (table, text) in [
        ("frames", "vec![0u8; 2]"),
        ("frames", "vec![0u8; 200]"),
        ("samples", "while n <"),
    ] {
        assert!(export.json[table].to_string().contains(text), "{text}");
    }

    if ccprof_tests::is_installed("strip") {
        Command::new("strip").arg(built.trim_end()).succeed();
        let export = record();
        assert!(export.notes()[0].contains("was stripped"));
        let own = export
            .list("samples")
            .iter()
            .filter(|it| it["location"][0]["function"] == "[core]");
        let categories = Vec::from_iter(own.map(|it| &it["category"]));
        assert!(
            categories.iter().any(|it| *it == "unknown")
                && categories.iter().all(|it| *it != "callee")
        );
    }
}

#[test]
fn a_library_without_an_allocator_leaves_the_others_their_allocations() {
    let project = BareProject::new("[lib]\nname = 'plugin'\ncrate-type = ['cdylib', 'rlib']");
    project.write("src/lib.rs", "");
    project.write(
        "src/main.rs",
        r#"unsafe extern "C" { fn dlopen(name: *const std::ffi::c_char, flags: i32) -> *mut u8; }
        fn main() {
            std::hint::black_box(vec![0u8; 700]);
            assert!(!unsafe { dlopen(c"libplugin.so".as_ptr(), 2) }.is_null());
        }"#,
    );
    project.ccprof(&["run"]).succeed();
    let export = latest(&project);
    assert_eq!(export.row("bare::main").get("bytes"), 700);
    assert!(export.notes()[0].contains("allocations of a program or library are missing"));
    let mut check = ccprof(&["check", "--write", "target/ccprof/latest"]);
    assert_eq!(
        check.current_dir(&project.dir).finish().status.code(),
        Some(4)
    );
}
