//! Linked into each procedural macro in the place of `Span::local_file`, so that a macro is told of
//! the user's file and not of its shadow.

extern crate proc_macro;

use std::env;
use std::path::{Path, PathBuf};

use proc_macro::Span;

/// A first build shows the tool what the function's symbol is.
#[cfg(not(wrap))]
#[unsafe(no_mangle)]
pub fn call(span: &Span) -> Option<PathBuf> {
    span.local_file()
}

#[cfg(wrap)]
#[unsafe(export_name = concat!("__wrap_", env!("SYMBOL")))]
pub fn local_file(span: &Span) -> Option<PathBuf> {
    // SAFETY: the linker makes this `Span::local_file`, whose signature and compiler are the same.
    unsafe extern "Rust" {
        #[link_name = concat!("__real_", env!("SYMBOL"))]
        safe fn real(span: &Span) -> Option<PathBuf>;
    }
    real(span).map(|file| original_of(&file).unwrap_or(file))
}

fn original_of(file: &Path) -> Option<PathBuf> {
    let root = |name| env::var_os(name).map(PathBuf::from);
    let (shadow, original) = (root("CCPROF_SHADOW_ROOT")?, root("CCPROF_ORIGINAL_ROOT")?);
    if file == shadow {
        return Some(original);
    }
    let within = file.strip_prefix(shadow.parent()?).ok()?;
    Some(original.parent()?.join(within))
}
