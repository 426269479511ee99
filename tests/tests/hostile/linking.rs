//! Unusual programs link with the recorder, and are recorded.

use std::process::Command;

use ccprof_tests::{Export, Run};

use crate::support::*;

/// One allocation, of `n` bytes.
const WORK: &str = "pub fn work(n: usize) -> usize { std::hint::black_box(vec![1u8; n]).len() }\n";

fn add_library(project: &BareProject, name: &str, rest: &str, source: &str) {
    let package = format!("[package]\nname = '{name}'\nedition = '2024'\n{rest}");
    project.write(&format!("{name}/Cargo.toml"), &package);
    project.write(&format!("{name}/src/lib.rs"), source);
}

#[test]
fn several_rust_dylibs_share_the_recorder() {
    // Outside the workspace, the recorder is built for a program that has no shared library.
    for (excluded, mode) in [("[]", "--ldv"), ("['b', 'c', 'd']", "--auto")] {
        let project = BareProject::new("");
        project.write(
            "Cargo.toml",
            &format!(
                "[package]\nname = 'bare'\nedition = '2024'\n[workspace]\nexclude = {excluded}
                [dependencies]\nb.path = 'b'\nc.path = 'c'\nd.path = 'd'"
            ),
        );
        for (name, types) in [("b", "'dylib'"), ("c", "'dylib'"), ("d", "'dylib', 'rlib'")] {
            add_library(
                &project,
                name,
                &format!("[lib]\ncrate-type = [{types}]"),
                WORK,
            );
        }
        project.write(
            "src/main.rs",
            "fn main() { println!(\"{}\", b::work(40) + c::work(3) + d::work(500)); }",
        );
        let results = scratch();
        let mut run = project.ccprof(&["run", mode, "--auto-deps=b,c,d", "-o"]);
        assert_eq!(run.arg(results.path()).succeed().stdout, "543\n");
        let export = Export::of(results.path());
        for (name, bytes) in [("b", 40), ("c", 3), ("d", 500)] {
            let row = export.row(&format!("bare::main;{name}::work"));
            assert_eq!(row.counts(), [1, 1, bytes]);
        }
    }
}

#[test]
fn a_library_that_is_also_a_dylib_may_be_linked_statically() {
    let project = BareProject::new("b.path = 'b'");
    add_library(&project, "b", "[lib]\ncrate-type = ['dylib', 'rlib']", WORK);
    project.write("src/main.rs", "fn main() { b::work(40); }");
    let (program, recordings) = (project.ccprof(&["build"]).succeed().stdout, scratch());
    // Without cargo's paths, a program that needed a shared `std` would not start.
    let mut program = Command::new(program.trim_end());
    program.env_clear().env("CCPROF_DIR", recordings.path());
    program.succeed();
    let export = Export::of(recordings.path());
    assert_eq!(export.row("bare::main;b::work").counts(), [1, 1, 40]);
}

#[test]
fn a_static_library_that_is_written_in_rust_uses_the_counting_allocator() {
    let project = BareProject::new("");
    project.write(
        "tool.rs",
        &format!("{WORK}#[unsafe(no_mangle)] extern \"C\" fn tool() -> usize {{ work(3000) }}"),
    );
    project.write(
        "build.rs",
        r#"use std::env::var;
        fn main() {
            let out = var("OUT_DIR").unwrap();
            let mut rustc = std::process::Command::new(var("RUSTC").unwrap());
            rustc.args(["--crate-type=staticlib", "--edition=2024", "tool.rs", "--out-dir", &out]);
            assert!(rustc.status().unwrap().success());
            println!("cargo:rustc-link-search={out}\ncargo:rustc-link-lib=static=tool");
        }"#,
    );
    project.write(
        "src/main.rs",
        "unsafe extern \"C\" { safe fn tool() -> usize; }\nfn main() { assert_eq!(tool(), 3000); }",
    );
    let (_, export) = project.run_like_cargo(&[], &[]);
    assert_eq!(export.row("bare::main").counts(), [1, 1, 3000]);
}

#[test]
fn a_program_without_std_is_recorded() {
    let project = BareProject::new("[profile.release]\npanic = 'abort'");
    project.write(
        "src/main.rs",
        r#"#![cfg_attr(unix, no_std, no_main)]
        #[link(name = "c")]
        unsafe extern "C" { fn puts(text: *const core::ffi::c_char) -> i32; }
        #[panic_handler]
        fn panic(_: &core::panic::PanicInfo) -> ! { loop {} }
        fn greet() { unsafe { puts(c"hi".as_ptr()) }; }
        #[unsafe(no_mangle)]
        extern "C" fn main() -> i32 { greet(); greet(); 0 }"#,
    );
    let (printed, recordings) = (
        project.ccprof(&["build", "--auto=all"]).succeed(),
        scratch(),
    );
    assert!(!printed.stderr.contains("warning"), "{}", printed.stderr);
    let mut program = Command::new(printed.stdout.trim_end());
    let ran = program.env("CCPROF_DIR", recordings.path()).succeed();
    assert_eq!(ran.stdout, "hi\nhi\n");
    let export = Export::of(recordings.path());
    assert_eq!(export.row("bare::main;bare::greet").get("entries"), 2);
}

