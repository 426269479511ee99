//! Builds the Haskell program.

use std::path::{Path, PathBuf};
use std::{fs, process::Command};

use anyhow::{Context, Result};

use crate::process;

/// As many as `Main.hs` imports.
const COPIES: usize = 8;

/// Whether GHC is installed with its profiling libraries, which Debian packages apart.
pub fn can_profile() -> bool {
    let query = ["field", "base", "import-dirs", "--simple-output"];
    process::run(Command::new("ghc-pkg").args(query))
        .is_ok_and(|base| Path::new(base.stdout.trim()).join("Prelude.p_hi").exists())
}

/// Builds in `folder`, and returns the binary.
pub fn build(sources: &Path, folder: &Path, profiling: bool) -> Result<PathBuf> {
    write_copies(&sources.join("Shapes.hs"), folder)
        .with_context(|| format!("cannot copy Shapes.hs into {}", folder.display()))?;
    let mut command = Command::new("ghc");
    command.current_dir(folder).arg(sources.join("Main.hs"));
    command.args(["-v0", "-O2", "-threaded", "-rtsopts"]);
    command.args(["-outputdir", ".", "-o", "loops"]);
    command.args(profiling.then_some("-prof"));
    process::run_aloud(&mut command)?;
    Ok(folder.join("loops"))
}

fn write_copies(shapes: &Path, folder: &Path) -> Result<()> {
    let text = fs::read_to_string(shapes)?;
    fs::create_dir_all(folder)?;
    for copy in 0..COPIES {
        let renamed = text.replace("module Shapes", &format!("module Copy{copy}"));
        fs::write(folder.join(format!("Copy{copy}.hs")), renamed)?;
    }
    Ok(())
}
