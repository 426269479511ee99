//! Whose code something is.

use std::path::Path;

/// What the recorder's source files are called in debug information.
pub const RECORDER_SOURCES: &str = "/ccprof/recorder";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CodeOrigin {
    /// A crate on a local path.
    Own,
    Dependency,
    Standard,
    Recorder,
}

impl CodeOrigin {
    /// Of a file on disk. A remapped path may make anything look like the user's own, so ask
    /// `instrument::own_code` about a function, or undo the remapping first.
    pub fn of_path(file: &Path) -> Self {
        if file.starts_with(RECORDER_SOURCES) {
            Self::Recorder
        } else if is_standard(file) {
            Self::Standard
        } else if file.ancestors().skip(1).any(is_packaged) {
            Self::Dependency
        } else {
            Self::Own
        }
    }
}

/// Whether a file is the standard library's, or that of one of its dependencies. It need not exist.
pub fn is_standard(file: &Path) -> bool {
    const ROOTS: [&str; 5] = [
        "/rustc",
        "/rust/deps",
        "library/core",
        "library/alloc",
        "library/std",
    ];
    ROOTS.iter().any(|root| file.starts_with(root))
        || (file.ancestors()).any(|folder| folder.ends_with("rustlib/src/rust"))
}

/// Whether cargo has unpacked or vendored a package in this folder.
pub fn is_packaged(folder: &Path) -> bool {
    [".cargo-ok", ".cargo-checksum.json"]
        .iter()
        .any(|mark| folder.join(mark).exists())
}
