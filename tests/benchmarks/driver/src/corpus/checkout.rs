//! A package from the registry, unpacked as a project of its own.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};

use super::cases::{Case, Program};
use crate::process;

pub struct Checkout {
    pub case: &'static Case,
    pub sources: PathBuf,
    /// Cargo's target directory, and the copies of the built programs.
    pub outputs: PathBuf,
}

impl Checkout {
    /// Unpacks it below `folder`, unless that has been done.
    pub fn of(case: &'static Case, folder: &Path) -> Result<Self> {
        let checkout = Self {
            case,
            sources: folder.join("sources").join(case.package),
            outputs: folder.join("targets").join(case.package),
        };
        if !checkout.sources.exists() {
            fs::create_dir_all(folder.join("sources"))?;
            process::run(
                Command::new("cp")
                    .arg("-r")
                    .arg(download(case, folder)?)
                    .arg(&checkout.sources),
            )?;
            checkout.prepare()?;
        }
        Ok(checkout)
    }

    fn prepare(&self) -> Result<()> {
        fs::remove_file(self.sources.join(".cargo-ok"))?;
        for file in self.case.missing {
            fs::write(self.sources.join(file), "")?;
        }
        if let Program::Driver(source) = self.case.program {
            fs::write(self.sources.join("driver.rs"), source)?;
            let manifest = self.sources.join("Cargo.toml");
            let target = "\n[[bin]]\nname = \"driver\"\npath = \"driver.rs\"\ntest = false\n";
            fs::write(&manifest, fs::read_to_string(&manifest)? + target)?;
        }
        process::run(self.inside(Command::new(env!("CARGO"))).arg("fetch")).map(drop)
    }

    pub fn inside(&self, mut command: Command) -> Command {
        command
            .current_dir(&self.sources)
            .env("CARGO_TARGET_DIR", &self.outputs);
        command
    }

    pub fn binary(&self) -> &'static str {
        match self.case.program {
            Program::Own(name) => name,
            Program::Driver(_) => "driver",
        }
    }

    /// Changes with the name, content or time of any file.
    pub fn fingerprint(&self) -> Result<u64> {
        let mut hasher = DefaultHasher::new();
        for file in files_below(&self.sources)? {
            (
                &file,
                fs::read(&file).ok(),
                file.symlink_metadata()?.modified()?,
            )
                .hash(&mut hasher);
        }
        Ok(hasher.finish())
    }
}

/// `cargo info` leaves the package unpacked in cargo's cache.
fn download(case: &Case, outside: &Path) -> Result<PathBuf> {
    let Case {
        package, version, ..
    } = case;
    process::run(
        Command::new(env!("CARGO"))
            .args(["info", &format!("{package}@{version}")])
            .current_dir(outside),
    )?;
    let home = env::var_os("CARGO_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".cargo")));
    let registries = fs::read_dir(home.context("cargo has no home")?.join("registry/src"))?;
    let mut places = registries
        .flatten()
        .map(|registry| registry.path().join(format!("{package}-{version}")));
    places
        .find(|place| place.exists())
        .with_context(|| format!("cargo did not unpack {package}"))
}

/// In a fixed order, and without following links.
pub fn files_below(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        match entry.file_type()?.is_dir() {
            true => files.extend(files_below(&entry.path())?),
            false => files.push(entry.path()),
        }
    }
    files.sort();
    Ok(files)
}
