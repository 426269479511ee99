//! Writes files without ever replacing one that ccprof did not write. Its own are known by how
//! they start, which holds after they are copied or checked out.

use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::{Files, PROFILE_FILE};
use crate::{export, profile, view};

/// Every name that a run may write.
fn names() -> impl Iterator<Item = String> {
    view::file_names().chain([PROFILE_FILE.to_owned()])
}

#[derive(PartialEq)]
enum Content {
    Profile,
    /// A view or an export, which can be made again.
    Derived,
    Foreign,
}

impl Content {
    fn of(start: &[u8]) -> Self {
        if profile::starts_a_file(start) {
            Self::Profile
        } else if start.is_empty() || view::starts_a_file(start) || export::starts_a_file(start) {
            Self::Derived
        } else {
            Self::Foreign
        }
    }

    /// `None` if there is nothing at `path`.
    fn at(path: &Path) -> Result<Option<Self>> {
        if !path.is_file() {
            return Ok(path.exists().then_some(Self::Foreign));
        }
        let mut start = Vec::new();
        fs_err::File::open(path)?
            .take(1024)
            .read_to_end(&mut start)?;
        Ok(Some(Self::of(&start)))
    }
}

fn check(path: &Path, is_profile: bool) -> Result<()> {
    let obstacle = match Content::at(path)? {
        Some(Content::Foreign) => "exists and was not written by ccprof",
        Some(Content::Profile) if !is_profile => "is a profile, which would be lost",
        _ => return Ok(()),
    };
    bail!(
        "{} {obstacle}; move it, or choose another place with -o",
        path.display()
    )
}

/// Makes sure, before long work, that a profile may be written there.
pub fn check_profile_file(path: &Path) -> Result<()> {
    if is_stream(path) {
        Ok(())
    } else {
        check(path, true)
    }
}

/// Whether it is a profile file or an output folder.
pub fn is_profile(path: &Path) -> bool {
    let files = [path, &path.join(PROFILE_FILE)].map(|file| Content::at(file).ok().flatten());
    files.contains(&Some(Content::Profile))
}

/// Such as a pipe, or /dev/stdout.
fn is_stream(path: &Path) -> bool {
    path.exists() && !path.is_file() && !path.is_dir()
}

/// Makes sure, before a long run, that its results will have somewhere to go.
pub fn check_folder(folder: &Path) -> Result<()> {
    fs_err::create_dir_all(folder)?;
    tempfile::tempfile_in(folder)
        .with_context(|| format!("cannot write in {}", folder.display()))?;
    names().try_for_each(|name| check(&folder.join(&name), name == PROFILE_FILE))
}

/// Leaves no file of an earlier run beside the new ones.
pub fn write_folder(folder: &Path, files: &Files) -> Result<()> {
    files
        .iter()
        .try_for_each(|(name, content)| write(&folder.join(name), content))?;
    for name in names().filter(|name| files.iter().all(|(written, _)| written != name)) {
        if Content::at(&folder.join(&name))?.is_some_and(|content| content != Content::Foreign) {
            fs_err::remove_file(folder.join(name))?;
        }
    }
    Ok(())
}

/// A reader finds the old content or the new, never a part.
pub fn write(path: &Path, content: &[u8]) -> Result<()> {
    if is_stream(path) {
        return Ok(fs_err::write(path, content)?);
    }
    let is_profile = profile::starts_a_file(content);
    check(path, is_profile)?;
    let path = std::fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = path.with_file_name("");
    ensure!(
        folder.is_dir(),
        "cannot write {}: there is no such folder",
        path.display()
    );
    let replace = || {
        let mut file = tempfile::Builder::new()
            .permissions(PermissionsExt::from_mode(0o666))
            .tempfile_in(&folder)?;
        file.write_all(content)?;
        // A power cut must not leave an empty file in the place of a profile.
        if is_profile && path.exists() {
            file.as_file().sync_data()?;
        }
        file.persist(&path)
            .map(drop)
            .map_err(|failure| failure.error)
    };
    replace().with_context(|| format!("cannot write {}", path.display()))
}
