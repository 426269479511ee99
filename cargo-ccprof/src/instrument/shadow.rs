//! A crate's sources with a few files replaced.
//!
//! The folders on the way to those files are real, and all else in them is a link to the original,
//! so `mod`, `#[path]` and `include!` find what they would have found.
//!
//! No write can reach an original. Files are only ever created, never opened, and only in a new
//! folder of this process's own that holds no link yet. That folder then takes the shadow's name,
//! which a lock keeps for one run of rustc at a time.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::Write;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::Result;
use fs_err::File;

/// New contents, by path from the folder of the crate root.
pub type Replacements = BTreeMap<PathBuf, String>;

pub struct Shadow {
    base: PathBuf,
    /// Stands for the folder of the crate root.
    pub folder: PathBuf,
    _lock: File,
}

impl Shadow {
    /// Shadows `original` below `base`, once no other shadow is there. Folders above `top` are left empty.
    pub fn new(
        base: PathBuf,
        original: &Path,
        top: &Path,
        replacements: &Replacements,
    ) -> Result<Self> {
        let original = fs_err::canonicalize(Path::new(".").join(original))?;
        let plan = Plan::new(&original, replacements)?;
        let parent = base.with_file_name("");
        fs_err::create_dir_all(&parent)?;

        let private = tempfile::tempdir_in(&parent)?;
        for folder in &plan.folders {
            fs_err::create_dir_all(below(private.path(), folder))?;
        }
        for (file, text) in &plan.files {
            File::create_new(below(private.path(), file))?.write_all(text.as_bytes())?;
        }
        for (link, folder) in &plan.linked_folders {
            symlink(below(&base, folder), below(private.path(), link))?;
        }
        // A folder that cannot be listed holds no sources, and a name that is taken is a replacement.
        let listed = plan.folders.iter().filter(|it| it.starts_with(top));
        for entry in listed.flat_map(fs::read_dir).flatten().flatten() {
            _ = symlink(entry.path(), below(private.path(), &entry.path()));
        }

        let lock = File::create(base.with_added_extension("lock"))?;
        lock.file().lock()?;
        // A wrapper that was killed leaves its shadow behind.
        if base.exists() {
            fs_err::remove_dir_all(&base)?;
        }
        fs_err::rename(private.path(), &base)?;
        Ok(Self {
            folder: below(&base, &original),
            base,
            _lock: lock,
        })
    }
}

impl Drop for Shadow {
    /// Removes links without following them.
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.base);
    }
}

fn below(base: &Path, path: &Path) -> PathBuf {
    base.join(path.strip_prefix("/").unwrap_or(path))
}

/// The parts of a shadow that are not links to originals, by the canonical paths that they stand for.
#[derive(Default)]
struct Plan<'a> {
    folders: BTreeSet<PathBuf>,
    files: BTreeMap<PathBuf, &'a str>,
    /// The user's own links on the way to a replaced file, and where they lead.
    linked_folders: BTreeMap<PathBuf, PathBuf>,
}

impl<'a> Plan<'a> {
    fn new(original: &Path, replacements: &'a Replacements) -> Result<Self> {
        let mut plan = Self::default();
        for (path, text) in replacements {
            // Each step is taken as the kernel takes it, so that `..` after a link leads where it did.
            let mut folder = original.to_owned();
            for step in path.parent().into_iter().flat_map(Path::components) {
                let (named, real) = (folder.join(step), fs_err::canonicalize(folder.join(step))?);
                if named.is_symlink() {
                    plan.linked_folders.insert(named, real.clone());
                }
                plan.folders.extend(folder.ancestors().map(Path::to_owned));
                folder = real;
            }
            plan.folders.extend(folder.ancestors().map(Path::to_owned));
            plan.files
                .insert(folder.join(path.file_name().unwrap_or_default()), text);
        }
        Ok(plan)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each thread replaces another half of the files, so each has links where the others have text.
    #[test]
    fn shadows_of_one_name_race_without_harm_to_the_originals_or_each_other() {
        let scratch = tempfile::tempdir().unwrap();
        let top = scratch.path().canonicalize().unwrap();
        let sources = top.join("src");
        fs::create_dir_all(top.join("elsewhere")).unwrap();
        fs::create_dir_all(sources.join("inner")).unwrap();
        symlink("../elsewhere", sources.join("linked")).unwrap();
        let names = Vec::from_iter(
            (0..24).map(|n| PathBuf::from(["", "inner", "linked"][n % 3]).join(format!("m{n}.rs"))),
        );
        for name in &names {
            fs::write(sources.join(name), "original").unwrap();
        }
        let race = |seed: u64| {
            let mut random = fastrand::Rng::with_seed(seed);
            for _ in 0..25 {
                let chosen = names.iter().filter(|_| random.bool());
                let replacements = chosen.map(|it| (it.clone(), seed.to_string())).collect();
                let base = top.join("shadow/unit");
                let shadow = Shadow::new(base, &sources, &top, &replacements).unwrap();
                for name in &names {
                    assert_eq!(
                        fs::read_to_string(shadow.folder.join(name)).unwrap(),
                        replacements.get(name).map_or("original", String::as_str)
                    );
                }
            }
        };
        std::thread::scope(|scope| (0..4).for_each(|seed| _ = scope.spawn(move || race(seed))));
        for name in &names {
            assert_eq!(fs::read_to_string(sources.join(name)).unwrap(), "original");
        }
    }
}
