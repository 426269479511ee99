//! Compiles a crate under `--auto`. Where the compiler rejects a rewritten function, that one is
//! left as it is, and the others keep their centres.

use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::attempt::{self, Attempt};
use super::auto::{self, Conditions, Level, Request, Selection, WHOLE_FILE};
use super::compilation::{Centres, Compilation};
use super::shadow::Replacements;

/// Names are resolved before types are checked, and each stage may find new faults.
const ROUNDS: usize = 6;

static NO_SELECTION: Selection = Selection {
    folder: None,
    level: Level::Off,
    patterns: Vec::new(),
};

/// `None` if the crate is to be compiled without `--auto`. `edited` are its hooked sources.
pub fn compile(compilation: &mut Compilation, edited: &Replacements) -> Result<Option<Attempt>> {
    let (settings, invocation) = (compilation.settings, &compilation.invocation);
    let selection = settings.selection()?.filter(|selection| {
        selection.level != Level::Off || !selection.patterns.is_empty() || invocation.is_test()
    });
    let conditions = Conditions::new(&settings.target_cfgs, invocation);
    let (crate_name, folder) = (
        invocation.crate_name.clone(),
        invocation.source_folder().to_owned(),
    );
    let root = PathBuf::from(invocation.root().file_name().unwrap_or_default());
    let (in_messages, shown_folder) = (invocation.remapped(&folder), from_packages(&folder));
    let first = Request {
        crate_name: &crate_name,
        folder: &folder,
        root: &root,
        shown_folder: &shown_folder,
        selection: selection.as_ref().unwrap_or(&NO_SELECTION),
        conditions: &conditions,
        is_optimised: invocation.codegen("opt-level").is_some_and(|it| it != "0"),
        hidden: &[],
        included: &BTreeSet::new(),
        edited,
        rejected: &BTreeSet::new(),
    };
    if selection.is_none() {
        if invocation.dependencies().any(has_annotations) {
            compilation.facts = auto::facts(&first)?.to_string();
        }
        return Ok(None);
    }

    let (mut rejected, mut reason) = (BTreeSet::new(), String::new());
    let (mut included, mut hidden) = (BTreeSet::new(), Vec::new());
    for round in 0..ROUNDS {
        let rewrite = |hidden: &[PathBuf]| {
            auto::rewrite(&Request {
                hidden,
                rejected: &rejected,
                included: &included,
                ..first
            })
        };
        let mut rewritten = rewrite(&hidden)?;
        if let Some(known) = rewritten.incomplete.as_ref().filter(|_| round == 0) {
            hidden = auto::hidden_files(&folder, known, |it| compilation.dep_info_alone(it))?;
            if !hidden.is_empty() {
                rewritten = rewrite(&hidden)?;
            }
        }
        compilation.facts = rewritten.facts.to_string();
        rewritten
            .matched
            .iter()
            .try_for_each(|pattern| settings.note_match(pattern))?;
        compilation.note_gaps(rewritten.gaps)?;
        let centres = Centres::Automatic(&rewritten.modules);
        let attempt = compilation.with_runtime(rewritten.sources, centres)?;
        if !attempt.can_be_retried() {
            return with_own_warnings(compilation, attempt).map(Some);
        }
        if !attempt.included.is_empty() {
            included.extend(attempt.included);
            continue;
        }
        if rejected.is_empty() {
            let check = compilation.check(false)?;
            if !check.status.success() {
                return Ok(Some(check.without_retry()));
            }
        }
        reason = attempt.first_error().to_owned();
        let places = attempt.error_places.iter();
        let places = places.filter_map(|(file, line)| {
            Some((file.strip_prefix(&in_messages).ok()?.to_owned(), *line))
        });
        if !reject(&mut rejected, places.collect()) {
            break;
        }
    }
    attempt::warn(&compilation.note_without_auto(&reason)?);
    Ok(None)
}

fn has_annotations(library: &Path) -> bool {
    let name = library.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with("libccprof_")
}

/// A fault that stays when its function is left alone takes the whole file. Says whether anything is new.
fn reject(rejected: &mut BTreeSet<(PathBuf, usize)>, places: BTreeSet<(PathBuf, usize)>) -> bool {
    let before = rejected.len();
    for (file, line) in places {
        if !rejected.insert((file.clone(), line)) {
            rejected.insert((file, WHOLE_FILE));
        }
    }
    rejected.len() > before
}

/// Warnings on rewritten files would quote them, and may be about what was added. A check of the
/// user's own files gives the true ones, and fails if they are denied.
fn with_own_warnings(compilation: &Compilation, attempt: Attempt) -> Result<Attempt> {
    if !attempt.status.success() || !attempt.has_withheld_warnings {
        return Ok(attempt);
    }
    let has_late_lint = attempt.has_late_lint;
    attempt.report()?;
    Ok(compilation.check(has_late_lint)?.without_retry())
}

/// A member's paths start at the workspace already. A dependency's start at its own folder's name.
fn from_packages(folder: &Path) -> PathBuf {
    let package = env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from);
    let within =
        package.and_then(|package| Some(folder.strip_prefix(package.parent()?).ok()?.to_owned()));
    within.unwrap_or_else(|| folder.to_owned())
}
