//! Drives cargo, starts the program, and passes on its signals and its exit status.

mod build;
mod config;
pub mod launch;
mod options;
mod overrides;
pub mod program;
pub mod signals;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

pub use build::{Build, Failed};
pub use config::own_target_dir;
pub use options::{BuildSelection, CargoOptions, Modes};

/// The variable that tells a profiled program where to record.
pub fn dir_variable() -> &'static OsStr {
    OsStr::from_bytes(ccprof_recorder::format::DIR_VARIABLE.to_bytes())
}
