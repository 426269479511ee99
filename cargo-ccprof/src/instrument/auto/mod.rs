//! `--auto`: rewrites a crate's sources so that its functions are cost centres.
//!
//! | module | job |
//! |---|---|
//! | `selection` | the level and the patterns that the user chose |
//! | `survey`, `parse`, `conditions` | find the files and the functions that are compiled |
//! | `hidden` | the files that only rustc can find |
//! | `names` | what patterns are matched against |
//! | `shape`, `rule` | the default choice of functions |
//! | `tails`, `types`, `cycles`, `inlining` | the functions whose recursion the optimiser may make a loop |
//! | `wrapping` | hands those to the code that serves `#[cost_centre]` |
//! | `layout` | prints a file with its text, lines and columns kept |
//! | `gaps` | what is left without centres |

mod conditions;
mod cycles;
mod gaps;
mod hidden;
mod inlining;
mod layout;
mod names;
mod parse;
mod rule;
mod selection;
mod shape;
mod survey;
mod tails;
#[cfg(test)]
mod tests;
mod types;
mod wrapping;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use ccprof_expand::{Facts, Recursion};
use proc_macro2::LineColumn;
use quote::ToTokens;

pub use conditions::Conditions;
pub use hidden::hidden_files;
pub use selection::{Level, Pattern, Selection, wildcard_matches};

use self::gaps::{Cause, Gaps};
use self::layout::Leaves;
use self::survey::{SourceFile, Survey};
use self::wrapping::Wrapping;
use super::inclusions::ModuleCounts;
use super::shadow::Replacements;

/// The line that stands for a whole file among those that the compiler rejected.
pub const WHOLE_FILE: usize = 0;

/// One crate, and what is wanted of it.
pub struct Request<'a> {
    pub crate_name: &'a str,
    /// The folder of the crate root, and the root's name in it.
    pub folder: &'a Path,
    pub root: &'a Path,
    /// What reports call `folder`.
    pub shown_folder: &'a Path,
    pub selection: &'a Selection,
    pub conditions: &'a Conditions,
    pub is_optimised: bool,
    /// Source files that a macro declares, named from `folder`.
    pub hidden: &'a [PathBuf],
    /// Files that have been edited already.
    pub edited: &'a Replacements,
    /// Lines, in files named from `folder`, at which an earlier rewriting did not compile.
    pub rejected: &'a BTreeSet<(PathBuf, usize)>,
    /// Files that the crate also reads as data, and that must therefore stay as they are.
    pub included: &'a BTreeSet<PathBuf>,
}

#[derive(Default)]
pub struct Rewritten {
    pub sources: Replacements,
    /// The rewritten files, but for the root.
    pub modules: ModuleCounts,
    /// A line for each piece of code that was left as it is.
    pub gaps: BTreeSet<String>,
    /// The patterns that matched a function.
    pub matched: BTreeSet<Pattern>,
    /// What the crate's annotations need to know.
    pub facts: Facts,
    /// The files that were read, if a macro may declare others.
    pub incomplete: Option<BTreeSet<PathBuf>>,
}

pub fn rewrite(request: &Request) -> Result<Rewritten> {
    on_large_stack(|| request.rewritten())
}

/// For a crate that has only annotations.
pub fn facts(request: &Request) -> Result<Facts> {
    on_large_stack(|| request.survey().0.facts)
}

/// syn recurses as deeply as an expression is long.
fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T> {
    let thread = std::thread::Builder::new().stack_size(256 << 20);
    std::thread::scope(|scope| {
        thread
            .spawn_scoped(scope, work)?
            .join()
            .map_err(|_| anyhow!("rewriting it failed"))
    })
}

/// The start of each function's `fn`, and how it recurses.
type Chosen = BTreeMap<LineColumn, Recursion>;

