//! Builds the crates that the tool carries, offline, with the project's compiler and target.

use std::env::consts::DLL_EXTENSION;
use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use cargo_metadata::semver::Version;
use fs_err::os::unix::fs::symlink;
use serde::{Deserialize, Serialize};

use super::{cache, fingerprint};

/// What the recorder's source files are called in debug information.
pub const RECORDER_SOURCES: &str = "/ccprof/recorder";

const MACROS: &str = include_str!("support/macros.rs");
const ALLOCATOR: &str = include_str!("support/allocator.rs");

/// The name of its second build, for `--heap`.
const HEAP_ALLOCATOR: &str = "__ccprof_allocator_for_heap";

const EXPORTS: (&str, &str) = ("exports.map", "{ global: __ccprof_local; };");

/// All that decides what the support crates are.
#[derive(Hash)]
pub struct Recipe<'a> {
    pub rustc: &'a Path,
    pub rustc_version: &'a str,
    pub target: &'a str,
    pub rustflags: &'a [String],
    pub host_linker: Option<&'a Path>,
    pub linker: Option<&'a Path>,
    pub is_static: bool,
    pub is_for_macos: bool,
    pub static_tls: bool,
    pub latency: bool,
    pub ldv: bool,
    pub values: bool,
}

impl Recipe<'_> {
    /// Whether the compiler is Rust 1.`minor` or later.
    fn is_at_least(&self, minor: u64) -> bool {
        let mut lines = self.rustc_version.lines();
        let release = lines.find_map(|line| Version::parse(line.strip_prefix("release: ")?).ok());
        release.is_some_and(|release| release >= Version::new(1, minor, 0))
    }
}

#[derive(Serialize, Deserialize)]
pub struct Support {
    pub(super) folder: PathBuf,
    /// Whether the C library is linked statically.
    is_static: bool,
    is_for_macos: bool,
    static_tls: bool,
}

impl Support {
    /// Puts them below `parent`, unless they are there.
    pub fn build(recipe: &Recipe, parent: &Path) -> Result<Self> {
        let name = fingerprint((
            recipe,
            env!("CARGO_PKG_VERSION"),
            ccprof_recorder::sources::FILES,
            MACROS,
            ALLOCATOR,
        ));
        Ok(Self {
            folder: cache::copy_or_make(parent, &name, |folder| build_in(folder, recipe))?,
            is_static: recipe.is_static,
            is_for_macos: recipe.is_for_macos,
            static_tls: recipe.static_tls,
        })
    }

    /// Lets rustc find the recorder behind a crate's dependencies.
    pub(super) fn search_arguments(&self) -> [OsString; 2] {
        ["-L".into(), joined("dependency=", &self.folder)]
    }

    /// Lets rustdoc find it too, which compiles doctests without the wrapper. The link's name
    /// differs from those of other builds of the recorder.
    pub(super) fn link_into(&self, dependencies: &Path) -> Result<()> {
        let suffix = self.folder.file_name().unwrap_or_default().display();
        for (name, extension) in [("__ccprof", "rlib"), ("__ccprof_macros", DLL_EXTENSION)] {
            let link = dependencies.join(format!("lib{name}-{suffix}.{extension}"));
            if let Err(error) = symlink(self.library(name, extension), link) {
                ensure!(error.kind() == ErrorKind::AlreadyExists, error);
            }
        }
        Ok(())
    }

    pub(super) fn recorder_arguments(&self) -> [OsString; 2] {
        self.external("__ccprof", "rlib")
    }

    pub(super) fn recorder_for_linker(&self) -> OsString {
        joined("-Clink-arg=", &self.library("__ccprof", "rlib"))
    }

    pub(super) fn macro_arguments(&self) -> [OsString; 2] {
        self.external("__ccprof_macros", DLL_EXTENSION)
    }

    pub(super) fn allocator_arguments(&self, follows_blocks: bool) -> [OsString; 2] {
        let name = if follows_blocks {
            HEAP_ALLOCATOR
        } else {
            "__ccprof_allocator"
        };
        [
            "--extern".into(),
            joined("__ccprof_allocator=", &self.library(name, "rlib")),
        ]
    }

    pub(super) fn link_arguments(&self) -> Option<OsString> {
        self.is_static
            .then(|| "-Clink-arg=-Wl,--wrap=pthread_create".into())
    }

    /// Keeps the line tables where the tool looks for them. Apple's linker leaves them in the objects.
    pub(super) fn split_debuginfo_argument(&self) -> &'static str {
        match self.is_for_macos {
            true => "-Csplit-debuginfo=unpacked",
            false => "-Csplit-debuginfo=off",
        }
    }

    /// The recorder's handlers stay in use after `dlclose`. macOS never unloads a library that has
    /// thread-locals.
    pub(super) fn cdylib_argument(&self) -> Option<OsString> {
        (!self.is_for_macos).then(|| "-Clink-arg=-Wl,-z,nodelete".into())
    }

    /// A Rust `dylib` holds the recorder for the whole program, and rustc exports only what it knows of.
    pub(super) fn dylib_arguments(&self) -> Vec<OsString> {
        let script = joined("-Clink-arg=--version-script=", &self.folder.join(EXPORTS.0));
        if self.static_tls {
            vec!["-Clink-arg=-Xlinker".into(), script]
        } else {
            Vec::new()
        }
    }

    /// The command that builds a program from `source` and the recorder, and that program's path.
    pub(super) fn self_test(
        &self,
        recipe: &Recipe,
        source: &str,
        scratch: &Path,
    ) -> Result<(Command, PathBuf)> {
        let (root, program) = (scratch.join("main.rs"), scratch.join("self-test"));
        fs_err::write(&root, source)?;
        let mut rustc = Command::new(recipe.rustc);
        rustc
            .args(["--edition=2024", "-Copt-level=2", "--target", recipe.target])
            .args(recipe.rustflags)
            .args(recipe.linker.map(|linker| joined("-Clinker=", linker)))
            .args(self.recorder_arguments())
            .args(self.link_arguments());
        rustc.arg(root).arg("-o").arg(&program);
        Ok((rustc, program))
    }

    fn external(&self, name: &str, extension: &str) -> [OsString; 2] {
        [
            "--extern".into(),
            joined(&format!("{name}="), &self.library(name, extension)),
        ]
    }

    fn library(&self, name: &str, extension: &str) -> PathBuf {
        self.folder.join(format!("lib{name}.{extension}"))
    }
}