#[test]
fn the_prelude_may_be_turned_off_in_any_spelling() {
    let project = BareProject::new("");
    for attribute in [
        "#![cfg_attr(unix, cfg_attr(all(), no_implicit_prelude))]",
        "#![deny(warnings)] #![ no_implicit_prelude ]",
        "#![deny(warnings)]\n/*\n#![no_implicit_prelude]\n*/",
    ] {
        project.write("src/main.rs", &format!("{attribute}\nfn main() {{}}"));
        let (_, export) = project.run_like_cargo(&[], &[]);
        assert_eq!(export.row("bare::main").get("entries"), 1, "{attribute}");
    }
}

#[test]
fn a_test_for_another_platform_draws_no_warning() {
    let project = BareProject::new("");
    project.write("tests/elsewhere.rs", "#![cfg(windows)]\n#[test] fn x() {}");
    let built = project
        .ccprof(&["build", "--quiet", "--values", "--test=elsewhere"])
        .succeed();
    assert_eq!(built.stderr, "");
}

#[test]
fn the_linkers_own_reason_is_shown() {
    let project = BareProject::new("");
    project.write(
        "src/main.rs",
        r#"unsafe extern "C" { safe fn is_nowhere(); }
        fn main() { if option_env!("CCPROF_INSTRUMENT").is_some() { is_nowhere() } }"#,
    );
    let said = project.ccprof(&["build"]).succeed().stderr;
    let warning = said.lines().find(|line| line.starts_with("warning"));
    assert!(warning.unwrap().contains("is_nowhere"), "{said}");
}

/// Compiles C in the project's folder, where a build script tells the linker to look.
fn add_c_library(project: &BareProject, source: &str, script: &str, link: &str) {
    project.write("own.c", source);
    let mut shell = Command::new("sh");
    shell
        .args(["-ec", script])
        .current_dir(&project.dir)
        .succeed();
    let dir = project.dir.path().display();
    let orders = format!(
        "cargo:rustc-link-search={dir}\ncargo:rustc-link-lib={link}\ncargo:rustc-link-arg=-Wl,-rpath,{dir}"
    );
    project.write("build.rs", &format!("fn main() {{ println!({orders:?}) }}"));
}

#[test]
fn a_programs_own_functions_are_not_replaced_by_stand_ins() {
    let project = BareProject::new("");
    // Only the program's call makes the linker take this from its archive.
    let source = "long signal(int number, long handler) { return number + handler; }";
    add_c_library(
        &project,
        source,
        "cc -c -fPIC own.c; ar rcs libown.a own.o",
        "static=own",
    );
    project.write(
        "src/main.rs",
        r#"unsafe extern "C" { safe fn signal(number: i32, handler: i64) -> i64; }
        #[unsafe(no_mangle)] extern "C" fn sigaction(_: i32, _: usize, _: usize) -> i32 { 0 }
        #[unsafe(no_mangle)] extern "C" fn pthread_create(_: usize, _: usize, _: usize, _: usize) -> i32 { 11 }
        fn main() { println!("{} {}", signal(1000, 234), std::thread::Builder::new().spawn(|| {}).is_err()) }"#,
    );
    for options in [&[][..], &["--config", "profile.release.lto=true"]] {
        let (printed, export) = project.run_like_cargo(options, &[]);
        assert_eq!(printed, "1234 true\n");
        assert_eq!(export.row("bare::main").get("entries"), 1);
    }
}

#[test]
fn a_thread_that_a_library_starts_as_it_loads_has_ticks() {
    let project = BareProject::new("");
    // The constructor waits until the thread has begun, which is before the program's own constructors.
    let source = "#include <pthread.h>
        #include <semaphore.h>
        #include <time.h>
        static pthread_t thread;
        static sem_t begun;
        static void *burn(void *unused) {
            pthread_setname_np(pthread_self(), \"early\");
            sem_post(&begun);
            for (struct timespec ticks = {0}; !ticks.tv_sec && ticks.tv_nsec < 100000000; clock_gettime(-4, &ticks)) {}
            return unused;
        }
        __attribute__((constructor)) static void start(void) {
            sem_init(&begun, 0, 0);
            pthread_create(&thread, 0, burn, 0);
            sem_wait(&begun);
        }
        void finish(void) { pthread_join(thread, 0); }";
    add_c_library(
        &project,
        source,
        "cc -D_GNU_SOURCE -shared -fPIC -pthread own.c -o libown.so",
        "own",
    );
    project.write(
        "src/main.rs",
        "unsafe extern \"C\" { safe fn finish(); }\nfn main() { finish() }",
    );
    let (_, export) = project.run_like_cargo(&[], &[]);
    assert_eq!(losses(&export), [""; 0]);
    assert!(
        export
            .list("threads")
            .iter()
            .any(|it| it["name"] == "early")
    );
    assert!(export.total("ticks") >= 5);
}
