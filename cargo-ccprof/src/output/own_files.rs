//! Writes files without ever replacing one that ccprof did not write. Its own are known by how
//! they start, which holds after they are copied or checked out.

use std::io::{self, BufWriter, Read, Write};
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
        _ if path.is_dir() => "is a folder, where a file is to be written",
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
    check_files(folder, names())
}

/// Makes sure that files of these names may be written in the folder.
pub fn check_files(folder: &Path, mut names: impl Iterator<Item = String>) -> Result<()> {
    fs_err::create_dir_all(folder)?;
    tempfile::tempfile_in(folder)
        .with_context(|| format!("cannot write in {}", folder.display()))?;
    names.try_for_each(|name| check(&folder.join(&name), name == PROFILE_FILE))
}

/// Leaves no file of an earlier run beside the new ones.
pub fn write_folder(folder: &Path, files: &Files) -> Result<()> {
    write_files(folder, files, names())
}

/// Writes the files, and removes ccprof's earlier ones that have the other `names`.
pub fn write_files(
    folder: &Path,
    files: &Files,
    names: impl Iterator<Item = String>,
) -> Result<()> {
    files
        .iter()
        .try_for_each(|(name, content)| write(&folder.join(name), content))?;
    for name in names.filter(|name| files.iter().all(|(written, _)| written != name)) {
        if Content::at(&folder.join(&name))?.is_some_and(|content| content != Content::Foreign) {
            fs_err::remove_file(folder.join(name))?;
        }
    }
    Ok(())
}

/// A reader finds the old content or the new, never a part.
pub fn write(path: &Path, content: &[u8]) -> Result<()> {
    write_as(path, Content::of(content), |out| out.write_all(content))
}

/// The same for an export, which is never all in memory.
pub fn write_export(path: &Path, fill: impl Fill) -> Result<()> {
    write_as(path, Content::Derived, fill)
}

/// Writes a file's content.
pub trait Fill: FnOnce(&mut dyn Write) -> io::Result<()> {}

impl<F: FnOnce(&mut dyn Write) -> io::Result<()>> Fill for F {}

fn write_as(path: &Path, content: Content, fill: impl Fill) -> Result<()> {
    if is_stream(path) {
        return Ok(buffered(fs_err::File::create(path)?, fill)?);
    }
    check(path, content == Content::Profile)?;
    replace(path, content, fill)
}

/// Gathers the many small writes of `fill`.
pub fn buffered(out: impl Write, fill: impl Fill) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    fill(&mut out)?;
    out.flush()
}

/// People edit their budgets, so only a file that is just as it was written counts as ccprof's.
pub fn write_budgets(path: &Path, text: &str) -> Result<()> {
    if !path.is_file() {
        return write(path, text.as_bytes());
    }
    let earlier = fs_err::read(path)?;
    ensure!(
        earlier.is_empty() || view::budgets::is_unedited(&String::from_utf8_lossy(&earlier)),
        "{} has lines that ccprof did not write; edit its limits by hand, move it, or name another file with --budgets",
        path.display()
    );
    replace(path, Content::Derived, |out| out.write_all(text.as_bytes()))
}

fn replace(path: &Path, content: Content, fill: impl Fill) -> Result<()> {
    let path = std::fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = path.with_file_name("");
    ensure!(
        folder.is_dir(),
        "cannot write {}: there is no such folder",
        path.display()
    );
    let swap = || {
        let file = tempfile::Builder::new()
            .permissions(PermissionsExt::from_mode(0o666))
            .tempfile_in(&folder)?;
        buffered(file.as_file(), fill)?;
        // A power cut must not leave an empty file in the place of a profile.
        if content == Content::Profile && path.exists() {
            file.as_file().sync_data()?;
        }
        file.persist(&path)
            .map(drop)
            .map_err(|failure| failure.error)
    };
    swap().with_context(|| format!("cannot write {}", path.display()))
}
