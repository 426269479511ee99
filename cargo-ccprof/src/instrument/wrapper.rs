//! Compiles one crate: instrumented if that works, and otherwise as it is.

use std::env;
use std::ffi::OsString;
use std::fmt::Write;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use anyhow::{Context, Result};

use super::Settings;
use super::attempt::{self, Attempt, OWN_LINT};
use super::invocation::Invocation;
use super::notes::Notes;
use super::pools::Pool;
use super::self_test::SelfTest;
use super::shadow::{Replacements, Shadow};

/// Tells `#[cost_centre]` to expand.
const INSTRUMENT_VARIABLE: &str = "CCPROF_INSTRUMENT";

/// `command` is rustc and its arguments.
pub fn run(settings: &Settings, command: &[OsString]) -> Result<ExitStatus> {
    let Some(invocation) = Invocation::parse(command, &settings.target)? else {
        let mut rustc = through_users_wrapper(settings, command);
        return Err(rustc.exec())
            .with_context(|| format!("could not start {}", rustc.get_program().display()));
    };
    let notes = Notes::of_dependencies(&invocation)?;
    Compilation {
        settings,
        invocation,
        notes,
    }
    .run()
}

fn through_users_wrapper(settings: &Settings, command: &[OsString]) -> Command {
    let mut words = settings
        .inner_wrapper
        .iter()
        .map(|path| path.as_os_str())
        .chain(command.iter().map(OsString::as_os_str));
    let mut command = Command::new(words.next().unwrap_or_default());
    command.args(words);
    command
}

/// What becomes of a crate's annotations.
#[derive(Clone, Copy, PartialEq)]
enum Centres {
    Expand,
    Vanish,
}

struct Compilation<'a> {
    settings: &'a Settings,
    invocation: Invocation,
    notes: Notes,
}

