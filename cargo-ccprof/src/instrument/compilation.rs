//! The ways to run rustc on one crate: as it is, or from a shadow that links the runtime.

use std::collections::BTreeSet;
use std::env;
use std::ffi::OsString;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use ccprof_expand::FACTS_VARIABLE;

use super::additions::{Additions, Allocator};
use super::attempt::{self, Attempt, Handling, OWN_LINT};
use super::barrier::sites;
use super::inclusions::{Inclusions, ModuleCounts};
use super::invocation::Invocation;
use super::notes::Notes;
use super::shadow::{Replacements, Shadow};
use super::tools::joined;
use super::{HeapMode, Settings, fingerprint, probes};
use crate::origin::is_packaged;
use crate::paths::Paths;

/// The root's name in the shadow. Its own name there is a link to the original, for `include_str!`.
const ROOT_NAME: &str = ".ccprof-root.rs";

/// What becomes of a crate's annotations.
#[derive(Clone, Copy, PartialEq)]
pub enum Centres<'a> {
    Expand,
    /// For a crate that denies a lint which only the expanded code raises.
    ExpandWithoutLints,
    /// They expand, in files that `--auto` has rewritten, whose lints are not the user's to mend.
    Automatic(&'a ModuleCounts),
    Vanish,
}

pub struct Compilation<'a> {
    pub settings: &'a Settings,
    pub invocation: Invocation,
    pub(super) notes: Notes,
    /// What annotations need to know of the crate. They expand only if they are given this.
    pub(super) facts: String,
}

impl<'a> Compilation<'a> {
    pub fn new(settings: &'a Settings, invocation: Invocation) -> Result<Self> {
        let mut notes = Notes::of_dependencies(&invocation)?;
        // An allocator reads nothing that is the program's.
        notes.links_native_code |= invocation
            .values("-l")
            .any(|library| !library.contains("malloc") && !library.ends_with("pthread"));
        notes.has_shared_recorder |= invocation.shares_libraries();
        notes.remappings.extend(invocation.remappings());
        if settings.has_passes() {
            notes.crates.add(&invocation.crate_name);
        }
        notes.pass_on(&invocation)?;
        settings.support.link_into(&invocation.out_dir)?;
        Ok(Self {
            settings,
            invocation,
            notes,
            facts: String::new(),
        })
    }

    /// Tells the report that this crate is not instrumented, and gives the sentence.
    pub fn note_uninstrumented(&mut self, reason: &str, is_pool: bool) -> Result<String> {
        let note = self
            .notes
            .add_uninstrumented(&self.invocation.crate_name, reason, is_pool);
        self.notes.pass_on(&self.invocation)?;
        Ok(note)
    }

    /// The same for a crate that has only its annotations' centres.
    pub fn note_without_auto(&mut self, reason: &str) -> Result<String> {
        let note = self
            .notes
            .add_without_auto(&self.invocation.crate_name, reason);
        self.note_gaps(BTreeSet::new())?;
        Ok(note)
    }

    /// Replaces this crate's own lines in the report's list of code without centres.
    pub fn note_gaps(&mut self, gaps: BTreeSet<String>) -> Result<()> {
        self.notes.gaps = Notes::of_dependencies(&self.invocation)?.gaps;
        self.notes.gaps.extend(gaps);
        self.notes.pass_on(&self.invocation)
    }

    pub fn as_it_is(&self) -> Result<Attempt> {
        let arguments = Vec::from_iter(self.invocation.arguments.iter().map(OsString::from));
        // A plain attempt may yet give way to an instrumented one, though it succeeds.
        self.finish(Attempt::run(self.rustc(arguments)?, Handling::Hold)?, None)
    }

    /// Gets the compiler's errors and warnings on the user's own files, and keeps no output.
    pub fn check(&self, with_late_lints: bool) -> Result<Attempt> {
        let emit = if with_late_lints {
            "--emit=mir"
        } else {
            "--emit=metadata"
        };
        let scratch = tempfile::tempdir_in(&self.settings.build_dir)?;
        let rustc = self.rustc(self.invocation.arguments_of_check(emit, scratch.path()))?;
        Attempt::run(rustc, Handling::Check)
    }

    /// Has the compiler only expand the crate, and say what that depends on. Empty if it cannot.
    pub fn dep_info_alone(&self, replacements: &Replacements) -> Result<String> {
        let (invocation, scratch) = (&self.invocation, &self.settings.build_dir);
        let list = tempfile::NamedTempFile::new_in(scratch)?;
        let emit = format!("--emit=dep-info={}", list.path().display());
        let mut arguments = invocation.arguments_of_check(&emit, scratch);
        let (folder, top) = (invocation.source_folder(), highest_source_folder());
        let shadow = (!replacements.is_empty())
            .then(|| Shadow::new(self.shadow_base(), folder, &top, replacements))
            .transpose()?;
        let root = arguments.iter_mut().find(|it| **it == invocation.root());
        if let Some((root, shadow)) = root.zip(shadow.as_ref()) {
            *root = (shadow.folder.join(Path::new(root).strip_prefix(folder)?)).into();
        }
        Attempt::run(self.rustc(arguments)?, Handling::Check)?;
        Ok(fs_err::read_to_string(list.path())?)
    }

