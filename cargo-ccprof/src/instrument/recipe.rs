//! Builds the crates that the tool carries, offline, with the project's compiler and target.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use cargo_metadata::semver::Version;

use super::fingerprint;
use super::tools::{compile, joined, output_of};
use crate::origin::RECORDER_SOURCES;

const MACROS: &str = include_str!("support/macros.rs");
const ALLOCATOR: &str = include_str!("support/allocator.rs");
const C_NAMES_SOURCE: &str = include_str!("support/c_names.rs");
const LOCAL_FILE_SOURCE: &str = include_str!("support/local_file.rs");

/// The crate that stands in for `Span::local_file`, and the file that holds that function's symbol.
pub(super) const LOCAL_FILE: &str = "__ccprof_local_file";
pub(super) const LOCAL_FILE_SYMBOL: &str = "local_file.symbol";

pub(super) const C_NAMES: &str = "__ccprof_c_names";

/// The name of the allocator's second build, for `--heap`.
pub(super) const HEAP_ALLOCATOR: &str = "__ccprof_allocator_for_heap";

pub(super) const EXPORTS: (&str, &str) = ("exports.map", "{ global: __ccprof_local; };");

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
    /// Differs whenever the crates would.
    pub(super) fn folder_name(&self) -> String {
        fingerprint((
            self,
            env!("CARGO_PKG_VERSION"),
            ccprof_recorder::sources::FILES,
            MACROS,
            ALLOCATOR,
            C_NAMES_SOURCE,
            LOCAL_FILE_SOURCE,
        ))
    }

    /// Whether the compiler is Rust 1.`minor` or later.
    fn is_at_least(&self, minor: u64) -> bool {
        let mut lines = self.rustc_version.lines();
        let release = lines.find_map(|line| Version::parse(line.strip_prefix("release: ")?).ok());
        release.is_some_and(|release| release >= Version::new(1, minor, 0))
    }
}

pub(super) fn build_in(folder: &Path, recipe: &Recipe) -> Result<()> {
    let sources = folder.join("src");
    fs_err::write(folder.join(EXPORTS.0), EXPORTS.1)?;
    let own = [
        ("macros.rs", MACROS),
        ("allocator.rs", ALLOCATOR),
        ("c_names.rs", C_NAMES_SOURCE),
        ("local_file.rs", LOCAL_FILE_SOURCE),
    ];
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

    let recorder_library = joined("__ccprof=", &folder.join("lib__ccprof.rlib"));
    let allocator = |name: &str| {
        let rustc = || {
            let mut rustc = for_target(name, "allocator.rs");
            rustc.args((name == HEAP_ALLOCATOR).then_some("--cfg=heap"));
            rustc.arg("--extern").arg(&recorder_library);
            rustc
        };
        compile_never_inlined(rustc)
    };

    std::thread::scope(|scope| {
        let macros = scope.spawn(|| {
            compile(macros)?;
            compile_local_file(|| rustc(LOCAL_FILE, "local_file.rs"), folder)
        });
        compile(recorder)?;
        let for_heap = scope.spawn(|| allocator(HEAP_ALLOCATOR));
        if !recipe.is_for_macos {
            let mut c_names = for_target(C_NAMES, "c_names.rs");
            c_names.arg("--extern").arg(&recorder_library);
            compile(c_names)?;
        }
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

/// Apple's linker has no `--wrap`. A first run finds the symbol, which differs between compilers.
fn compile_local_file(rustc: impl Fn() -> Command, folder: &Path) -> Result<()> {
    if cfg!(target_os = "macos") {
        return Ok(());
    }
    let (mut first, mut second) = (rustc(), rustc());
    first.args(["--crate-type=rlib", "--emit=llvm-ir=-"]);
    let listing = output_of(first)?;
    let declarations = listing.lines().filter(|line| line.starts_with("declare "));
    let mut symbols = declarations.filter_map(|line| line.split_once('@')?.1.split('(').next());
    let Some(symbol) = symbols.find(|symbol| symbol.contains("4Span10local_file")) else {
        return Ok(());
    };
    second.args(["--crate-type=rlib", "--cfg=wrap", "-Ccodegen-units=1"]);
    second.env("SYMBOL", symbol);
    compile(second)?;
    Ok(fs_err::write(folder.join(LOCAL_FILE_SYMBOL), symbol)?)
}
