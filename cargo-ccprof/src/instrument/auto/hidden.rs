//! Source files whose `mod` or `include!` comes from a macro. Only rustc can tell which they are.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use walkdir::{DirEntry, WalkDir};

use super::parse;
use crate::instrument::shadow::Replacements;

/// The source files in `folder` that are not plainly another crate's.
pub fn sources_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let may_be_own = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_other = ["bin", "build.rs", "lib.rs", "main.rs", "target"].contains(&&*name);
        entry.depth() != 1 || !is_other && !name.starts_with('.')
    };
    let entries = WalkDir::new(Path::new(".").join(folder)).into_iter();
    let files = entries.filter_entry(may_be_own).flatten();
    files
        .map(DirEntry::into_path)
        .filter(|file| file.extension().is_some_and(|it| it == "rs"))
}

/// The files that a crate has as code besides the `known`, by path from `folder`, each before its own
/// modules. `dep_info` has rustc expand the crate with some files replaced.
pub fn hidden_files(
    folder: &Path,
    known: &BTreeSet<PathBuf>,
    dep_info: impl Fn(&Replacements) -> Result<String>,
) -> Result<Vec<PathBuf>> {
    let generated = std::env::var_os("OUT_DIR");
    let listed = dep_info(&Replacements::new())?;
    // Each file has a rule with no prerequisites.
    let others = (listed.lines().filter_map(|line| line.strip_suffix(':')))
        .map(|file| PathBuf::from(file.replace("\\ ", " ")))
        .filter(|file| !generated.iter().any(|it| file.starts_with(it)))
        .map(|file| file.strip_prefix(folder).unwrap_or(&file).to_owned())
        .filter(|file| !known.contains(file));

    // The list also has what `include_str!` reads. Only code can ask for a variable.
    let (mut marked, mut hidden) = (Replacements::new(), Vec::new());
    for file in others {
        let text = std::fs::read_to_string(folder.join(&file)).unwrap_or_default();
        if !text.contains("fn ") || parse::tokens(&text).is_none() {
            continue;
        } else if file.is_absolute() {
            hidden.extend(
                file.extension()
                    .is_some_and(|it| it == "rs")
                    .then_some(file),
            );
        } else {
            let mark = format!("const _: () = option_env!({:?});", variable(&file));
            marked.insert(file, format!("{text}\n{mark}"));
        }
    }
    if !marked.is_empty() {
        let listed = dep_info(&marked)?;
        let is_code = |file: &PathBuf| listed.contains(&variable(file));
        hidden.extend(marked.into_keys().filter(is_code));
    }
    hidden.sort_by_key(|file| module_of(file));
    Ok(hidden)
}

fn variable(file: &Path) -> String {
    format!("CCPROF_FILE_{}_", crate::instrument::fingerprint(file))
}

/// The folder of a file's own modules, which is also its module's usual path.
pub fn module_of(file: &Path) -> PathBuf {
    match file.ends_with("mod.rs") {
        true => file.with_file_name(""),
        false => file.with_extension(""),
    }
}
