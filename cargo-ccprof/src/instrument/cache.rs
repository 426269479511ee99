//! Folders that depend on the toolchain and not on the project. A copy stays in the user's cache, so
//! that neither another project nor `cargo clean` has them made again.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

const KEPT: usize = 16;

/// Gives `parent/name`, whose files `make` writes if no copy exists. A project needs only its own.
pub fn copy_or_make(
    parent: &Path,
    name: &str,
    make: impl FnOnce(&Path) -> Result<()>,
) -> Result<PathBuf> {
    let folder = parent.join(name);
    if folder.exists() {
        return Ok(folder);
    }
    let shared = users_cache().map(|cache| cache.join(name));
    let copied = shared
        .as_ref()
        .map(|shared| fill(&folder, |new| copy_files(shared, new)));
    if !matches!(copied, Some(Ok(()))) {
        fill(&folder, make)?;
        // The cache only saves time, and may well be read-only.
        if let Some(shared) = shared {
            _ = fill(&shared, |new| copy_files(&folder, new));
            _ = remove_oldest(&shared.with_file_name(""));
        }
    }
    Ok(folder)
}

/// The same for a folder that is of use to this project alone.
pub fn make_once(folder: &Path, make: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    match folder.exists() {
        true => Ok(()),
        false => fill(folder, make),
    }
}

fn users_cache() -> Option<PathBuf> {
    let chosen = env::var_os("XDG_CACHE_HOME")
        .map(PathBuf::from)
        .filter(|path| path.is_absolute());
    Some(
        chosen
            .or_else(|| Some(env::home_dir()?.join(".cache")))?
            .join("cargo-ccprof"),
    )
}

/// The folder appears whole, or not at all.
fn fill(folder: &Path, write: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let parent = folder.with_file_name("");
    fs_err::create_dir_all(&parent)?;
    let scratch = tempfile::tempdir_in(parent)?;
    write(scratch.path())?;
    // Another run may have got there first, with the same result.
    let renamed = fs_err::rename(scratch.path(), folder);
    Ok(if folder.exists() { Ok(()) } else { renamed }?)
}

fn copy_files(from: &Path, to: &Path) -> Result<()> {
    for entry in fs_err::read_dir(from)? {
        let entry = entry?;
        let copy = to.join(entry.file_name());
        if entry.file_type()?.is_dir() {
            fs_err::create_dir(&copy)?;
            copy_files(&entry.path(), &copy)?;
        } else if let Ok(target) = fs::read_link(entry.path()) {
            fs_err::os::unix::fs::symlink(target, copy)?;
        } else if fs::hard_link(entry.path(), &copy).is_err() {
            fs_err::copy(entry.path(), copy)?;
        }
    }
    // It may have been cleared away meanwhile.
    Ok(fs_err::metadata(from).map(drop)?)
}

fn remove_oldest(cache: &Path) -> Result<()> {
    let mut folders = Vec::from_iter(fs::read_dir(cache)?.flatten());
    let is_fingerprint = |name: &str| name.len() == 16 && u64::from_str_radix(name, 16).is_ok();
    folders.retain(|folder| folder.file_name().to_str().is_some_and(is_fingerprint));
    folders.sort_by_cached_key(|folder| folder.metadata().and_then(|it| it.modified()).ok());
    for old in folders.iter().rev().skip(KEPT) {
        // Moved first, so that nobody copies a part of it.
        let doomed = tempfile::tempdir_in(cache)?;
        fs::rename(old.path(), doomed.path())?;
    }
    Ok(())
}
