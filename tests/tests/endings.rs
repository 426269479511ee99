//! Counts are exact however the program ends, and `run` ends as the program did.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use ccprof_tests::{Export, Project, Run, ccprof};
use libc::{SIGINT, SIGKILL, SIGTERM};

#[track_caller]
fn assert_exact(export: &Export) {
    assert_eq!(export.row("main;work").counts(), [2, 0, 0]);
    assert_eq!(export.row("main;work;step").counts(), [1500, 1500, 12_000]);
}

#[test]
fn after_a_stack_overflow_which_names_the_recursive_centre() {
    let profiled = Project::fixture("endings").profile_with(&["overflow"], |_| {});
    assert_exact(&profiled.export);
    assert!(
        profiled.export.notes()[0].contains("Leave descend out"),
        "{}",
        profiled.run.stderr
    );
}

/// `cargo ccprof run` in a process group of its own, once its program has done its work.
struct Running {
    driver: Child,
    program: i32,
    dir: PathBuf,
}

type Recipient = fn(&Running) -> i32;

impl Running {
    fn start(project: &Project, ending: &str) -> Self {
        let dir = project.scratch();
        let mut command = project.ccprof(&["run", "-q", "-o", dir.to_str().unwrap(), ending]);
        let mut driver = command
            .process_group(0)
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let ready = BufReader::new(driver.stdout.take().unwrap())
            .lines()
            .next()
            .unwrap()
            .unwrap();
        Self {
            driver,
            program: ready.strip_prefix("ready ").unwrap().parse().unwrap(),
            dir,
        }
    }

    fn driver(&self) -> i32 {
        self.driver.id() as i32
    }

    fn group(&self) -> i32 {
        -self.driver()
    }

    fn program(&self) -> i32 {
        self.program
    }

    #[allow(unsafe_code)]
    fn send(&mut self, signal: i32, to: Recipient) -> std::process::ExitStatus {
        // SAFETY: it takes integers.
        assert_eq!(unsafe { libc::kill(to(self), signal) }, 0);
        self.driver.wait().unwrap()
    }
}

#[test]
fn after_ctrl_c_a_termination_and_a_kill() {
    let project = Project::fixture("endings");
    let cases: [(i32, Recipient); 3] = [
        (SIGINT, Running::group),
        (SIGTERM, Running::driver),
        (SIGKILL, Running::program),
    ];
    for (signal, to) in cases {
        let mut running = Running::start(&project, "wait");
        assert_eq!(running.send(signal, to).signal(), Some(signal));
        assert_exact(&Export::of(&running.dir));
    }
}

#[test]
fn a_program_gets_each_interrupt_once() {
    let project = Project::fixture("endings");
    for to in [Running::group, Running::driver] {
        assert_eq!(
            Running::start(&project, "count-interrupts")
                .send(SIGINT, to)
                .code(),
            Some(41)
        );
    }
}

#[test]
fn the_latest_run_can_be_read_while_it_runs_and_after_its_driver_is_killed() {
    let project = Project::fixture("endings").with_own_target_dir();
    project.profile(&["branch"]);
    let latest = || {
        let json = project
            .ccprof(&["export", "--format", "json"])
            .succeed()
            .stdout;
        Export {
            json: serde_json::from_str(&json).unwrap(),
        }
    };
    let mut running = Running::start(&project, "wait");
    let live = latest();
    running.send(SIGKILL, Running::driver);
    for export in [live, latest()] {
        assert_exact(&export);
        assert!(!export.rows().contains_key("main;a"));
    }
}

#[test]
fn forked_children_count_on_their_own() {
    let export = Project::fixture("endings").profile(&["fork"]).export;
    assert_eq!(export.json["run"]["processes"], 6);
    assert_eq!(export.row("main").get("entries"), 1);
    assert_eq!(export.row("main;forks").get("entries"), 5);
    assert_eq!(export.row("main;work;step").counts(), [1550, 1550, 12_400]);
}

#[test]
fn a_recording_that_cannot_grow_keeps_its_totals_and_says_so() {
    let project = Project::fixture("endings");
    let (program, dir) = (project.build(&[]), project.scratch());
    Command::new("bash")
        .args(["-c", "ulimit -f 128; exec \"$0\" branch"])
        .arg(program)
        .env("CCPROF_DIR", &dir)
        .succeed();
    let export = Export::of(&dir);
    assert!(
        export.notes()[0].contains("could not grow") && export.row("OVERFLOW").get("entries") > 0
    );
    assert_eq!(
        export.total("entries"),
        1 + 2 + 1500 + (10 + 100 + 1000 + 10_000) + 10_000
    );
}

#[test]
fn a_built_program_records_only_where_it_is_told_to() {
    let project = Project::fixture("endings");
    let (program, dir) = (project.build(&[]), project.scratch());
    let run = || {
        let mut command = Command::new(&program);
        command
            .arg("return")
            .current_dir(&dir)
            .env_remove("CCPROF_DIR");
        command
    };
    assert_eq!(
        run().succeed().stderr
            + &run()
                .env("CCPROF_DIR", "/dev/null/unwritable")
                .succeed()
                .stderr,
        ""
    );
    assert_eq!(dir.read_dir().unwrap().count(), 0);
    ccprof(&["report"])
        .arg(&dir)
        .fail_with("holds no profile and no recording");

    run().env("CCPROF_DIR", "new/folder").succeed();
    let folder = dir.join("new/folder");
    assert_exact(&Export::of(&folder));
    let recording = folder.read_dir().unwrap().next().unwrap().unwrap();
    assert_eq!(
        recording.metadata().unwrap().permissions().mode() & 0o777,
        0o600
    );

    // A damaged recording does not spoil the others.
    std::fs::write(
        folder.join("1-0.ccrec"),
        &std::fs::read(recording.path()).unwrap()[..500],
    )
    .unwrap();
    let export = Export::of(&folder);
    assert_exact(&export);
    assert!(
        export.notes()[0].contains("1-0.ccrec: it is cut short"),
        "{:?}",
        export.notes()
    );
}