    /// Compiles the crate from a shadow, with whichever additions the compiler accepts.
    pub fn with_runtime(&self, replacements: Replacements, centres: Centres) -> Result<Attempt> {
        let mut additions = Additions::usual(&self.invocation);
        loop {
            let attempt = self.shadowed(replacements.clone(), centres, &additions)?;
            if let Some(next) = additions.after(&attempt) {
                additions = next;
                continue;
            }
            let warning = additions.warning(&self.invocation.crate_name);
            if let Some(warning) = warning.filter(|_| attempt.status.success()) {
                attempt::warn(&warning);
            }
            return Ok(attempt);
        }
    }

    fn shadowed(
        &self,
        mut replacements: Replacements,
        centres: Centres,
        additions: &Additions,
    ) -> Result<Attempt> {
        let (invocation, root) = (&self.invocation, self.invocation.root());
        let source = match replacements.remove(Path::new(root.file_name().unwrap_or_default())) {
            Some(rewritten) => rewritten,
            None => fs_err::read_to_string(root)?,
        };
        let line = self.added_line(centres, additions);
        replacements.insert(ROOT_NAME.into(), format!("{source}\n{line}"));
        let shadow = Shadow::new(
            self.shadow_base(),
            invocation.source_folder(),
            &highest_source_folder(),
            &replacements,
        )?;
        let shadow_root = shadow.folder.join(ROOT_NAME);

        let mut arguments = invocation.arguments_for_shadow(&shadow_root);
        self.add_runtime(&mut arguments, additions)?;
        arguments.push(format!("--force-warn={OWN_LINT}").into());
        if invocation.values("--cap-lints").next().is_none() {
            arguments.extend(match centres {
                Centres::ExpandWithoutLints => Some("--cap-lints=allow".into()),
                Centres::Automatic(_) => Some("--cap-lints=warn".into()),
                Centres::Expand | Centres::Vanish => None,
            });
        }
        if env::var_os("CARGO_PKG_NAME").is_some_and(|name| name == "ccprof-rt") {
            arguments.push("--cfg=ccprof".into());
        }
        let mut rustc = self.rustc(arguments)?;
        rustc.envs((centres != Centres::Vanish).then_some((FACTS_VARIABLE, &self.facts)));
        // For `support/local_file.rs`.
        rustc.env("CCPROF_SHADOW_ROOT", &shadow_root);
        rustc.env("CCPROF_ORIGINAL_ROOT", root);
        let attempt = match centres {
            Centres::Automatic(modules) => {
                let inclusions = Inclusions::watch(&shadow_root, modules);
                Attempt::watching(rustc, Handling::ReleaseWithoutWarnings, inclusions)
            }
            _ => Attempt::run(rustc, Handling::ReleaseAtMetadata),
        };
        self.finish(attempt?, Some(&shadow))
    }

    fn add_runtime(&self, arguments: &mut Vec<OsString>, additions: &Additions) -> Result<()> {
        let (invocation, support) = (&self.invocation, &self.settings.support);
        arguments.extend([support.recorder_arguments(), support.macro_arguments()].concat());
        let follows_blocks = !matches!(self.settings.heap, HeapMode::Off);
        if additions.has_allocator() {
            arguments.extend(support.allocator_arguments(follows_blocks));
        }
        if additions.allocator == Allocator::DefaultFirst {
            // Libraries are linked in the order of their flags, and the first two words name the crate.
            arguments.splice(2..2, support.allocator_first_arguments(follows_blocks));
        }
        if invocation.is_of_type(&["staticlib"]) {
            arguments.extend(support.staticlib_arguments());
        }
        if additions.lacks_unwinder {
            arguments.push(support.no_unwinder_argument()?);
        }
        if invocation.is_of_type(&["dylib"]) && !invocation.shares_libraries() {
            arguments.extend(support.dylib_arguments());
        }
        Ok(())
    }

    /// Cargo gives some crates no hash, so their names alone are not unique. The path is the same
    /// each time that a crate is compiled, which keeps the hits of sccache and of incremental builds.
    fn shadow_base(&self) -> PathBuf {
        let invocation = &self.invocation;
        let place = fingerprint((&invocation.out_dir, invocation.root()));
        let name = format!("{}-{place}", invocation.unit());
        self.settings.build_dir.join("shadow").join(name)
    }

