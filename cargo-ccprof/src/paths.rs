//! Finds source files by the paths that a program has for them, which may be remapped.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Paths {
    /// The folder in which the program was compiled.
    pub workspace: String,
    /// Each prefix on disk, and what the compiler was told to write for it.
    pub remappings: BTreeSet<(PathBuf, PathBuf)>,
}

impl Paths {
    /// `None` if it may stand for several files.
    pub fn on_disk(&self, file: &str) -> Option<PathBuf> {
        let (file, plain) = (Path::new(file), Path::new(&self.workspace).join(file));
        let unmapped = self.remappings.iter().filter_map(|(real, shown)| {
            let rest = file
                .strip_prefix(shown)
                .ok()
                .filter(|rest| rest.is_relative())?;
            Some((rest.components().count(), real.join(rest)))
        });
        let mut found = BTreeSet::from_iter(unmapped.filter(|(_, path)| path.is_file()));
        if !found.is_empty() && plain.is_file() {
            found.insert((file.components().count(), plain.clone()));
        }
        // The longest prefix decides.
        match Vec::from_iter(found).as_slice() {
            [] => Some(plain),
            [(first, _), (second, _), ..] if first == second => None,
            [(_, path), ..] => Some(path.clone()),
        }
    }

    /// Makes a path the same on every machine: from the workspace, or from a registry package's folder.
    /// Any other stays as the program has it, since it may have been remapped to hide the real one.
    pub fn shorten(&self, file: &mut String) {
        let path = self.on_disk(file).unwrap_or_default();
        let in_registry = (path.to_str())
            .and_then(|path| path.split_once("/registry/src/")?.1.split_once('/'))
            .map(|(_, in_package)| in_package);
        let in_workspace = || path.strip_prefix(&self.workspace).ok()?.to_str();
        if let Some(short) = in_registry
            .or_else(in_workspace)
            .filter(|it| !it.is_empty())
        {
            *file = short.to_owned();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_that_may_be_either_of_two_files_is_neither() {
        let root = tempfile::tempdir().unwrap();
        for file in ["app/lib.rs", "dependency/lib.rs", "dependency/only.rs"] {
            let path = root.path().join(file);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, "").unwrap();
        }
        let paths = Paths {
            workspace: root.path().join("app").display().to_string(),
            remappings: [(root.path().join("dependency"), PathBuf::new())].into(),
        };
        assert_eq!(paths.on_disk("lib.rs"), None);
        assert_eq!(
            paths.on_disk("only.rs"),
            Some(root.path().join("dependency/only.rs"))
        );
    }
}
