//! Tells the user's own functions by the crates that define them, which no remapping of paths can change.
//!
//! Only the wrapper knows those crates, so it appends the names of the functions to a program that is built
//! for `--ldv` or `--values`, for whoever reads that program later.

use std::collections::{BTreeSet, HashSet};
use std::env;
use std::fs::File;
use std::io::Write;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use ccprof_recorder::format::{Plain, SiteFooter};
use serde::{Deserialize, Serialize};

use crate::origin::CodeOrigin;
use crate::paths::Paths;

/// Follows the names and their length.
const MAGIC: [u8; 8] = *b"ccprofO1";

/// The names of the crates in a program, but for the standard library's.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Crates {
    own: BTreeSet<String>,
    dependencies: BTreeSet<String>,
}

impl Crates {
    pub fn only(own: &str) -> Self {
        Self {
            own: [own.to_owned()].into(),
            ..Self::default()
        }
    }

    /// Adds the crate that cargo is having compiled.
    pub fn add(&mut self, name: &str) {
        let package = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default());
        let is_own = env::var_os("CARGO_PRIMARY_PACKAGE").is_some()
            || CodeOrigin::of_path(&package.join("Cargo.toml")) == CodeOrigin::Own;
        // The runtime too may be on a local path.
        match is_own && name != "ccprof_rt" {
            true => self.own.insert(name.to_owned()),
            false => self.dependencies.insert(name.to_owned()),
        };
    }

    pub fn extend(&mut self, other: Self) {
        self.own.extend(other.own);
        self.dependencies.extend(other.dependencies);
    }

    /// Of a function that the named crate defines in that file. The file only tells namesakes apart.
    pub fn origin(&self, name: &str, file: Option<&str>, paths: &Paths) -> CodeOrigin {
        let by_path = || {
            let file = file.map(|file| paths.on_disk(file).unwrap_or_else(|| file.into()));
            file.map_or(CodeOrigin::Standard, |file| CodeOrigin::of_path(&file))
        };
        match (self.own.contains(name), self.dependencies.contains(name)) {
            _ if name == "__ccprof" => CodeOrigin::Recorder,
            (false, false) => CodeOrigin::Standard,
            (false, true) => CodeOrigin::Dependency,
            (true, true) => by_path(),
            (true, false) if by_path() == CodeOrigin::Standard => CodeOrigin::Standard,
            (true, false) => CodeOrigin::Own,
        }
    }
}

/// `functions` are symbols, as the debug information has them.
pub fn append_to(program: &Path, functions: &BTreeSet<String>) -> Result<()> {
    let names = Vec::from_iter(functions.iter().map(String::as_str)).join("\n");
    let bytes = [
        names.as_bytes(),
        &(names.len() as u64).to_ne_bytes(),
        &MAGIC,
    ]
    .concat();
    let mut file = fs_err::OpenOptions::new().append(true).open(program)?;
    Ok(file.write_all(&bytes)?)
}

/// `None` for a program that another linker has made, or that was built for another mode.
pub fn read(program: &Path) -> Option<HashSet<String>> {
    let file = File::open(program).ok()?;
    let mut end = file.metadata().ok()?.len();
    let before = |end: u64, len: u64| {
        let start = end.checked_sub(len)?;
        let mut bytes = vec![0; len as usize];
        file.read_exact_at(&mut bytes, start).ok().map(|()| bytes)
    };
    // `--ldv`'s map comes after the names.
    let footer_len = size_of::<SiteFooter>() as u64;
    let footer = SiteFooter::read(&before(end, footer_len)?)?;
    if footer.magic == SiteFooter::MAGIC {
        end = (end - footer_len).checked_sub(footer.len)?;
    }
    let len = before(end, 16)?.strip_suffix(&MAGIC)?.try_into().ok()?;
    let names = before(end - 16, u64::from_ne_bytes(len))?;
    Some(
        String::from_utf8(names)
            .ok()?
            .lines()
            .map(str::to_owned)
            .collect(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_only_tells_crates_of_one_name_apart() {
        let root = tempfile::tempdir().unwrap();
        let package = root.path().join("twin-1.0.0");
        std::fs::create_dir(&package).unwrap();
        for file in [".cargo-ok", "lib.rs"] {
            std::fs::write(package.join(file), "").unwrap();
        }
        let paths = Paths {
            workspace: "/app".into(),
            remappings: [(root.path().to_owned(), "/deps".into())].into(),
        };
        let crates = Crates {
            own: ["app", "twin", "core"].map(str::to_owned).into(),
            dependencies: ["table", "twin"].map(str::to_owned).into(),
        };
        for (name, file, origin) in [
            ("table", "src/lib.rs", CodeOrigin::Dependency),
            ("app", "/deps/twin-1.0.0/lib.rs", CodeOrigin::Own),
            ("alloc", "/toolchain/vec.rs", CodeOrigin::Standard),
            ("twin", "/deps/twin-1.0.0/lib.rs", CodeOrigin::Dependency),
            ("twin", "/app/src/main.rs", CodeOrigin::Own),
            (
                "core",
                "/rustc/0123/library/core/src/ptr.rs",
                CodeOrigin::Standard,
            ),
            ("core", "/app/src/main.rs", CodeOrigin::Own),
        ] {
            assert_eq!(
                crates.origin(name, Some(file), &paths),
                origin,
                "{name} {file}"
            );
        }
    }
}
