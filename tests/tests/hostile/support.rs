//! The fixture, built once in each mode, and what its recordings must say.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use ccprof_tests::{Export, Finished, Project, Run, root};
use serde_json::Value;
use tempfile::TempDir;

const MODES: [&str; 6] = ["default", "heap", "ldv", "wall", "latency", "values"];

/// The steps of the fixture's `branch`, and all its entries.
pub const BRANCH_STEPS: u64 = 512;
pub const BRANCH_ENTRIES: u64 = 8 + 64 + 512 + BRANCH_STEPS;

/// Far more than any wait should take on a busy machine.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Program {
    pub mode: &'static str,
    pub path: PathBuf,
}

static PROGRAMS: LazyLock<Vec<Program>> = LazyLock::new(|| {
    let only = std::env::var("ONLY_MODE").ok();
    let is_wanted = |mode: &&str| only.as_ref().is_none_or(|only| only == mode);
    let (project, modes) = (Project::fixture("hostile"), MODES.into_iter());
    let programs = Vec::from_iter(
        modes
            .filter(is_wanted)
            .map(|mode| Program::build(&project, mode, "unwind")),
    );
    assert!(!programs.is_empty(), "ONLY_MODE must be one of {MODES:?}");
    programs
});

/// Says which mode a failure is in.
pub fn every_mode() -> impl Iterator<Item = &'static Program> {
    PROGRAMS
        .iter()
        .inspect(|program| println!("mode: {}", program.mode))
}

/// The fixture, for a test that goes through cargo.
pub fn project() -> Project {
    // Building the programs takes the same lock.
    LazyLock::force(&PROGRAMS);
    Project::fixture("hostile")
}

fn flag(mode: &str) -> Option<String> {
    (mode != "default").then(|| format!("--{mode}"))
}

/// Through `cp`: a file that this process wrote might still be open in one of its forks, and could not be run.
pub fn copy_program(from: &Path, to: &Path) {
    Command::new("cp")
        .arg("--remove-destination")
        .args([from, to])
        .succeed();
}

impl Program {
    /// Keeps a copy, since the next mode may be built in its place.
    pub fn build(project: &Project, mode: &'static str, panic: &str) -> Self {
        let (flag, setting) = (flag(mode), format!("profile.release.panic='{panic}'"));
        let mut arguments = vec!["--config", &setting];
        arguments.extend(flag.as_deref());
        let built = project.build(&arguments);
        let name = built.file_name().unwrap().display();
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{mode}-{panic}-{name}"));
        copy_program(&built, &path);
        Self { mode, path }
    }

    pub fn flag(&self) -> Option<String> {
        flag(self.mode)
    }

    pub fn follows_blocks(&self) -> bool {
        matches!(self.mode, "heap" | "ldv")
    }

    pub fn command(&self, scenario: &[&str], recordings: &Path) -> Command {
        self.in_shell("", scenario, recordings)
    }

    /// Started by a shell, after the commands of `prelude`. It dumps no core.
    pub fn in_shell(&self, prelude: &str, scenario: &[&str], recordings: &Path) -> Command {
        let mut command = Command::new("bash");
        command
            .args([
                "-ec",
                &format!("ulimit -c 0\n{prelude}\nexec \"$0\" \"$@\""),
            ])
            .arg(&self.path)
            .args(scenario)
            .env("CCPROF_DIR", recordings)
            .env_remove("RUST_BACKTRACE");
        command
    }

    /// Runs a scenario that must succeed, silently.
    #[track_caller]
    pub fn record(&self, scenario: &[&str]) -> Recorded {
        self.record_after("", scenario)
    }

    #[track_caller]
    pub fn record_after(&self, prelude: &str, scenario: &[&str]) -> Recorded {
        let dir = scratch();
        let run = self.in_shell(prelude, scenario, dir.path()).succeed();
        assert_eq!(run.stderr, "");
        let export = Export::of(dir.path());
        Recorded { run, export, dir }
    }

