//! Copies of the fixture crates, and the commands that work on them.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, LazyLock};
use std::time::SystemTime;

use tempfile::TempDir;

use crate::{Export, Finished, Run};

/// The checkout.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The path of `cargo-ccprof`, freshly built.
pub fn tool() -> &'static Path {
    static TOOL: LazyLock<PathBuf> = LazyLock::new(|| {
        // A shell's background job ignores Ctrl-C, and so would the programs that tests interrupt.
        #[expect(unsafe_code)]
        // SAFETY: it installs no handler.
        unsafe {
            libc::signal(libc::SIGINT, libc::SIG_DFL);
        }
        // With a test among the targets, dependencies have the features that `cargo test` built them with.
        let built = Command::new(env!("CARGO"))
            .current_dir(root())
            .args(["build", "--bin=cargo-ccprof", "--test=tokens"])
            .arg("--message-format=json-render-diagnostics")
            .succeed();
        let messages = built
            .stdout
            .lines()
            .map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
        messages
            .filter_map(|message| message["executable"].as_str().map(PathBuf::from))
            .find(|path| path.ends_with("cargo-ccprof"))
            .unwrap()
    });
    &TOOL
}

/// `cargo ccprof`, in a clean environment.
pub fn ccprof(arguments: &[&str]) -> Command {
    let mut command = clean(Command::new(tool()));
    command.arg("ccprof").args(arguments);
    command
}

/// Plain `cargo`, likewise.
pub fn cargo(arguments: &[&str]) -> Command {
    let cargo = std::env::var_os("FIXTURE_CARGO").unwrap_or(env!("CARGO").into());
    let mut command = clean(Command::new(cargo));
    command.args(arguments);
    command
}

/// A shell that stops at the first failure, with this `cargo ccprof` and a git that can commit.
pub fn shell(script: &str, folder: &Path) -> Command {
    let tools = tool().parent().unwrap().display();
    let search_path = format!("{tools}:{}", std::env::var("PATH").unwrap());
    let mut shell = clean(Command::new("sh"));
    shell.args(["-ec", script]).current_dir(folder);
    shell.env("PATH", search_path).env("BROWSER", "true");
    shell.env("GIT_CONFIG_GLOBAL", "/dev/null");
    for role in ["AUTHOR", "COMMITTER"] {
        shell.env(format!("GIT_{role}_NAME"), "test");
        shell.env(format!("GIT_{role}_EMAIL"), "test@example.com");
    }
    shell
}

/// Takes out what `cargo test` adds and what would change the output.
fn clean(mut command: Command) -> Command {
    let names = std::env::vars_os().map(|(name, _)| name);
    let is_added = |name: &str| {
        [
            "CARGO_PKG_",
            "CARGO_MANIFEST_",
            "CCPROF_",
            "RUST_BACKTRACE",
            "CARGO_TERM_",
        ]
        .iter()
        .any(|start| name.starts_with(start))
    };
    for name in names.filter(|name| name.to_str().is_some_and(is_added)) {
        command.env_remove(name);
    }
    command.envs(fixture_variables());
    command.env(
        "XDG_CACHE_HOME",
        tool().parent().unwrap().with_file_name("fixture-cache"),
    );
    command
}

/// `FIXTURE_NAME` becomes `NAME` for the fixtures alone, which can so have another compiler or target
/// than the tool and the tests.
fn fixture_variables() -> impl Iterator<Item = (String, OsString)> {
    let variables = std::env::vars_os();
    variables
        .filter_map(|(name, value)| Some((name.to_str()?.strip_prefix("FIXTURE_")?.into(), value)))
}

/// A program that was built from a fixture, under the runner of the fixtures' target if it has one.
pub fn built_program(path: &Path) -> Command {
    let Some((_, runner)) = fixture_variables().find(|(name, _)| name.ends_with("_RUNNER")) else {
        return Command::new(path);
    };
    let mut command = Command::new(runner);
    command.arg(path);
    command
}

/// A copy of a fixture, which no other test uses while this value lives.
///
/// Copies stay at one place and share a target directory, so their dependencies are built once.
pub struct Project {
    /// The root of the copy.
    pub dir: PathBuf,
    /// Cargo's target directory.
    pub target_dir: PathBuf,
    scratch: Arc<TempDir>,
    _lock: File,
}

/// A run of `cargo ccprof run`.
pub struct Profiled {
    /// Its status and output.
    pub run: Finished,
    /// Its output folder.
    pub dir: PathBuf,
    /// Its profile.
    pub export: Export,
    _scratch: Arc<TempDir>,
}

impl Project {
    /// Copies `tests/fixtures/NAME`.
    pub fn fixture(name: &str) -> Self {
        Self::copy_of(&root().join("tests/fixtures").join(name))
    }

