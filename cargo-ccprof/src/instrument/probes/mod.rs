//! `--values`: LLVM's SanitizerCoverage pass, with the recorder in its runtime's place.
//!
//! The pass puts a *probe*, a call of the recorder, before each indirect call, division and load of
//! the crates on a local path. Its options are hidden ones, so each toolchain gets a self-test.

mod pruning;

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

pub use self::pruning::{CALLBACK_PREFIX, prune};
use super::own_code::Crates;
use super::recipe::Recipe;
use super::support::Support;
use super::tools::{compile, first_line};
use super::{cache, fingerprint};
use crate::origin::CodeOrigin;
use crate::paths::Paths;

const SELF_TEST: &str = include_str!("../self_tests/probes.rs");
/// Holds the reason, in the folder of a self-test that failed.
const FAILED: &str = "failed";

/// A crate that is only bitcode could not be linked to one that has had the pass.
const FOR_EVERY_CRATE: &[&str] = &[
    "-Clinker-plugin-lto=no",
    "-Clink-arg=-Wl,--compress-debug-sections=none",
];

const FOR_OWN_CRATES: &[&str] = &[
    // The pass must run once, and last.
    "-Clto=off",
    "-Cpasses=sancov-module",
    "-Cllvm-args=-sanitizer-coverage-level=4",
    "-Cllvm-args=-sanitizer-coverage-trace-divs",
    "-Cllvm-args=-sanitizer-coverage-trace-loads",
    // Each copy of an unrolled or vectorised load would see a multiple of the true stride.
    "-Cllvm-args=-unroll-count=1",
    "-Cno-vectorize-loops",
    // Two probes that share their code would be one site.
    "-Cllvm-args=-enable-tail-merge=false",
];

#[derive(Clone, Hash, Serialize, Deserialize)]
pub enum Probes {
    Working,
    Failed { reason: String },
}

impl Probes {
    /// Tests them below `parent`, unless that has been done.
    pub fn prepare(recipe: &Recipe, support: &Support, parent: &Path) -> Result<Self> {
        let name = fingerprint((
            recipe,
            support.folder.file_name(),
            [FOR_EVERY_CRATE, FOR_OWN_CRATES],
            SELF_TEST,
        ));
        let folder = cache::copy_or_make(parent, &name, |folder| match failure(support)? {
            Some(reason) => Ok(fs_err::write(folder.join(FAILED), reason)?),
            None => Ok(()),
        })?;
        Ok(match std::fs::read_to_string(folder.join(FAILED)) {
            Ok(reason) => Self::Failed { reason },
            Err(_) => Self::Working,
        })
    }

    pub(super) fn are_working(&self) -> bool {
        matches!(self, Self::Working)
    }

    /// For a crate that is compiled for the target, and whose package is in that folder.
    pub(super) fn arguments(&self, package: &Path, is_optimised: bool) -> Vec<OsString> {
        if !self.are_working() {
            return Vec::new();
        }
        let mut arguments = FOR_EVERY_CRATE.to_vec();
        if CodeOrigin::of_path(&package.join("Cargo.toml")) == CodeOrigin::Own {
            arguments.extend(FOR_OWN_CRATES);
            // One unit inlines as link-time optimisation would.
            arguments.extend(is_optimised.then_some("-Ccodegen-units=1"));
        }
        arguments.into_iter().map(Into::into).collect()
    }

    /// For the terminal and the report.
    pub fn warning(&self) -> Option<String> {
        let Self::Failed { reason } = self else {
            return None;
        };
        Some(format!(
            "--values has no effect with this toolchain: {reason}. Only the sites that `value!`, `stride!`, `icall!` and `values(…)` mark are recorded."
        ))
    }
}

/// An error says nothing of the toolchain.
fn failure(support: &Support) -> Result<Option<String>> {
    let scratch = tempfile::tempdir()?;
    let (mut rustc, program) = support.self_test(SELF_TEST, scratch.path())?;
    rustc
        .args(["-Cdebuginfo=1", "--crate-name=probed"])
        .args(FOR_EVERY_CRATE)
        .args(FOR_OWN_CRATES);
    if let Err(error) = compile(rustc) {
        return Ok(Some(format!("rustc rejects it ({})", first_line(&error))));
    }
    let kept = prune(&program, &Crates::only("probed"), &Paths::default())?;
    let operations = [
        ("__sanitizer_cov_trace_pc_indir", "an indirect call"),
        ("__sanitizer_cov_trace_div4", "a division"),
        ("__sanitizer_cov_load2", "a load"),
    ];
    Ok(operations.into_iter().find_map(|(callback, operation)| {
        let probes = kept.iter().filter(|called| *called == callback).count();
        (probes != 1).then(|| format!("it put {probes} probes on {operation}, and not one"))
    }))
}
