//! The tool, installed from its packages or from git, works without the checkout.

mod registry;

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use ccprof_tests::{Run, root};
use serde_json::Value;
use tempfile::TempDir;

/// A tenth of what crates.io accepts.
const LARGEST_PACKAGE_BYTES: u64 = 1 << 20;

const PROGRAM: &str = r#"
fn squares(count: u64) -> Vec<u64> {
    let mut squares = Vec::with_capacity(count as usize);
    for n in 0..count {
        squares.push(n * n);
    }
    std::hint::black_box(squares)
}

fn main() {
    println!("{}", squares(10).len() + squares(20).len() + squares(30).len());
}
"#;

/// One test, since the two installations share their dependencies' build.
#[test]
fn the_installed_tool_profiles_projects_without_the_checkout() {
    let user = User::new();
    let repository = user.path("ccprof.git");
    commit_checkout(&repository);
    let url = format!("file://{}", repository.display());

    let copy = user.path("checkout");
    git().args(["clone", &url]).arg(&copy).succeed();
    publish(&copy, &user.cargo_home.with_file_name("registry"));
    fs::remove_dir_all(copy).unwrap();

    user.install(&[]);
    user.profile_annotated("from_registry", &[]);
    user.profile_unannotated("plain_from_registry");

    user.install(&["--git", &url]);
    user.profile_annotated("from_git", &["--git", &url]);
    fs::remove_dir_all(repository).unwrap();
    user.profile_unannotated("plain_from_git");
}

/// Git, whatever the settings of whoever runs the tests.
fn git() -> Command {
    let mut git = Command::new("git");
    for name in ["GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"] {
        git.env_remove(name);
    }
    git.env("GIT_CONFIG_GLOBAL", "/dev/null").args([
        "-c",
        "user.name=test",
        "-c",
        "user.email=test",
    ]);
    git
}

/// Makes a repository of the files as they are now, committed or not.
fn commit_checkout(repository: &Path) {
    git().args(["init", "--bare"]).arg(repository).succeed();
    for words in [["add", "--all"], ["commit", "--message=All"]] {
        let mut git = git();
        git.current_dir(root()).arg("--git-dir").arg(repository);
        git.arg("--work-tree=.").args(words).succeed();
    }
}

fn publish(checkout: &Path, registry: &Path) {
    let cargo = |words: &[&str]| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(words).arg("--locked").current_dir(checkout);
        cargo.env("CARGO_TARGET_DIR", "target").succeed()
    };
    let metadata = cargo(&["metadata", "--format-version=1"]).stdout;
    let metadata: Value = serde_json::from_str(&metadata).unwrap();
    let packages = metadata["packages"].as_array().unwrap();
    let is_ours = |it: &&Value| it["source"].is_null() && it["publish"].is_null();
    let ours = Vec::from_iter(packages.iter().filter(is_ours));
    assert_eq!(ours.len(), 5);
    // Installing them verifies them.
    let mut words = vec!["package", "--no-verify"];
    words.extend(
        ours.iter()
            .flat_map(|it| ["-p", it["name"].as_str().unwrap()]),
    );
    cargo(&words);

    let packaged = checkout.join("target/package");
    for package in ours {
        check_package(package, &registry::archive(package, &packaged));
    }
    registry::create(registry, packages, &packaged);
}

fn check_package(package: &Value, archive: &Path) {
    let name = &package["name"];
    for key in ["description", "license", "rust_version", "readme"] {
        assert!(package[key].is_string(), "{name} has no {key}");
    }
    for key in ["keywords", "categories"] {
        assert!(package[key][0].is_string(), "{name} has no {key}");
    }
    let bytes = fs::metadata(archive).unwrap().len();
    assert!(bytes < LARGEST_PACKAGE_BYTES, "{name} has {bytes} bytes");
    for licence in ["LICENSE-APACHE", "LICENSE-MIT"] {
        let member = Path::new(archive.file_stem().unwrap()).join(licence);
        let unpacked = Command::new("tar")
            .arg("-xzOf")
            .arg(archive)
            .arg(member)
            .succeed();
        let text = fs::read_to_string(root().join(licence)).unwrap();
        assert_eq!(unpacked.stdout, text, "{name}");
    }
}

