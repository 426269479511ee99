//! The built crates that the tool carries, and the arguments that link a crate to them.

use std::env::consts::DLL_EXTENSION;
use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use fs_err::os::unix::fs::symlink;
use serde::{Deserialize, Serialize};

use super::cache;
use super::recipe::{self, EXPORTS, HEAP_ALLOCATOR, Recipe};
use super::tools::joined;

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
        Ok(Self {
            folder: cache::copy_or_make(parent, &recipe.folder_name(), |folder| {
                recipe::build_in(folder, recipe)
            })?,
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
