//! A copy of the standard library that has the barrier. Its functions that are not generic come
//! compiled, but each object file also holds their bitcode, which the linker can compile again.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};
use fs_err::os::unix::fs::symlink;
use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection};

use super::{PASSES, llvm_options};
use crate::instrument::recipe::Recipe;
use crate::instrument::tools::compile;

/// These read no block of the program's, or run before the shadow exists.
const LEFT_AS_THEY_ARE: &[&str] = &["_builtins", "libproc_macro", "libgetopts", "libtest"];

/// The toolchain's own.
pub fn original(recipe: &Recipe) -> Result<PathBuf> {
    let asked = Command::new(recipe.rustc).arg("--print=sysroot").output()?;
    Ok(String::from_utf8(asked.stdout)?.trim_end().into())
}

/// Makes `folder` a sysroot, with links to what it shares with the original.
pub fn instrument(recipe: &Recipe, folder: &Path) -> Result<()> {
    let original = original(recipe)?;
    let of_target = |sysroot: &Path| sysroot.join("lib/rustlib").join(recipe.target);
    let (from, to) = (of_target(&original), of_target(folder));
    ensure!(from.join("bin/rust-lld").exists(), "it has no rust-lld");
    fs_err::create_dir_all(to.join("lib"))?;
    symlink(from.join("bin"), to.join("bin"))?;

    let mut libraries = Vec::new();
    for entry in fs_err::read_dir(from.join("lib"))? {
        let (entry_path, name) = entry.map(|entry| (entry.path(), entry.file_name()))?;
        let (copy, name) = (to.join("lib").join(&name), name.to_string_lossy());
        if name.ends_with(".rlib") && !LEFT_AS_THEY_ARE.iter().any(|part| name.contains(part)) {
            libraries.push((fs_err::copy(entry_path, &copy)?, copy));
        } else {
            symlink(entry_path, copy)?;
        }
    }
    // The largest is taken first.
    libraries.sort();
    let libraries = Mutex::new(libraries);
    let work = || {
        let next = || libraries.lock().ok()?.pop();
        std::iter::from_fn(next)
            .try_for_each(|(_, library)| recompile(&library, &from.join("bin/rust-lld"), &original))
    };
    std::thread::scope(|scope| {
        let workers = Vec::from_iter((0..4).map(|_| scope.spawn(work)));
        workers
            .into_iter()
            .try_for_each(|worker| worker.join().expect("running a command does not panic"))
    })
}

fn recompile(library: &Path, linker: &Path, sysroot: &Path) -> Result<()> {
    let (bytes, scratch) = (fs_err::read(library)?, tempfile::tempdir()?);
    for member in ArchiveFile::parse(&*bytes)?.members() {
        let member = member?;
        let name = String::from_utf8_lossy(member.name());
        if !name.ends_with(".o") {
            continue;
        }
        let file = object::File::parse(member.data(&*bytes)?)?;
        let section = file
            .section_by_name(".llvmbc")
            .with_context(|| format!("{name} holds no bitcode"))?;
        let (bitcode, object) = (
            scratch.path().join("module.bc"),
            scratch.path().join(&*name),
        );
        fs_err::write(&bitcode, section.data()?)?;

        let mut lld = Command::new(linker);
        lld.env("LD_LIBRARY_PATH", sysroot.join("lib"))
            .args(["-flavor", "gnu", "-r"])
            .arg(bitcode)
            .arg("-o")
            .arg(&object);
        lld.arg(format!("--lto-newpm-passes={PASSES}"));
        lld.args(llvm_options().iter().flat_map(|option| ["-mllvm", option]));
        compile(lld)?;
        let mut ar = Command::new("ar");
        ar.arg("r").arg(library).arg(object);
        compile(ar)?;
    }
    Ok(())
}