pub(super) fn joined(prefix: &str, path: &Path) -> OsString {
    OsString::from_iter([prefix.as_ref(), path.as_os_str()])
}

fn build_in(folder: &Path, recipe: &Recipe) -> Result<()> {
    let sources = folder.join("src");
    fs_err::write(folder.join(EXPORTS.0), EXPORTS.1)?;
    let own = [("macros.rs", MACROS), ("allocator.rs", ALLOCATOR)];
    for (name, text) in ccprof_recorder::sources::FILES.iter().chain(&own) {
        let path = sources.join(name);
        fs_err::create_dir_all(path.parent().unwrap_or(&sources))?;
        fs_err::write(path, text)?;
    }
    let rustc = |name: &str, root: &str| {
        let mut rustc = Command::new(recipe.rustc);
        rustc
            .args(["--edition=2024", "--crate-name", name])
            .arg(sources.join(root))
            .arg("--out-dir")
            .arg(folder);
        rustc
    };
    let for_target = |name: &str, root: &str| {
        let mut rustc = rustc(name, root);
        rustc
            .args(["--crate-type=rlib", "--target", recipe.target])
            .args(recipe.rustflags);
        rustc.args([
            "-Copt-level=3",
            "-Ccodegen-units=1",
            "-Cdebuginfo=1",
            "-Cembed-bitcode=yes",
        ]);
        rustc.args(["-Cdebug-assertions=off", "-Coverflow-checks=off"]);
        rustc.arg(format!(
            "--remap-path-prefix={}={RECORDER_SOURCES}",
            sources.display()
        ));
        rustc
    };

    let mut macros = rustc("__ccprof_macros", "macros.rs");
    macros
        .arg("--crate-type=proc-macro")
        .args(recipe.host_linker.map(|linker| joined("-Clinker=", linker)));

    let mut recorder = for_target("__ccprof", "lib.rs");

    recorder.args(recipe.is_at_least(95).then_some("--cfg=ccprof_cold_path"));
    recorder.args(recipe.static_tls.then_some("--cfg=ccprof_static_tls"));
    recorder.args(recipe.latency.then_some("--cfg=ccprof_latency"));
    recorder.args(recipe.values.then_some("--cfg=ccprof_values"));

    if recipe.ldv {
        recorder.args(["--cfg=ccprof_ldv", "-Cforce-frame-pointers=yes"]);
    }

    let allocator = |name: &str| {
        let rustc = || {
            let mut rustc = for_target(name, "allocator.rs");
            rustc.args((name == HEAP_ALLOCATOR).then_some("--cfg=heap"));
            rustc
                .arg("--extern")
                .arg(joined("__ccprof=", &folder.join("lib__ccprof.rlib")));
            rustc
        };
        compile_never_inlined(rustc)
    };

    std::thread::scope(|scope| {
        let macros = scope.spawn(|| compile(macros));
        compile(recorder)?;
        let for_heap = scope.spawn(|| allocator(HEAP_ALLOCATOR));
        allocator("__ccprof_allocator")?;
        [macros, for_heap]
            .into_iter()
            .try_for_each(|task| task.join().expect("running a command does not panic"))
    })
    .context(concat!(
        "could not build ccprof's runtime, which needs Rust ",
        env!("CARGO_PKG_RUST_VERSION"),
        " or later and the target's standard library"
    ))?;
    Ok(fs_err::remove_dir_all(sources)?)
}

/// Link-time optimisation removes a call of the allocator whose block is never needed, with its
/// count. Had it inlined the call first, the count would stay. Rust has no attribute for these
/// entry points, and their symbols differ between compilers, so a first run finds their names.
fn compile_never_inlined(rustc: impl Fn() -> Command) -> Result<()> {
    let (mut first, mut second) = (rustc(), rustc());
    // A path here could hold no comma.
    first.arg("--emit=llvm-ir=-");
    let listing = output_of(first)?;
    let definitions = listing.lines().filter_map(|line| {
        line.strip_prefix("define ")?
            .split(['@', '('])
            .find(|word| word.contains("__rust_"))
    });
    second
        .args(definitions.map(|symbol| format!("-Cllvm-args=-force-attribute={symbol}:noinline")));
    compile(second)
}

/// An error is what the tool said.
pub(super) fn compile(tool: Command) -> Result<()> {
    output_of(tool).map(drop)
}

fn output_of(mut tool: Command) -> Result<String> {
    let output = tool
        .output()
        .with_context(|| format!("could not start {}", tool.get_program().display()))?;
    ensure!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr).trim_end()
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Of what a tool said.
pub(super) fn first_line(error: &anyhow::Error) -> String {
    let text = error.root_cause().to_string();
    text.lines().next().unwrap_or_default().to_owned()
}