    /// Checks all that this mode records of the fixture's steps.
    #[track_caller]
    pub fn assert_steps(&self, export: &Export, steps: u64) {
        let rows = export.rows();
        let sum = |metric| -> u64 {
            let is_step = |path: &str| path.rsplit(';').next() == Some("step");
            let rows = rows.iter().filter(|(path, _)| is_step(path));
            rows.map(|(_, row)| row.get(metric)).sum()
        };
        assert_eq!(
            ["entries", "allocs", "bytes", "words"].map(sum),
            [1, 2, 24, 3].map(|each| each * steps)
        );
        if self.follows_blocks() {
            assert_eq!(sum("live"), 8 * steps);
        }
        if self.mode == "latency" {
            let mut latencies = export.list("latencies").iter();
            let timed = latencies.find(|row| row["name"] == "step").unwrap();
            assert_eq!(timed["count"], steps);
        }
    }

    /// The same, and that the report misses nothing.
    #[track_caller]
    pub fn assert_complete(&self, export: &Export, steps: u64) {
        self.assert_steps(export, steps);
        assert_eq!(losses(export), [""; 0]);
    }
}

/// A program that does nothing, in a folder of its own.
pub struct BareProject {
    pub dir: TempDir,
    pub target_dir: PathBuf,
}

impl BareProject {
    pub fn new(dependencies: &str) -> Self {
        let dir = scratch();
        let target_dir = dir.path().join("target");
        let project = Self { dir, target_dir };
        let package = "[package]\nname = 'bare'\nedition = '2024'\n[workspace]";
        let manifest = format!("{package}\n[dependencies]\n{dependencies}");
        project.write("Cargo.toml", &manifest);
        project.write("src/main.rs", "fn main() {}");
        project
    }

    /// Builds where the fixtures do, with their versions of the macros' dependencies.
    pub fn beside(mut self, fixture: &Project) -> Self {
        fs::copy(
            root().join("Cargo.lock"),
            self.dir.path().join("Cargo.lock"),
        )
        .unwrap();
        self.target_dir.clone_from(&fixture.target_dir);
        self
    }

    pub fn write(&self, path: &str, text: &str) {
        let path = self.dir.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn ccprof(&self, arguments: &[&str]) -> Command {
        let mut command = ccprof_tests::ccprof(arguments);
        command
            .current_dir(&self.dir)
            .env("CARGO_TARGET_DIR", &self.target_dir);
        command
    }

    /// Profiles the program, which must print what it prints under `cargo run --release` and draw no
    /// warning. Gives that output and the profile.
    #[track_caller]
    pub fn run_like_cargo(&self, cargo_options: &[&str], modes: &[&str]) -> (String, Export) {
        let mut cargo = ccprof_tests::cargo(&["run", "--release", "--quiet"]);
        cargo.args(cargo_options).current_dir(&self.dir);
        let plain = cargo.env("CARGO_TARGET_DIR", &self.target_dir).succeed();
        let results = scratch();
        let mut ccprof = self.ccprof(&["run", "--quiet", "-o"]);
        ccprof.arg(results.path()).args(cargo_options).args(modes);
        let profiled = ccprof.succeed();
        assert_eq!(profiled.stdout, plain.stdout);
        assert_eq!(profiled.stderr, plain.stderr);
        (profiled.stdout, Export::of(results.path()))
    }
}

pub struct Recorded {
    pub run: Finished,
    pub export: Export,
    pub dir: TempDir,
}

/// The numbers that the fixture printed.
#[track_caller]
pub fn printed<const N: usize>(run: &Finished) -> [u64; N] {
    let numbers = run.stdout.split_whitespace().map(|it| it.parse().unwrap());
    Vec::from_iter(numbers).try_into().unwrap()
}

pub fn scratch() -> TempDir {
    TempDir::new().unwrap()
}

pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap();
    let mut files = Vec::from_iter(entries.map(|entry| entry.unwrap().path()));
    files.sort();
    files
}

pub fn bytes_in(folder: &Path) -> u64 {
    let files = files_in(folder);
    files
        .iter()
        .map(|file| file.metadata().unwrap().len())
        .sum()
}

