//! `--ldv`'s read barrier: LLVM's AddressSanitizer pass, with the recorder in its runtime's place.
//!
//! The options are hidden ones that any toolchain may change, so each toolchain gets a self-test.

pub mod sites;
mod sysroot;
mod unseen;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use ccprof_recorder::format::{SHADOW_OFFSET, SHADOW_SCALE, WRAPPED};
use serde::{Deserialize, Serialize};

use super::recipe::Recipe;
use super::support::Support;
use super::tools::{compile, first_line, joined};
use super::{cache, fingerprint};

const PASSES: &str = "forceattrs,asan";
const SELF_TEST: &str = include_str!("../self_tests/barrier.rs");
/// Holds the reason, in the folder of a barrier that has no effect.
const FAILED: &str = "failed";

fn llvm_options() -> Vec<String> {
    let fixed = [
        "-force-attribute=sanitize_address",
        "-asan-recover",
        "-asan-stack=0",
        "-asan-globals=0",
        "-asan-instrument-writes=0",
        // Only this form marks the call as unlikely, so that a loop keeps its values in registers.
        "-asan-always-slow-path",
        // A short `memcmp` would become loads after the pass has run.
        "-max-loads-per-memcmp=0",
        "-max-loads-per-memcmp-opt-size=0",
    ];
    let mapping = [
        format!("-asan-mapping-scale={SHADOW_SCALE}"),
        format!("-asan-mapping-offset={SHADOW_OFFSET:#x}"),
    ];
    fixed
        .map(str::to_owned)
        .into_iter()
        .chain(mapping)
        .collect()
}

#[derive(Clone, Hash, Serialize, Deserialize)]
pub enum Barrier {
    /// With a copy of the standard library that has it too.
    Working { sysroot: PathBuf },
    /// Only `used` tells of reads.
    Failed { reason: String },
}

impl Barrier {
    /// Tests it, and instruments the standard library below `parent`, unless that has been done.
    pub fn prepare(
        recipe: &Recipe,
        support: &Support,
        parent: &Path,
        is_quiet: bool,
    ) -> Result<Self> {
        // The standard library is the same whatever the project's flags, which only the tests depend on.
        let original = sysroot::original(recipe)?;
        let toolchain = (
            recipe.rustc_version,
            recipe.target,
            &original,
            llvm_options(),
        );
        let instrumented = || {
            cache::copy_or_make(parent, &fingerprint(&toolchain), |folder| {
                if !is_quiet {
                    crate::console::print_status(
                        "Preparing the standard library for --ldv, once for this toolchain",
                    );
                }
                sysroot::instrument(recipe, folder)
            })
        };
        let name = fingerprint((recipe, support.folder.file_name(), &toolchain, SELF_TEST));
        let folder = cache::copy_or_make(parent, &name, |folder| {
            match first_failure(support, instrumented)? {
                Some(reason) => Ok(fs_err::write(folder.join(FAILED), reason)?),
                None => Ok(()),
            }
        })?;
        Ok(match std::fs::read_to_string(folder.join(FAILED)) {
            Ok(reason) => Self::Failed { reason },
            Err(_) => Self::Working {
                sysroot: instrumented()?,
            },
        })
    }

    /// For each crate that is compiled for the target.
    pub(super) fn arguments(&self, is_optimised: bool) -> Vec<OsString> {
        // The map of sites is made from the debug information.
        let mut arguments = Vec::from(
            [
                "-Cforce-frame-pointers=yes",
                "-Clink-arg=-Wl,--compress-debug-sections=none",
            ]
            .map(str::to_owned),
        );
        let Self::Working { sysroot } = self else {
            return arguments.into_iter().map(Into::into).collect();
        };
        arguments.extend(wrapping_arguments());
        // The pass must run once, and last. One unit then inlines as link-time optimisation would.
        arguments.extend(["-Clto=off", "-Clinker-plugin-lto=no"].map(str::to_owned));
        arguments.extend(is_optimised.then(|| "-Ccodegen-units=1".to_owned()));
        arguments.extend(PASSES.split(',').map(|pass| format!("-Cpasses={pass}")));
        arguments.extend(
            llvm_options()
                .iter()
                .map(|option| format!("-Cllvm-args={option}")),
        );
        let sysroot = (!sysroot.as_os_str().is_empty()).then(|| joined("--sysroot=", sysroot));
        arguments
            .into_iter()
            .map(Into::into)
            .chain(sysroot)
            .collect()
    }

    /// For the terminal and the report.
    pub fn warning(&self) -> Option<String> {
        let Self::Failed { reason } = self else {
            return None;
        };
        Some(format!(
            "The read barrier does not work with this toolchain: {reason}. Only blocks that are passed to `ccprof_rt::used` are followed, and the rest are shown as untracked."
        ))
    }
}

/// Sends calls of the C library's functions that read memory through the recorder.
pub(super) fn wrapping_arguments() -> impl Iterator<Item = String> {
    (WRAPPED.iter()).map(|name| format!("-Clink-arg=-Wl,--wrap={name}"))
}

/// Tries the program's own code first, since that is quick. An error says nothing of the toolchain.
fn first_failure(
    support: &Support,
    sysroot: impl Fn() -> Result<PathBuf>,
) -> Result<Option<String>> {
    let scratch = tempfile::tempdir()?;
    let failure = |sysroot: &Path, code: &str| {
        let (mut rustc, program) = support.self_test(SELF_TEST, scratch.path())?;
        rustc.args(
            Barrier::Working {
                sysroot: sysroot.to_owned(),
            }
            .arguments(true),
        );
        if let Err(error) = compile(rustc) {
            return Ok(Some(format!("rustc rejects it ({})", first_line(&error))));
        }
        let ran = Command::new(&program)
            .arg(code)
            .output()
            .context("could not start the read barrier's self-test")?;
        let complaint = String::from_utf8_lossy(&ran.stderr);
        anyhow::ensure!(
            !complaint.starts_with("ccprof: "),
            "{}",
            complaint.trim_start_matches("ccprof: ").trim_end()
        );
        anyhow::Ok((!ran.status.success()).then(|| format!("it saw no read in {code}")))
    };
    if let Some(reason) = failure(Path::new(""), "a program")? {
        return Ok(Some(reason));
    }
    match sysroot() {
        Ok(folder) => failure(&folder, "the standard library"),
        // A full disk may pass.
        Err(error) if error.is::<std::io::Error>() => Err(error),
        Err(error) => Ok(Some(format!(
            "its standard library cannot be instrumented ({})",
            first_line(&error)
        ))),
    }
}
