//! What a crate is given beside the recorder. Only the compiler knows whether a crate or a macro has
//! chosen an allocator, has a prelude, or links `std`, so its objections to one attempt decide the next.

use super::attempt::Attempt;
use super::invocation::Invocation;

#[derive(Clone, PartialEq)]
pub enum Allocator {
    /// The crate is a library, has an allocator of its own, or has no `std`.
    NotNeeded,
    Default,
    /// The same, linked before a static library that is written in Rust and has entry points too.
    DefaultFirst,
    /// The linker refuses it, for this reason.
    Refused(String),
}

#[derive(Clone)]
pub struct Additions {
    pub allocator: Allocator,
    /// `#[macro_use]` does not reach a crate that has `#![no_implicit_prelude]`.
    pub imports_macros: bool,
    pub lacks_unwinder: bool,
}

impl Additions {
    pub fn usual(invocation: &Invocation) -> Self {
        // A library that is also an rlib must leave the choice of allocator to its users.
        let is_final = invocation.is_linked() && !invocation.is_of_type(&["lib", "rlib", "dylib"]);
        Self {
            allocator: match is_final {
                true => Allocator::Default,
                false => Allocator::NotNeeded,
            },
            imports_macros: true,
            lacks_unwinder: false,
        }
    }

    pub fn has_allocator(&self) -> bool {
        matches!(self.allocator, Allocator::Default | Allocator::DefaultFirst)
    }

    /// What to try next, if the attempt failed because of these.
    pub fn after(&self, attempt: &Attempt) -> Option<Self> {
        let mut next = self.clone();
        let has_any = |signs: [&str; 2]| signs.iter().any(|sign| attempt.has_error(sign));
        if !attempt.failed_to_link() {
            if self.imports_macros && attempt.has_error("`__ccprof_load`") {
                next.imports_macros = false;
            } else if self.has_allocator() && has_any(["__ccprof_allocator", "duplicate lang item"])
            {
                next.allocator = Allocator::NotNeeded;
            } else {
                return None;
            }
        } else if !self.lacks_unwinder && has_any(["_Unwind_Resume", "rust_eh_personality"]) {
            next.lacks_unwinder = true;
        } else if self.has_allocator() && has_any(["__rust_", "__ccprof_allocator"]) {
            next.allocator = match self.allocator {
                Allocator::Default => Allocator::DefaultFirst,
                _ => Allocator::Refused(attempt.first_error().to_owned()),
            };
        } else {
            return None;
        }
        Some(next)
    }

    /// For the terminal and the report.
    pub fn warning(&self, crate_name: &str) -> Option<String> {
        match &self.allocator {
            Allocator::Refused(reason) => Some(format!(
                "The crate `{crate_name}` did not link with the counting allocator ({reason}), so its allocations are not counted."
            )),
            _ => None,
        }
    }
}