/// The notes, but for the one which says how the heaps of several processes are shown.
pub fn losses(export: &Export) -> Vec<&str> {
    let mut notes = export.notes();
    notes.retain(|note| !note.starts_with("The peak and the charts"));
    notes
}

#[track_caller]
pub fn assert_noted(export: &Export, words: &str) {
    let notes = export.notes();
    assert!(
        notes.iter().any(|note| note.contains(words)),
        "`{words}` is not in {notes:#?}"
    );
}

/// A metric, summed over every stack but `MAIN`, which has the fixture's own preparations.
pub fn below_main(export: &Export, metric: &str) -> u64 {
    export.total(metric) - export.row("").get(metric)
}

/// The same for the threads of each name.
pub fn below_main_by_thread<'a>(export: &'a Export, metric: &str) -> BTreeMap<&'a str, u64> {
    let sum = |thread: &'a Value| {
        let rows = thread["stacks"].as_array().unwrap().iter();
        let centres = rows.filter(|row| row["stack"].as_array().unwrap().len() > 1);
        let sum = centres.map(|row| row[metric].as_u64().unwrap()).sum();
        (thread["name"].as_str().unwrap(), sum)
    };
    export.list("threads").iter().map(sum).collect()
}

#[track_caller]
pub fn wait_until(mut is_ready: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_ready() {
        assert!(start.elapsed() < PATIENCE, "it never happened");
        std::thread::sleep(Duration::from_micros(100));
    }
}

/// `target` is a process that the test started, or the negated id of a group that it made.
#[allow(unsafe_code)]
pub fn send(signal: i32, target: i32) {
    // SAFETY: it takes integers.
    assert_eq!(unsafe { libc::kill(target, signal) }, 0);
}

/// A command that runs a program as root of namespaces of its own, with these options of `unshare`.
/// `None`, with a word on stderr, where the system does not allow that; in CI that is a failure.
pub fn in_namespaces(options: &str, inner: &Command) -> Option<Command> {
    let unshare = || {
        let mut unshare = Command::new("unshare");
        unshare.args(["--map-root-user", options]);
        unshare
    };
    let trial = unshare().arg("true").output();
    if !trial.is_ok_and(|trial| trial.status.success()) {
        assert!(
            std::env::var_os("CI").is_none(),
            "`unshare {options}` fails"
        );
        // Not `eprintln!`, which the test harness would hide.
        _ = writeln!(std::io::stderr(), "SKIPPED: `unshare {options}` fails here");
        return None;
    }
    let mut command = unshare();
    command.arg(inner.get_program()).args(inner.get_args());
    command.envs(inner.get_envs().filter_map(|(name, it)| Some((name, it?))));
    Some(command)
}

/// A process with pipes for its input and output. It is killed if the test fails first.
pub struct Running {
    pub child: Child,
    output: BufReader<ChildStdout>,
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = piped.spawn().unwrap();
        let output = BufReader::new(child.stdout.take().unwrap());
        Self { child, output }
    }

    pub fn id(&self) -> i32 {
        self.child.id() as i32
    }

    pub fn line(&mut self) -> String {
        let mut line = String::new();
        self.output.read_line(&mut line).unwrap();
        line.trim_end().to_owned()
    }

    /// Waits until the fixture is ready, and gives its process id.
    #[track_caller]
    pub fn ready(&mut self) -> i32 {
        self.line().strip_prefix("ready ").unwrap().parse().unwrap()
    }

    /// Waits for the first process alone, and leaves the input open.
    pub fn wait(&mut self) -> ExitStatus {
        let input = self.child.stdin.take();
        let status = self.child.wait().unwrap();
        self.child.stdin = input;
        status
    }

    /// Waits for every process that shares the output.
    pub fn outlast(&mut self) -> ExitStatus {
        self.output.read_to_end(&mut Vec::new()).unwrap();
        self.wait()
    }

    /// Closes the input first, which tells the fixture to go on.
    pub fn release(&mut self) -> ExitStatus {
        self.child.stdin = None;
        self.outlast()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