impl Compilation<'_> {
    fn run(mut self) -> Result<ExitStatus> {
        let pool = Pool::built_by(&self.invocation);
        let reason = match self.instrumented(pool) {
            Ok(attempt) if !attempt.can_be_retried() => return attempt.report(),
            Ok(attempt) => attempt
                .errors
                .into_iter()
                .next()
                .unwrap_or_else(|| "rustc failed".to_owned()),
            Err(error) => error.to_string(),
        };
        let note =
            self.notes
                .add_uninstrumented(&self.invocation.crate_name, &reason, pool.is_some());
        // If the fault is the user's, this shows it in their own text.
        let mut attempt = self.as_it_is()?;
        if attempt.status.success() && self.invocation.is_linked() {
            // A program can still record its other crates' centres.
            attempt = match self.with_runtime(Replacements::new(), Centres::Vanish) {
                Ok(attempt) if attempt.status.success() => attempt,
                _ => self.as_it_is()?,
            };
        }
        if attempt.status.success() {
            attempt::warn(&note);
        }
        attempt.report()
    }

    fn as_it_is(&self) -> Result<Attempt> {
        self.compile(self.rustc(self.invocation.root(), Vec::new())?, None)
    }

    fn instrumented(&self, pool: Option<&Pool>) -> Result<Attempt> {
        let Some(pool) = pool else {
            return self.with_runtime(Replacements::new(), Centres::Expand);
        };
        let hooked = pool.hooked_sources(self.source_folder())?;
        let self_test = SelfTest::new(self.settings, &self.invocation, pool, &hooked)?;
        let attempt = self.with_runtime(hooked, Centres::Expand)?;
        if attempt.status.success() {
            self_test.schedule()?;
        }
        Ok(attempt)
    }

    /// Gives a program the default allocator unless the compiler objects: only it knows whether a
    /// crate or a macro has chosen one, or whether `std` is welcome.
    fn with_runtime(&self, replacements: Replacements, centres: Centres) -> Result<Attempt> {
        // A library that is also an rlib must leave the choice to its users.
        if self.invocation.is_linked() && !self.invocation.is_of_type(&["lib", "rlib", "dylib"]) {
            let attempt = self.shadowed(replacements.clone(), centres, true)?;
            let is_objection = |error: &String| {
                error.contains("__ccprof_allocator") || error.contains("duplicate lang item")
            };
            if !attempt.can_be_retried() || !attempt.errors.iter().any(is_objection) {
                return Ok(attempt);
            }
        }
        self.shadowed(replacements, centres, false)
    }

    fn source_folder(&self) -> &Path {
        self.invocation.root().parent().unwrap_or(Path::new(""))
    }

    fn shadowed(
        &self,
        mut replacements: Replacements,
        centres: Centres,
        adds_allocator: bool,
    ) -> Result<Attempt> {
        let (root, support) = (self.invocation.root(), &self.settings.support);
        let root_name = PathBuf::from(root.file_name().unwrap_or_default());
        replacements.insert(
            root_name.clone(),
            fs_err::read_to_string(root)? + &self.added_line(adds_allocator),
        );
        let base = self
            .settings
            .build_dir
            .join("shadow")
            .join(self.invocation.unit());
        let shadow = Shadow::new(
            base,
            self.source_folder(),
            &highest_source_folder(),
            &replacements,
        )?;

        let shown = self.invocation.remapped(root);
        let shown_folder = shown.parent().unwrap_or(Path::new(""));
        let mut added = [support.recorder_arguments(), support.macro_arguments()].concat();
        added.push(
            format!(
                "--remap-path-prefix={}={}",
                shadow.folder.display(),
                shown_folder.display()
            )
            .into(),
        );
        added.push(format!("--force-warn={OWN_LINT}").into());
        if adds_allocator {
            added.extend(support.allocator_arguments());
        }
        if env::var_os("CARGO_PKG_NAME").is_some_and(|name| name == "ccprof-rt") {
            added.push("--cfg=ccprof".into());
        }
        let mut rustc = self.rustc(&shadow.folder.join(root_name), added)?;
        rustc.envs((centres == Centres::Expand).then_some((INSTRUMENT_VARIABLE, "1")));
        self.compile(rustc, Some(&shadow))
    }

    fn added_line(&self, adds_allocator: bool) -> String {
        let mut line = "\n#[macro_use] extern crate __ccprof_macros; __ccprof_load!();".to_owned();
        if adds_allocator {
            line += " __ccprof_load_allocator!();";
        }
        if self.invocation.is_linked() {
            _ = write!(
                line,
                " __ccprof_start!(wall: {}, thread_roots: {}, notes: &{:?}, workspace: {:?}, tool: b\"{}\\0\");",
                self.settings.wall,
                self.notes.has_unhooked_pool,
                Vec::from_iter(&self.notes.sentences),
                env::current_dir().unwrap_or_default().to_string_lossy(),
                self.settings
                    .tool
                    .as_os_str()
                    .as_encoded_bytes()
                    .escape_ascii(),
            );
        }
        line
    }

    fn rustc(&self, root: &Path, added: Vec<OsString>) -> Result<Command> {
        let (invocation, support) = (&self.invocation, &self.settings.support);
        let mut arguments = invocation.arguments_with_root(root);
        arguments.extend(
            added
                .into_iter()
                .chain(support.search_arguments())
                .chain(support.link_arguments()),
        );
        // Ticks are named from the symbols and line tables. Less than this has no inlined function's path.
        arguments.extend(["-Cstrip=none", "-Csplit-debuginfo=off"].map(OsString::from));
        if !matches!(invocation.codegen("debuginfo"), Some("2" | "full")) {
            arguments.push("-Cdebuginfo=1".into());
        }
        if invocation.is_of_type(&["cdylib"]) {
            // The recorder's handlers stay in use after `dlclose`.
            arguments.push("-Clink-arg=-Wl,-z,nodelete".into());
        }
        if invocation.was_in_file {
            let file = invocation.dep_info().with_extension("ccprof-arguments");
            fs_err::write(&file, arguments.join("\n".as_ref()).as_encoded_bytes())?;
            arguments = vec![super::support::joined("@", &file)];
        }
        Ok(through_users_wrapper(
            self.settings,
            &[invocation.program.clone(), arguments].concat(),
        ))
    }

    fn compile(&self, rustc: Command, shadow: Option<&Shadow>) -> Result<Attempt> {
        self.notes.pass_on(&self.invocation)?;
        let attempt = Attempt::run(rustc)?;
        if attempt.status.success() {
            self.mend_dep_info(shadow)?;
        }
        Ok(attempt)
    }

    /// Makes cargo watch the original sources, and the wrapper's settings.
    fn mend_dep_info(&self, shadow: Option<&Shadow>) -> Result<()> {
        let path = self.invocation.dep_info();
        let mut text = fs_err::read_to_string(&path)?;
        if let Some(shadow) = shadow {
            let as_prefix =
                |folder: &Path| folder.join("").display().to_string().replace(' ', "\\ ");
            text = text.replace(&as_prefix(&shadow.folder), &as_prefix(self.source_folder()));
        }
        for (name, value) in self.settings.rebuild_triggers(self.invocation.is_linked()) {
            writeln!(text, "# env-dep:{name}={value}")?;
        }
        Ok(fs_err::write(path, text)?)
    }
}

/// A package from a registry has all its sources inside it, and thousands of neighbours.
fn highest_source_folder() -> PathBuf {
    let package =
        env::var_os("CARGO_MANIFEST_DIR").and_then(|folder| std::fs::canonicalize(folder).ok());
    let is_packaged = |folder: &PathBuf| {
        [".cargo-ok", ".cargo-checksum.json"]
            .iter()
            .any(|mark| folder.join(mark).exists())
    };
    package
        .filter(is_packaged)
        .unwrap_or_else(|| PathBuf::from("/"))
}
