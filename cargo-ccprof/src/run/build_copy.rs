//! A run's own copy of the folder that cargo built into, made of hard links, so that a later build
//! changes neither what runs nor the symbols that are read afterwards.
//!
//! It is `target/ccprofN`, as deep as `target/release`, since programs find files from their own
//! path. For the same reason it has every neighbour of the program.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;
use std::{env, io};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::Build;

/// Cargo's newer layout has programs and libraries in `build/PACKAGE/HASH/out`.
const DEEPEST_PROGRAM: usize = 4;
/// The compiler's own, which are many and of no use to a program.
const LEFT_OUT_FOLDERS: [&str; 2] = ["incremental", ".fingerprint"];
const LEFT_OUT_EXTENSIONS: [&str; 3] = ["o", "dwo", "d"];

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct BuildCopy {
    original: PathBuf,
    /// `target/ccprofN`.
    folder: PathBuf,
    /// That, or a folder in it where cargo too would add a level for `--target`.
    copy: PathBuf,
    /// `target/ccprof/copies/N`. It holds this value, and so marks the folder as ccprof's.
    claim: PathBuf,
    /// The copy is needed for as long as these are, by a process that runs on or for its symbols.
    recordings: PathBuf,
}

impl BuildCopy {
    /// Takes the first free name, so that the program's path is as long in every run.
    pub fn claim(build: &Build, recordings: &Path) -> Result<Self> {
        let (claims, profile) = (build.own_dir().join("copies"), build.profile_folder());
        fs_err::create_dir_all(&claims)?;
        let _lock = lock(&claims)?;
        for entry in fs_err::read_dir(&claims)?.flatten() {
            if let Some(earlier) = Self::read(&entry.path()).filter(|it| !it.recordings.exists()) {
                _ = earlier.remove();
            }
        }
        let places = |number: u32| {
            let name = char::from_digit(number, 36).map_or(number.to_string(), String::from);
            let folder = build.own_dir().with_file_name(format!("ccprof{name}"));
            (folder, claims.join(name))
        };
        let is_free = |(folder, claim): &(PathBuf, PathBuf)| !folder.exists() && !claim.exists();
        let (folder, claim) = (0..).map(places).find(is_free).expect("they never end");
        let claimed = Self {
            original: (build.settings.build_dir)
                .join(&build.config.target)
                .join(profile),
            copy: match build.config.has_explicit_target {
                true => folder.join(profile),
                false => folder.clone(),
            },
            folder,
            claim,
            recordings: recordings.to_owned(),
        };
        fs_err::write(&claimed.claim, serde_json::to_vec(&claimed)?)?;
        Ok(claimed)
    }

    fn read(claim: &Path) -> Option<Self> {
        let text = claim.extension().is_none().then(|| fs::read(claim))?.ok()?;
        // A target directory that was moved or copied has claims on folders that are not in it.
        let found: Self = serde_json::from_slice(&text).ok()?;
        (found.claim == claim).then_some(found)
    }

    /// Lists the inodes that were put in the copy. Whatever else is there, the program made.
    fn inodes_file(&self) -> PathBuf {
        self.claim.with_extension("inodes")
    }

    fn programs_file(&self) -> PathBuf {
        self.claim.with_extension("programs")
    }

    /// `None` for a path outside the original. The file itself may be gone, in the middle of a build.
    fn in_copy(&self, path: &Path) -> Option<PathBuf> {
        let real = path.parent()?.canonicalize().ok()?.join(path.file_name()?);
        let within = real.strip_prefix(self.original.canonicalize().ok()?).ok()?;
        Some(self.copy.components().chain(within.components()).collect())
    }

    /// Makes the copy if this is the first program, and points `program` into it.
    pub fn enter(&self, program: &mut OsString) -> Result<()> {
        let _lock = lock(&self.claim.with_file_name(""))?;
        let path = std::path::absolute(&*program)?;
        if let Some(copy) = self.in_copy(&path) {
            if !self.inodes_file().exists() {
                let mut inodes = Vec::new();
                let linked = link_all(&self.original, &self.copy, 0, &mut inodes);
                fs_err::write(self.inodes_file(), serde_json::to_vec(&inodes)?)?;
                linked
                    .with_context(|| format!("cannot copy the build to {}", self.copy.display()))?;
            }
            let here = env::current_dir()?;
            ensure!(
                copy.exists(),
                "{} was built after the run began",
                path.display()
            );
            let relative = copy
                .strip_prefix(here)
                .ok()
                .filter(|_| Path::new(program).is_relative());
            *program = relative.unwrap_or(&copy).into();
        }
        let mut programs = fs_err::OpenOptions::new()
            .append(true)
            .create(true)
            .open(self.programs_file())?;
        Ok(writeln!(programs, "{}", path.display())?)
    }

    /// Each program that has entered, as cargo built it.
    pub fn programs(&self) -> Vec<PathBuf> {
        let text = fs::read_to_string(self.programs_file()).unwrap_or_default();
        text.lines().map(PathBuf::from).collect()
    }

