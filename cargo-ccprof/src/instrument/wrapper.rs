//! Compiles one crate: instrumented if that works, and otherwise with as much as does.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::ExitStatus;

use anyhow::{Context, Result};

use super::Settings;
use super::attempt::{self, Attempt, Handling};
use super::automatic;
use super::compilation::{Centres, Compilation};
use super::hooks::Hooked;
use super::invocation::Invocation;
use super::self_test::SelfTest;
use super::shadow::Replacements;

/// `command` is rustc and its arguments.
pub fn run(settings: &Settings, command: &[OsString]) -> Result<ExitStatus> {
    let mut rustc = settings.through_users_wrapper(command);
    let has = |word: &str| command.iter().any(|it| it == word);
    // A build script or a macro may run a cargo of its own, which inherits the wrapper.
    let is_ours = |it: &Invocation| settings.within_build(&it.out_dir).is_some();
    match Invocation::parse(command)?.filter(is_ours) {
        Some(invocation) if invocation.values("--target").next().is_some() => {
            return compile(Compilation::new(settings, invocation)?)?.report();
        }
        Some(invocation) => {
            rustc.args(&settings.host_rustflags);
            if let Some(attempt) = procedural_macro(settings, &invocation, command)? {
                return attempt.report();
            }
        }
        // Cargo asks what the target is like. With this, `ccprof-rt` depends on the macros' parser.
        None if has("--print=cfg") && has("--target") => _ = rustc.arg("--cfg=ccprof"),
        None => {}
    }
    Err(rustc.exec()).with_context(|| format!("could not start {}", rustc.get_program().display()))
}

/// Links a procedural macro so that it sees no shadow. `None` if the crate is to be compiled as it is.
fn procedural_macro(
    settings: &Settings,
    invocation: &Invocation,
    command: &[OsString],
) -> Result<Option<Attempt>> {
    let added = settings.support.local_file_arguments();
    let Some(added) = added.filter(|_| invocation.is_of_type(&["proc-macro"])) else {
        return Ok(None);
    };
    let mut rustc = settings.through_users_wrapper(command);
    rustc.args(&settings.host_rustflags).args(added);
    let attempt = Attempt::run(rustc, Handling::Hold)?;
    Ok((!attempt.failed_to_link()).then_some(attempt))
}

fn compile(mut compilation: Compilation) -> Result<Attempt> {
    let hooked = Hooked::built_by(&compilation.invocation);
    let (reason, is_lint) = match instrumented(&mut compilation, hooked, Centres::Expand) {
        Ok(attempt) if !attempt.can_be_retried() => return Ok(attempt),
        Ok(attempt) => (attempt.first_error().to_owned(), attempt.has_denied_lint),
        Err(error) if attempt::is_abandoned(&error) => return Err(error),
        Err(error) => (error.to_string(), false),
    };
    // If the fault is the user's, this shows it in their own text.
    let mut plain = compilation.as_it_is()?;
    if !plain.status.success() {
        return Ok(plain);
    }
    if is_lint {
        match instrumented(&mut compilation, hooked, Centres::ExpandWithoutLints) {
            Ok(attempt) if !attempt.can_be_retried() => return Ok(attempt),
            Err(error) if attempt::is_abandoned(&error) => return Err(error),
            _ => plain = compilation.as_it_is()?,
        }
    }
    let is_pool = hooked.is_some_and(Hooked::is_pool);
    attempt::warn(&compilation.note_uninstrumented(&reason, is_pool)?);
    if !compilation.invocation.is_linked() {
        return Ok(plain);
    }
    // A program can still record its other crates' centres.
    match compilation.with_runtime(Replacements::new(), Centres::Vanish) {
        Ok(attempt) if attempt.status.success() => Ok(attempt),
        _ => compilation.as_it_is(),
    }
}

fn instrumented(
    compilation: &mut Compilation,
    hooked: Option<&Hooked>,
    centres: Centres,
) -> Result<Attempt> {
    let (settings, invocation) = (compilation.settings, &compilation.invocation);
    let sources = hooked.map(|hooked| hooked.sources(invocation.source_folder()));
    let sources = sources.transpose()?.unwrap_or_default();
    let self_test = hooked.and_then(|hooked| hooked.self_test);
    let self_test = self_test.map(|check| SelfTest::new(settings, invocation, check, &sources));
    let self_test = self_test.transpose()?;
    let attempt = match automatic::compile(compilation, &sources)? {
        Some(attempt) => attempt,
        None => compilation.with_runtime(sources, centres)?,
    };
    if let Some(self_test) = self_test.filter(|_| attempt.status.success()) {
        self_test.schedule()?;
    }
    Ok(attempt)
}
