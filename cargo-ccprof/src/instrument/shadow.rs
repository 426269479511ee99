//! A crate's sources with a few files replaced.
//!
//! The folders on the way to those files are real, and all else in them is a link to the original,
//! so `mod`, `#[path]` and `include!` find what they would have found. A shadow is made for one run
//! of rustc, and its files are written before any link out of it exists, so no write can reach an original.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::Result;

/// New contents, by path from the folder of the crate root.
pub type Replacements = BTreeMap<PathBuf, String>;

pub struct Shadow {
    base: PathBuf,
    /// Stands for the folder of the crate root.
    pub folder: PathBuf,
}

impl Shadow {
    /// Shadows `original` below `base`. Folders above `top` are left empty.
    pub fn new(
        base: PathBuf,
        original: &Path,
        top: &Path,
        replacements: &Replacements,
    ) -> Result<Self> {
        let original = fs_err::canonicalize(Path::new(".").join(original))?;
        let mirror = |path: &Path| base.join(path.strip_prefix("/").unwrap_or(path));
        let shadow = Self {
            base: base.clone(),
            folder: mirror(&original),
        };
        if base.exists() {
            fs_err::remove_dir_all(&base)?;
        }
        let mut folders = BTreeSet::new();
        for (path, text) in replacements {
            // Each step is taken as the kernel takes it, so that `..` after a link leads where it did.
            let mut folder = original.clone();
            for step in path.parent().into_iter().flat_map(Path::components) {
                let (named, real) = (folder.join(step), fs_err::canonicalize(folder.join(step))?);
                fs_err::create_dir_all(mirror(&folder))?;
                if named.is_symlink() {
                    _ = symlink(mirror(&real), mirror(&named));
                }
                folders.extend(folder.ancestors().map(Path::to_owned));
                folder = real;
            }
            fs_err::create_dir_all(mirror(&folder))?;
            fs_err::write(
                mirror(&folder).join(path.file_name().unwrap_or_default()),
                text,
            )?;
            folders.extend(folder.ancestors().map(Path::to_owned));
        }
        folders.retain(|folder| folder.starts_with(top));
        // A folder that cannot be listed holds no sources, and a name that is taken is a replacement.
        for entry in folders.iter().flat_map(fs::read_dir).flatten().flatten() {
            _ = symlink(entry.path(), mirror(&entry.path()));
        }
        Ok(shadow)
    }
}

impl Drop for Shadow {
    /// Removes links without following them.
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.base);
    }
}
