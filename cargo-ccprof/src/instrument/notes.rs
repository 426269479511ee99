//! What could not be instrumented. Each library passes on its own notes and its dependencies', in a
//! file beside it, so that a program carries those of exactly the crates in it.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::invocation::Invocation;
use super::own_code::Crates;
use crate::profile::{Loss, Run};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Notes {
    pub sentences: BTreeSet<String>,
    /// What those mean for the figures.
    pub losses: BTreeSet<Loss>,
    /// Each prefix of source paths, and what the compiler was told to write for it.
    pub remappings: BTreeSet<(PathBuf, PathBuf)>,
    /// A line for each piece of code that `--auto` left as it is.
    pub gaps: BTreeSet<String>,
    /// A pool's threads cannot be told from others, so no thread may keep its starter's stack.
    pub has_unhooked_pool: bool,
    /// Only under `--ldv` and `--values`.
    pub crates: Crates,
    /// `--ldv` cannot see its reads.
    pub links_native_code: bool,
    /// A Rust `dylib` takes the recorder from a library of its own, which the program must find.
    pub has_shared_recorder: bool,
}

impl Notes {
    pub(super) fn of_dependencies(invocation: &Invocation) -> Result<Self> {
        let mut all = Self::default();
        for text in invocation
            .dependencies()
            .filter_map(|library| fs::read(beside(library)).ok())
        {
            let notes: Self = serde_json::from_slice(&text)?;
            all.sentences.extend(notes.sentences);
            all.losses.extend(notes.losses);
            all.remappings.extend(notes.remappings);
            all.crates.extend(notes.crates);
            all.gaps.extend(notes.gaps);
            all.has_unhooked_pool |= notes.has_unhooked_pool;
            all.has_shared_recorder |= notes.has_shared_recorder;
            all.links_native_code |= notes.links_native_code;
        }
        Ok(all)
    }

    /// Of a test or a benchmark, which is still where the compiler put it.
    pub fn of_program(program: &Path) -> Self {
        let name = program.file_name().unwrap_or_default().display();
        let text = fs::read(beside(&program.with_file_name(format!("lib{name}.rlib"))));
        serde_json::from_slice(&text.unwrap_or_default()).unwrap_or_default()
    }

    pub fn add_to(mut self, run: &mut Run) {
        self.sentences.retain(|note| !run.notes.contains(note));
        run.notes.extend(self.sentences);
        run.losses.extend(self.losses);
    }

    /// Gives the sentence that it adds.
    pub fn add_uninstrumented(&mut self, crate_name: &str, reason: &str, is_pool: bool) -> String {
        let consequence = match is_pool {
            true => {
                "Every thread's work is shown under MAIN;<thread name>, not under the stack that handed it over."
            }
            false => "The costs of its centres are charged to their callers.",
        };
        let reason = reason.lines().next().unwrap_or_default();
        let note = format!(
            "The crate `{crate_name}` could not be instrumented ({reason}) and was built as it is. {consequence}"
        );
        self.has_unhooked_pool |= is_pool;
        self.losses.insert(Loss::Centres);
        self.sentences.insert(note.clone());
        note
    }

    /// Gives the sentence that it adds.
    pub fn add_without_auto(&mut self, crate_name: &str, reason: &str) -> String {
        let note = format!(
            "The crate `{crate_name}` did not compile with automatic centres ({reason}) and has none. Its costs are charged to its callers."
        );
        self.losses.insert(Loss::Centres);
        self.sentences.insert(note.clone());
        note
    }

    pub(super) fn pass_on(&self, invocation: &Invocation) -> Result<()> {
        let path = beside(&invocation.rlib());
        if *self != Self::default() || path.exists() {
            fs_err::write(path, serde_json::to_vec(self)?)?;
        }
        Ok(())
    }
}

fn beside(library: &Path) -> PathBuf {
    library.with_extension("ccprof-notes")
}