    fn rustc(&self, mut arguments: Vec<OsString>) -> Result<Command> {
        let (invocation, support) = (&self.invocation, &self.settings.support);
        arguments.extend(support.search_arguments());
        arguments.extend(support.link_arguments());
        // Ticks are named from the symbols and line tables. Less than this has no inlined function's path.
        for argument in arguments.iter_mut().filter(|it| strips(it)) {
            let is_joined = argument.as_encoded_bytes().starts_with(b"-C");
            *argument = if is_joined {
                "-Cstrip=none"
            } else {
                "strip=none"
            }
            .into();
        }
        arguments.extend(["-Cstrip=none", support.split_debuginfo_argument()].map(OsString::from));
        if !matches!(invocation.codegen("debuginfo"), Some("2" | "full")) {
            arguments.push("-Cdebuginfo=1".into());
        }
        let is_optimised = invocation
            .codegen("opt-level")
            .is_some_and(|level| level != "0");
        arguments.extend(self.settings.pass_arguments(is_optimised));
        if invocation.is_of_type(&["cdylib"]) {
            arguments.extend(support.cdylib_argument());
        }
        // A crate that is compiled as it is, or that `#![cfg]` empties, does not load the recorder.
        arguments.extend((self.settings.has_passes()).then(|| support.recorder_for_linker()));
        if self.notes.has_shared_recorder {
            arguments.extend(support.shared_recorder_arguments(&invocation.out_dir)?);
        }
        if invocation.was_in_file {
            let file = invocation.dep_info().with_extension("ccprof-arguments");
            fs_err::write(&file, arguments.join("\n".as_ref()).as_encoded_bytes())?;
            arguments = vec![joined("@", &file)];
        }
        Ok(self
            .settings
            .through_users_wrapper(&[invocation.program.clone(), arguments].concat()))
    }

    fn finish(&self, attempt: Attempt, shadow: Option<&Shadow>) -> Result<Attempt> {
        if attempt.status.success() {
            self.mend_dep_info(shadow)?;
            if let Some(program) = self.invocation.linked_file() {
                self.finish_linked(&program)?;
            }
        }
        Ok(attempt)
    }

    /// Does what `--ldv` and `--values` need done to a program or a shared library.
    fn finish_linked(&self, program: &Path) -> Result<()> {
        let (crates, paths) = (
            &self.notes.crates,
            &Paths {
                workspace: env::current_dir()?.display().to_string(),
                remappings: self.notes.remappings.clone(),
            },
        );
        if self.settings.barrier().is_some() {
            sites::append_to(program, crates, paths, self.notes.links_native_code)?;
        } else if self.settings.has_probes() {
            probes::prune(program, crates, paths)?;
        }
        Ok(())
    }

    /// Makes cargo watch the original sources, and the wrapper's settings.
    fn mend_dep_info(&self, shadow: Option<&Shadow>) -> Result<()> {
        let path = self.invocation.dep_info();
        let mut text = fs_err::read_to_string(&path)?;
        if let Some(shadow) = shadow {
            let escaped = |path: &Path| path.display().to_string().replace(' ', "\\ ");
            for (shadowed, original) in [
                (shadow.folder.join(ROOT_NAME), self.invocation.root().into()),
                (
                    shadow.folder.join(""),
                    self.invocation.source_folder().join(""),
                ),
            ] {
                text = text.replace(&escaped(&shadowed), &escaped(&original));
            }
        }
        for name in Settings::rebuild_triggers(self.invocation.is_linked()) {
            match env::var(&name) {
                Ok(value) => writeln!(text, "# env-dep:{name}={}", value.replace('\\', "\\\\"))?,
                Err(_) => writeln!(text, "# env-dep:{name}")?,
            }
        }
        Ok(fs_err::write(path, text)?)
    }
}

/// Whether an option of `-C` does nothing but have the linker strip the program.
fn strips(argument: &OsString) -> bool {
    let option = argument.to_str().unwrap_or_default();
    let (name, value) = option
        .trim_start_matches("-C")
        .split_once('=')
        .unwrap_or_default();
    matches!(name, "link-arg" | "link-args")
        && matches!(
            value.trim_start_matches("-Wl,"),
            "-s" | "-S" | "--strip-all" | "--strip-debug"
        )
}

/// A package from a registry has all its sources inside it, and thousands of neighbours.
fn highest_source_folder() -> PathBuf {
    let package =
        env::var_os("CARGO_MANIFEST_DIR").and_then(|folder| std::fs::canonicalize(folder).ok());
    package
        .filter(|folder| is_packaged(folder))
        .unwrap_or_else(|| PathBuf::from("/"))
}