/// Someone whose cargo knows only the local registry.
struct User {
    home: TempDir,
    /// These two stay in one place, so that a later run finds the dependencies built.
    cargo_home: PathBuf,
    build_dir: PathBuf,
}

impl User {
    fn new() -> Self {
        let lasting = Path::new(env!("CARGO_TARGET_TMPDIR")).join("install");
        let (cargo_home, registry) = (lasting.join("cargo"), lasting.join("registry"));
        let build_dir = lasting.join("build");
        remove(&cargo_home);
        remove(&registry);
        // Cargo takes a registry's package for unchanged while its version is.
        let fingerprints = fs::read_dir(build_dir.join("debug/.fingerprint"));
        for entry in fingerprints.into_iter().flatten().map(Result::unwrap) {
            if entry.file_name().to_string_lossy().contains("ccprof") {
                remove(&entry.path());
            }
        }
        fs::create_dir_all(&cargo_home).unwrap();
        let config = format!(
            "source.crates-io.replace-with = \"local\"\n\
             source.local.local-registry = {registry:?}\n\
             profile.dev = {{ debug = false, incremental = false }}\n"
        );
        fs::write(cargo_home.join("config.toml"), config).unwrap();
        Self {
            home: TempDir::new().unwrap(),
            cargo_home,
            build_dir,
        }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    /// Cargo finds `cargo-ccprof` in its home's `bin`.
    fn cargo(&self, words: &[&str]) -> Command {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(words).current_dir(self.home.path());
        cargo.env("CARGO_HOME", &self.cargo_home);
        cargo.env("CARGO_TARGET_DIR", self.path("target"));
        cargo.env("XDG_CACHE_HOME", self.path("cache"));
        cargo
    }

    /// Leaves the program, and none of the sources that it was built from.
    fn install(&self, source: &[&str]) {
        for earlier in [
            self.cargo_home.join("bin"),
            self.path("cache"),
            self.path("target"),
        ] {
            remove(&earlier);
        }
        let mut install = self.cargo(&["install", "--locked", "--debug", "--force"]);
        install.args(source).arg("cargo-ccprof");
        install.arg("--target-dir").arg(&self.build_dir).succeed();
        remove(&self.cargo_home.join("registry"));
        remove(&self.cargo_home.join("git"));
    }

    fn profile_annotated(&self, name: &str, origin: &[&str]) {
        let project = self.project(name, &format!("#[ccprof_rt::cost_centre]{PROGRAM}"));
        let mut add = self.cargo(&["add", "ccprof-rt"]);
        add.args(origin).current_dir(&project).succeed();
        let plain = self.cargo(&["run"]).current_dir(&project).succeed();
        assert_eq!(plain.stdout, "60\n");
        let lock = || fs::read_to_string(project.join("Cargo.lock")).unwrap();
        let before = lock();
        self.profile(&project, &format!("MAIN;{name}::squares"));
        assert_eq!(lock(), before);
    }

    fn profile_unannotated(&self, name: &str) {
        let project = self.project(name, PROGRAM);
        self.profile(&project, &format!("MAIN;{name}::main;{name}::squares"));
    }

    fn project(&self, name: &str, source: &str) -> PathBuf {
        let project = self.path(name);
        fs::create_dir_all(project.join("src")).unwrap();
        let manifest = format!("[package]\nname = {name:?}\nedition = \"2024\"\n");
        fs::write(project.join("Cargo.toml"), manifest).unwrap();
        fs::write(project.join("src/main.rs"), source).unwrap();
        project
    }

    fn profile(&self, project: &Path, stack: &str) {
        let ccprof = |words: &[&str]| {
            let mut cargo = self.cargo(&["ccprof"]);
            cargo.args(words).current_dir(project).succeed().stdout
        };
        assert_eq!(ccprof(&["run"]), "60\n");
        for (metric, expected) in [("entries", 3), ("bytes", 60 * 8)] {
            let folded = ccprof(&["export", "--format=folded", "--metric", metric]);
            let line = format!("{stack} {expected}");
            assert!(folded.lines().any(|it| it == line), "{line}:\n{folded}");
        }
    }
}

fn remove(folder: &Path) {
    if folder.exists() {
        fs::remove_dir_all(folder).unwrap();
    }
}
