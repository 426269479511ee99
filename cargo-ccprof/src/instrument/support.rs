//! The built crates that the tool carries, and the arguments that link a crate to them.

use std::env::consts::DLL_EXTENSION;
use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use ccprof_recorder::WRAPPED_FUNCTIONS;
use fs_err::os::unix::fs::symlink;
use serde::{Deserialize, Serialize};

use super::recipe::{
    self, C_NAMES, EXPORTS, HEAP_ALLOCATOR, LOCAL_FILE, LOCAL_FILE_SYMBOL, Recipe,
};
use super::tools::{compile, joined};
use super::{barrier, cache, fingerprint};

const SHARED: &str = "__ccprof_shared";

#[derive(Serialize, Deserialize)]
pub struct Support {
    pub(super) folder: PathBuf,
    rustc: PathBuf,
    /// The target, its linker and the user's rustflags.
    target_flags: Vec<String>,
    /// Whether the C library is linked statically.
    is_static: bool,
    is_for_macos: bool,
    static_tls: bool,
    ldv: bool,
}

impl Support {
    /// Puts them below `parent`, unless they are there.
    pub fn build(recipe: &Recipe, parent: &Path) -> Result<Self> {
        let mut target_flags = vec![format!("--target={}", recipe.target)];
        target_flags.extend_from_slice(recipe.rustflags);
        target_flags.extend(recipe.linker.map(|it| format!("-Clinker={}", it.display())));
        Ok(Self {
            rustc: recipe.rustc.to_owned(),
            target_flags,
            folder: cache::copy_or_make(parent, &recipe.folder_name(), |folder| {
                recipe::build_in(folder, recipe)
            })?,
            is_static: recipe.is_static,
            is_for_macos: recipe.is_for_macos,
            static_tls: recipe.static_tls,
            ldv: recipe.ldv,
        })
    }

    /// Lets rustc find the recorder behind a crate's dependencies.
    pub(super) fn search_arguments(&self) -> [OsString; 2] {
        ["-L".into(), joined("dependency=", &self.folder)]
    }

    pub(super) fn link_into(&self, out_dir: &Path) -> Result<()> {
        link_for_rustdoc(&self.library("__ccprof", "rlib"), out_dir)?;
        link_for_rustdoc(&self.library("__ccprof_macros", DLL_EXTENSION), out_dir)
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
        let library = self.library(allocator_name(follows_blocks), "rlib");
        ["--extern".into(), joined("__ccprof_allocator=", &library)]
    }

    pub(super) fn allocator_first_arguments(&self, follows_blocks: bool) -> [OsString; 2] {
        self.whole_archive(allocator_name(follows_blocks))
    }

    /// For a procedural macro. `None` where the linker cannot replace a function.
    pub(super) fn local_file_arguments(&self) -> Option<Vec<OsString>> {
        let symbol = fs_err::read_to_string(self.folder.join(LOCAL_FILE_SYMBOL)).ok()?;
        let wrap = format!("-Clink-arg=-Wl,--wrap={symbol}").into();
        Some([&self.whole_archive(LOCAL_FILE)[..], &[wrap]].concat())
    }

    fn whole_archive(&self, name: &str) -> [OsString; 2] {
        [
            joined("-Lnative=", &self.folder),
            format!("-lstatic:+whole-archive,+verbatim,-bundle=lib{name}.rlib").into(),
        ]
    }

    pub(super) fn no_unwinder_argument(&self) -> Result<OsString> {
        let (name, source) = (
            "__ccprof_no_unwinder",
            include_str!("support/no_unwinder.rs"),
        );
        let folder = self.build_on_demand(name, source, &["--crate-type=rlib".into()])?;
        Ok(joined(
            "-Clink-arg=",
            &folder.join(format!("lib{name}.rlib")),
        ))
    }

