//! The code that gets no centres although it might deserve them, for the report.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    Rejected,
    Unparsed,
    Included,
    Macro,
    Generated,
    Elsewhere,
    Constant,
    TailCalls,
    TypeName,
}

impl Cause {
    fn words(self) -> &'static str {
        match self {
            Self::Rejected => "does not compile with a centre",
            Self::Unparsed => "syntax that ccprof cannot parse",
            Self::Included => "a file that the program also includes as data",
            Self::Macro => "functions inside a macro",
            Self::Generated => "`include!` of generated code",
            Self::Elsewhere => "a file named by its absolute path",
            Self::Constant => "`const` or naked functions",
            Self::TailCalls => "a centre could make its tail calls overflow the stack",
            Self::TypeName => "a centre would change a `type_name` in it",
        }
    }
}

/// Lines, by file and cause.
#[derive(Default)]
pub struct Gaps(BTreeMap<(PathBuf, Cause), BTreeSet<usize>>);

impl Gaps {
    pub fn add(&mut self, file: &Path, cause: Cause, line: usize) {
        self.0
            .entry((file.to_owned(), cause))
            .or_default()
            .insert(line);
    }

    /// `src/de.rs:12, 40: functions inside a macro`, with each file as `shown` names it.
    pub fn lines(&self, shown: impl Fn(&Path) -> String) -> BTreeSet<String> {
        const LISTED: usize = 6;

        let line = |((file, cause), lines): (&(PathBuf, Cause), &BTreeSet<usize>)| {
            let mut places =
                Vec::from_iter(lines.iter().take(LISTED).map(usize::to_string)).join(", ");
            if lines.len() > LISTED {
                places += &format!(" and {} more", lines.len() - LISTED);
            }
            format!("{}:{places}: {}", shown(file), cause.words()).replace('\n', " ")
        };
        self.0.iter().map(line).collect()
    }
}
