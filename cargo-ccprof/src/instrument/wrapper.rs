//! Compiles one crate: instrumented if that works, and otherwise with as much as does.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::ExitStatus;

use anyhow::{Context, Result};

use super::Settings;
use super::attempt::{self, Attempt};
use super::compilation::{Centres, Compilation};
use super::invocation::Invocation;
use super::pools::Pool;
use super::self_test::SelfTest;
use super::shadow::Replacements;

/// `command` is rustc and its arguments.
pub fn run(settings: &Settings, command: &[OsString]) -> Result<ExitStatus> {
    let mut rustc = settings.through_users_wrapper(command);
    match Invocation::parse(command)? {
        Some(invocation) if invocation.values("--target").next().is_some() => {
            return compile(Compilation::new(settings, invocation)?)?.report();
        }
        Some(_) => _ = rustc.args(&settings.host_rustflags),
        None => {}
    }
    Err(rustc.exec()).with_context(|| format!("could not start {}", rustc.get_program().display()))
}

fn compile(mut compilation: Compilation) -> Result<Attempt> {
    let pool = Pool::built_by(&compilation.invocation);
    let (reason, is_lint) = match instrumented(&compilation, pool, Centres::Expand) {
        Ok(attempt) if !attempt.can_be_retried() => return Ok(attempt),
        Ok(attempt) => (
            attempt
                .errors
                .first()
                .map_or("rustc failed", String::as_str)
                .to_owned(),
            attempt.has_denied_lint,
        ),
        Err(error) => (error.to_string(), false),
    };
    // If the fault is the user's, this shows it in their own text.
    let mut plain = compilation.as_it_is()?;
    if !plain.status.success() {
        return Ok(plain);
    }
    if is_lint {
        match instrumented(&compilation, pool, Centres::ExpandWithoutLints) {
            Ok(attempt) if !attempt.can_be_retried() => return Ok(attempt),
            _ => plain = compilation.as_it_is()?,
        }
    }
    attempt::warn(&compilation.note_uninstrumented(&reason, pool.is_some())?);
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
    compilation: &Compilation,
    pool: Option<&Pool>,
    centres: Centres,
) -> Result<Attempt> {
    let Some(pool) = pool else {
        return compilation.with_runtime(Replacements::new(), centres);
    };
    let hooked = pool.hooked_sources(compilation.invocation.source_folder())?;
    let self_test = SelfTest::new(compilation.settings, &compilation.invocation, pool, &hooked)?;
    let attempt = compilation.with_runtime(hooked, centres)?;
    if attempt.status.success() {
        self_test.schedule()?;
    }
    Ok(attempt)
}