impl Request<'_> {
    /// With a verdict for each of its callers.
    fn survey(&self) -> (Survey, Vec<Recursion>) {
        let mut survey = Survey::of(self);
        let recursion = survey.callers.recursion();
        let annotated = |least: Recursion| {
            let callers = survey.callers.all.iter().enumerate();
            let named =
                callers.filter(|&(at, _)| survey.is_annotated[at] && recursion[at] >= least);
            named.map(|(_, it)| it.name.clone()).collect()
        };
        survey.facts.looping_functions = annotated(Recursion::TailCalls);
        survey.facts.inlined_functions = annotated(Recursion::Inlined);
        survey.facts.is_optimised = self.is_optimised;
        (survey, recursion)
    }

    fn rewritten(&self) -> Rewritten {
        let (mut survey, recursion) = self.survey();
        let mut rewritten = Rewritten {
            sources: self.edited.clone(),
            facts: std::mem::take(&mut survey.facts),
            incomplete: (survey.may_hide_files).then(|| survey.loaded.iter().cloned().collect()),
            ..Rewritten::default()
        };
        let mut chosen = self.choose(&mut survey, &recursion, &mut rewritten.matched);
        let small = survey.functions.len() - chosen.values().map(Chosen::len).sum::<usize>();
        for (file, source) in survey.files {
            let chosen = chosen.remove(&file).unwrap_or_default();
            if self.rejected.contains(&(file.clone(), WHOLE_FILE)) {
                survey.gaps.add(&file, Cause::Rejected, 1);
            } else if self.included.contains(&file) {
                survey.gaps.add(&file, Cause::Included, 1);
            } else if let Some(text) =
                self.edit(&file, source, &chosen, &rewritten.facts, &mut survey.gaps)
            {
                if file != self.root {
                    let count = survey.loaded.iter().filter(|it| **it == file).count();
                    rewritten.modules.insert(file.clone(), count);
                }
                rewritten.sources.insert(file, text);
            }
        }
        if self.selection.level != Level::Off {
            rewritten.gaps = survey.gaps.lines(|file| self.shown(file));
        }
        if self.selection.level == Level::Default && small > 0 {
            let (root, all) = (self.shown(self.root), survey.functions.len());
            rewritten.gaps.insert(format!("{root}: {small} of the crate's {all} functions, mostly as too small; see --auto=all and --auto-include"));
        }
        rewritten
    }

    fn shown(&self, file: &Path) -> String {
        self.shown_folder.join(file).display().to_string()
    }

    fn choose(
        &self,
        survey: &mut Survey,
        recursion: &[Recursion],
        matched: &mut BTreeSet<Pattern>,
    ) -> BTreeMap<PathBuf, Chosen> {
        let Selection {
            level, patterns, ..
        } = self.selection;
        let mut chosen = BTreeMap::<_, Chosen>::new();
        for (function, is_worth) in survey
            .functions
            .iter()
            .zip(rule::worth_a_centre(&survey.functions))
        {
            let (names, file) = (
                function.scope.names_of(&function.name, &survey.homes),
                self.shown(&function.file),
            );
            let matching = Vec::from_iter(
                patterns
                    .iter()
                    .filter(|pattern| pattern.matches(self.crate_name, &names, &file)),
            );
            matched.extend(matching.iter().copied().cloned());
            let by_level = *level == Level::All || *level == Level::Default && is_worth;
            if !function.is_test && !Selection::verdict(matching.into_iter()).unwrap_or(by_level) {
                continue;
            }
            let is_rejected = (self.rejected.iter())
                .any(|(file, line)| *file == function.file && function.lines.contains(line));
            match (function.can_be_wrapped, is_rejected) {
                (true, false) => {
                    _ = chosen
                        .entry(function.file.clone())
                        .or_default()
                        .insert(function.start, recursion[function.caller])
                }
                (true, true) => {
                    survey
                        .gaps
                        .add(&function.file, Cause::Rejected, function.start.line)
                }
                (false, _) => survey
                    .gaps
                    .add(&function.file, Cause::Constant, function.start.line),
            }
        }
        chosen
    }

    /// `None` if the file can stay as it is.
    fn edit(
        &self,
        file: &Path,
        mut source: SourceFile,
        chosen: &Chosen,
        facts: &Facts,
        gaps: &mut Gaps,
    ) -> Option<String> {
        // Printing takes as long as parsing, and most files need nothing else.
        let is_root = file == self.root;
        let may_need_more =
            ["Lazy", "lazy_static", "get_or_", "include_"].map(|sign| source.text.contains(sign));
        if chosen.is_empty() && !is_root && !may_need_more.contains(&true) {
            return None;
        }
        let charges_lazy_statics = self.selection.level != Level::Off;
        Wrapping {
            chosen,
            charges_lazy_statics,
            facts,
            spare: &mut |cause, line| gaps.add(file, cause, line),
        }
        .edit(&mut source.syntax);
        if is_root {
            wrapping::raise_recursion_limit(&mut source.syntax, self.conditions);
        }
        let mut leaves = Leaves::of(source.syntax.into_token_stream());
        let folder = std::path::absolute(self.folder.join(file))
            .ok()?
            .with_file_name("");
        let includes_source = leaves.include_originals(&folder);
        (is_root || includes_source || leaves.mentions("__ccprof"))
            .then(|| leaves.print(&source.text))
    }
}
