//! The line that a crate's root gains in the shadow. It loads the recorder, and in a program starts it.

use std::env;
use std::fmt::Write;

use super::HeapMode;
use super::additions::Additions;
use super::barrier::Barrier;
use super::compilation::{Centres, Compilation};

impl Compilation<'_> {
    pub(super) fn added_line(&self, centres: Centres, additions: &Additions) -> String {
        // Using the import keeps it from being an unused one.
        let (import, path) = match additions.imports_macros {
            true => ("#[macro_use] ", ""),
            false => ("", "self::__ccprof_macros::"),
        };
        let mut line = format!("{import}extern crate __ccprof_macros; {path}__ccprof_load!();");
        let edition = self.invocation.values("--edition").last();
        if matches!(centres, Centres::Automatic(_))
            && edition.is_none_or(|edition| edition == "2015")
        {
            line += " extern crate __ccprof;";
        }
        if self.invocation.shares_libraries() {
            _ = write!(line, " {path}__ccprof_load_shared!();");
        }
        if additions.has_allocator() {
            _ = write!(line, " {path}__ccprof_load_allocator!();");
        }
        if self.invocation.is_linked() {
            let heap = match self.settings.heap {
                HeapMode::Off => "Nothing",
                HeapMode::Heap | HeapMode::Ldv(Barrier::Failed { .. }) => "Blocks",
                HeapMode::Ldv(Barrier::Working { .. }) => "Reads",
            };
            let mut warnings = self.settings.warnings();
            warnings.extend(additions.warning(&self.invocation.crate_name));
            _ = write!(
                line,
                " {path}__ccprof_start!({heap}, wall: {}, keep_args: {}, thread_roots: {}, notes: &{:?}, gaps: {:?}, workspace: {:?}, build: {:?}, tool: b\"{}\\0\");",
                self.settings.wall,
                self.settings.build.keep_args,
                self.notes.has_unhooked_pool,
                Vec::from_iter(self.notes.sentences.iter().chain(&warnings)),
                Vec::from_iter(self.notes.gaps.iter().map(String::as_str)).join("\n"),
                env::current_dir().unwrap_or_default().to_string_lossy(),
                serde_json::json!([
                    self.settings.build,
                    self.notes.losses,
                    self.notes.remappings
                ])
                .to_string(),
                self.settings
                    .tool
                    .as_os_str()
                    .as_encoded_bytes()
                    .escape_ascii(),
            );
        }
        line
    }
}