    /// Copies a crate of the checkout.
    pub fn copy_of(original: &Path) -> Self {
        // The space is there to be coped with.
        let copies = tool().parent().unwrap().with_file_name("fixture copies");
        let dir = copies.join(original.file_name().unwrap());
        fs::create_dir_all(&dir).unwrap();
        let lock = File::open(&dir).unwrap();
        lock.lock().unwrap();
        mirror(original, &dir);
        if !dir.join("Cargo.lock").exists() {
            // Pins the macros' dependencies.
            fs::copy(root().join("Cargo.lock"), dir.join("Cargo.lock")).unwrap();
        }
        // So that two runs of the tests do not wait for each other's builds.
        let shared = std::env::var("SHARED_FIXTURE_TARGET").unwrap_or("fixture-target".into());
        Self {
            dir,
            target_dir: copies.with_file_name(shared),
            scratch: Arc::new(TempDir::new().unwrap()),
            _lock: lock,
        }
    }

    /// Gives the project an empty target directory that no other uses, with an awkward name.
    pub fn with_own_target_dir(mut self) -> Self {
        self.target_dir = self.scratch().join("target, a=b");
        self
    }

    /// A new, empty folder that lasts as long as this value.
    pub fn scratch(&self) -> PathBuf {
        TempDir::new_in(&*self.scratch).unwrap().keep()
    }

    /// Plain `cargo`, in the project.
    pub fn cargo(&self, arguments: &[&str]) -> Command {
        let mut command = cargo(arguments);
        command
            .current_dir(&self.dir)
            .env("CARGO_TARGET_DIR", &self.target_dir);
        command
    }

    /// `cargo ccprof`, in the project.
    pub fn ccprof(&self, arguments: &[&str]) -> Command {
        let mut command = ccprof(arguments);
        command
            .current_dir(&self.dir)
            .env("CARGO_TARGET_DIR", &self.target_dir);
        command
    }

    /// `cargo ccprof run ARGUMENTS`, which must succeed with nothing missing from its profile.
    #[track_caller]
    pub fn profile(&self, arguments: &[&str]) -> Profiled {
        self.profile_with(arguments, |_| {}).complete()
    }

    /// The same, whatever the program's status, with a chance to change the command.
    #[track_caller]
    pub fn profile_with(&self, arguments: &[&str], change: impl FnOnce(&mut Command)) -> Profiled {
        self.profile_of("run", arguments, change)
    }

    /// The same for `run`, `test` or `bench`.
    #[track_caller]
    pub fn profile_of(
        &self,
        subcommand: &str,
        arguments: &[&str],
        change: impl FnOnce(&mut Command),
    ) -> Profiled {
        let dir = self.scratch();
        let mut command = self.ccprof(&[subcommand, "-o", dir.to_str().unwrap()]);
        change(command.args(arguments));
        let run = command.finish();
        assert!(
            dir.join("profile.ccprof").exists(),
            "no profile: {}\n{}",
            run.status,
            run.stderr
        );
        Profiled {
            run,
            export: Export::of(&dir),
            dir,
            _scratch: self.scratch.clone(),
        }
    }

    /// `cargo ccprof build ARGUMENTS`, for one program.
    #[track_caller]
    pub fn build(&self, arguments: &[&str]) -> PathBuf {
        self.ccprof(&["build"])
            .args(arguments)
            .succeed()
            .stdout
            .trim_end()
            .into()
    }
}

impl Profiled {
    /// Fails the test unless the program succeeded and nothing is missing from its profile.
    #[track_caller]
    pub fn complete(self) -> Self {
        assert!(
            self.run.status.success(),
            "{}\n{}\n{}",
            self.run.status,
            self.run.stdout,
            self.run.stderr
        );
        assert_eq!(self.export.notes(), [""; 0]);
        assert_eq!(self.export.json["run"]["allocations_seen"], true);
        self
    }
}

/// Every file below a folder, with the time at which it was written.
pub fn file_times(folder: &Path) -> BTreeMap<PathBuf, SystemTime> {
    let mut times = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        match entry.file_type().unwrap().is_dir() {
            true => times.extend(file_times(&entry.path())),
            false => _ = times.insert(entry.path(), entry.metadata().unwrap().modified().unwrap()),
        }
    }
    times
}

/// Makes `copy` equal to `original`, and leaves equal files alone so that cargo finds them fresh.
fn mirror(original: &Path, copy: &Path) {
    fs::create_dir_all(copy).unwrap();
    for stale in fs::read_dir(copy).unwrap().map(Result::unwrap) {
        if !original.join(stale.file_name()).exists() && stale.file_name() != "Cargo.lock" {
            fs::remove_file(stale.path())
                .or_else(|_| fs::remove_dir_all(stale.path()))
                .unwrap();
        }
    }
    for entry in fs::read_dir(original)
        .unwrap()
        .map(Result::unwrap)
        .filter(|entry| entry.file_name() != "target")
    {
        let (from, to) = (entry.path(), copy.join(entry.file_name()));
        if from.is_dir() {
            mirror(&from, &to);
            continue;
        }
        let mut content = fs::read(&from).unwrap();
        if entry.file_name() == "Cargo.toml" {
            let up = "../".repeat(original.strip_prefix(root()).unwrap().components().count());
            let runtime = root().join("ccprof-rt");
            content = String::from_utf8(content)
                .unwrap()
                .replace(&format!("{up}ccprof-rt"), runtime.to_str().unwrap())
                .into_bytes();
        }
        if fs::read(&to).ok().as_ref() != Some(&content) {
            fs::write(&to, content).unwrap();
            fs::set_permissions(&to, entry.metadata().unwrap().permissions()).unwrap();
        }
    }
}