    /// Lets a crate take the recorder from a library that all of a program's Rust `dylib`s share. It is
    /// an rlib too, for a program that links them statically.
    pub(super) fn shared_recorder_arguments(&self, out_dir: &Path) -> Result<Vec<OsString>> {
        let mut arguments = vec!["--crate-type=dylib,rlib".into(), "-Cprefer-dynamic".into()];
        arguments.extend(self.recorder_arguments());
        arguments.extend(self.dylib_arguments());
        if self.ldv {
            arguments.extend(barrier::wrapping_arguments().map(OsString::from));
        }
        let folder = self.build_on_demand(SHARED, include_str!("support/shared.rs"), &arguments)?;
        let mut arguments = ["-Xlinker", "-rpath", "-Xlinker"]
            .map(PathBuf::from)
            .to_vec();
        arguments.push(folder.clone());
        let mut arguments = Vec::from_iter(arguments.iter().map(|it| joined("-Clink-arg=", it)));
        for extension in ["rlib", DLL_EXTENSION] {
            let library = folder.join(format!("lib{SHARED}.{extension}"));
            link_for_rustdoc(&library, out_dir)?;
            arguments.extend(["--extern".into(), joined(&format!("{SHARED}="), &library)]);
        }
        arguments.extend(["-L".into(), joined("dependency=", &folder)]);
        Ok(arguments)
    }

    /// Builds a crate that few projects need, and gives its folder.
    fn build_on_demand(&self, name: &str, source: &str, arguments: &[OsString]) -> Result<PathBuf> {
        let folder = fingerprint((&self.folder, source, arguments));
        let folder = self.folder.with_file_name(folder);
        cache::make_once(&folder, |scratch| {
            let mut rustc = self.rustc_on(source, scratch)?;
            rustc.args(arguments).args(["--crate-name", name]);
            rustc.arg("--out-dir").arg(scratch);
            compile(rustc)
        })?;
        Ok(folder)
    }

    fn rustc_on(&self, source: &str, scratch: &Path) -> Result<Command> {
        let root = scratch.join("main.rs");
        fs_err::write(&root, source)?;
        let mut rustc = Command::new(&self.rustc);
        rustc.args(["--edition=2024", "-Copt-level=2"]);
        rustc.args(&self.target_flags).arg(root);
        Ok(rustc)
    }

    /// These lead the C library's functions to the recorder's stand-ins.
    pub(super) fn link_arguments(&self) -> Vec<OsString> {
        let wrapped = WRAPPED_FUNCTIONS.iter().filter(|_| self.is_static);
        let wraps = wrapped.map(|it| format!("-Clink-arg=-Wl,--wrap={it},--undefined={it}").into());
        let archive = joined("-Clink-arg=", &self.library(C_NAMES, "rlib"));
        Vec::from_iter(wraps.chain((!self.is_for_macos).then_some(archive)))
    }

    /// The same for a `staticlib`, which ccprof does not link.
    pub(super) fn staticlib_arguments(&self) -> Vec<OsString> {
        let bundle = format!("-lstatic:+verbatim=lib{C_NAMES}.rlib").into();
        match self.is_for_macos {
            true => Vec::new(),
            false => vec![joined("-Lnative=", &self.folder), bundle],
        }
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
    pub(super) fn self_test(&self, source: &str, scratch: &Path) -> Result<(Command, PathBuf)> {
        let (mut rustc, program) = (self.rustc_on(source, scratch)?, scratch.join("self-test"));
        rustc
            .args(self.recorder_arguments())
            .args(self.link_arguments());
        rustc.arg("-o").arg(&program);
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

fn allocator_name(follows_blocks: bool) -> &'static str {
    match follows_blocks {
        true => HEAP_ALLOCATOR,
        false => "__ccprof_allocator",
    }
}

/// rustdoc compiles doctests without the wrapper, and looks for crates among cargo's. The link's name
/// differs from those of the library's other builds.
fn link_for_rustdoc(library: &Path, out_dir: &Path) -> Result<()> {
    let build = library.parent().and_then(Path::file_name);
    let [name, build, extension] = [library.file_stem(), build, library.extension()]
        .map(|it| it.unwrap_or_default().display());
    if let Err(error) = symlink(library, out_dir.join(format!("{name}-{build}.{extension}"))) {
        ensure!(error.kind() == ErrorKind::AlreadyExists, error);
    }
    Ok(())
}