    /// Points the variables with which cargo names libraries and programs into the copy.
    pub fn redirect(&self, command: &mut Command) {
        let redirected = command.get_envs().filter_map(|(name, value)| {
            let name = name.to_str()?;
            (name.ends_with("LIBRARY_PATH") || name.contains("_BIN_EXE_")).then_some(())?;
            let paths = env::split_paths(value?).map(|path| self.in_copy(&path).unwrap_or(path));
            Some((name.to_owned(), env::join_paths(paths).ok()?))
        });
        let redirected = Vec::from_iter(redirected);
        command.envs(redirected);
    }

    /// Where the code is now that a process loaded from `path`. A test may start a program by the
    /// path that was compiled into it, and so get that of a later build, which is an error.
    pub fn code_of(&self, path: &Path, loaded: SystemTime) -> Result<PathBuf> {
        let Some(copy) = self.in_copy(path).filter(|copy| copy.exists()) else {
            return Ok(path.to_owned());
        };
        let written = |file: &Path| file.metadata().and_then(|it| it.modified()).ok();
        ensure!(
            written(path).is_none_or(|time| Some(time) == written(&copy) || time > loaded),
            "its process ran {}, which was built again during the run",
            path.display()
        );
        Ok(copy)
    }

    /// Removes the copy, unless recordings still need it. A later run then does.
    pub fn release(&self) {
        let is_needed =
            fs::read_dir(&self.recordings).is_ok_and(|mut files| files.next().is_some());
        let _lock = lock(&self.claim.with_file_name(""));
        if !is_needed && Self::read(&self.claim).as_ref() == Some(self) {
            _ = self.remove();
        }
    }

    fn remove(&self) -> io::Result<()> {
        if self.copy.exists() {
            let inodes = fs::read(self.inodes_file()).ok();
            let inodes: Option<HashSet<u64>> =
                inodes.and_then(|it| serde_json::from_slice(&it).ok());
            // Without the list, no program has started.
            if let Some(inodes) = inodes {
                give_back(&self.copy, &self.original, &inodes)?;
            }
            fs::remove_dir_all(&self.copy)?;
        }
        _ = fs::remove_dir(&self.folder);
        _ = [self.inodes_file(), self.programs_file()].map(fs::remove_file);
        fs::remove_file(&self.claim)
    }
}

fn lock(folder: &Path) -> io::Result<File> {
    let file = File::open(folder)?;
    // Some network file systems have no locks.
    _ = file.lock();
    Ok(file)
}

fn link_all(from: &Path, to: &Path, depth: usize, inodes: &mut Vec<u64>) -> io::Result<()> {
    fs::create_dir_all(to)?;
    inodes.push(to.metadata()?.ino());
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (name, kind) = (entry.file_name(), entry.file_type()?);
        let (from, to) = (entry.path(), to.join(&name));
        let is_left_out = match kind.is_dir() {
            true => depth == 0 && LEFT_OUT_FOLDERS.iter().any(|it| name == *it),
            false => {
                depth <= 1
                    && LEFT_OUT_EXTENSIONS
                        .iter()
                        .any(|it| from.extension() == Some(it.as_ref()))
            }
        };
        if is_left_out {
            continue;
        }
        if kind.is_dir() && depth < DEEPEST_PROGRAM {
            link_all(&from, &to, depth + 1, inodes)?;
            continue;
        }
        if !kind.is_file() {
            std::os::unix::fs::symlink(&from, &to)?;
        } else if fs::hard_link(&from, &to).is_err() {
            // The file system has no hard links, or is another. Sources are quoted by this time.
            fs::copy(&from, &to)?;
            File::open(&to)?.set_modified(entry.metadata()?.modified()?)?;
        }
        inodes.push(to.symlink_metadata()?.ino());
    }
    Ok(())
}

/// Moves what the program made beside itself to where its next run will have it.
fn give_back(copy: &Path, original: &Path, inodes: &HashSet<u64>) -> io::Result<()> {
    for entry in fs::read_dir(copy)? {
        let entry = entry?;
        let (is_ours, to) = (
            inodes.contains(&entry.metadata()?.ino()),
            original.join(entry.file_name()),
        );
        if entry.file_type()?.is_dir() && (is_ours || to.is_dir()) {
            give_back(&entry.path(), &to, inodes)?;
        } else if !is_ours {
            fs::create_dir_all(original)?;
            fs::rename(entry.path(), to)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_process_of_a_later_build_is_told_from_one_of_this() {
        let root = tempfile::tempdir().unwrap();
        let at = |name| root.path().join(name);
        let copy = BuildCopy {
            original: at("release"),
            folder: at("ccprof0"),
            copy: at("ccprof0"),
            claim: at("0"),
            recordings: at("recordings"),
        };
        let (program, moment) = (at("release/app"), |s| {
            SystemTime::UNIX_EPOCH + Duration::from_secs(s)
        });
        let build = |seconds| {
            _ = fs::remove_file(&program);
            File::create(&program)
                .unwrap()
                .set_modified(moment(seconds))
                .unwrap();
        };
        fs::create_dir(&copy.original).unwrap();
        build(10);
        copy.enter(&mut program.clone().into()).unwrap();
        assert!(copy.code_of(&program, moment(20)).is_ok());
        build(30);
        assert_eq!(
            copy.code_of(&program, moment(20)).unwrap(),
            at("ccprof0/app")
        );
        assert!(copy.code_of(&program, moment(40)).is_err());
    }
}
