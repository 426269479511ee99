//! Drives cargo, starts the program, and passes on its signals and its exit status.

mod auto_plan;
mod build;
mod build_copy;
mod build_lock;
mod config;
mod dependencies;
pub mod family;
pub mod harness;
pub mod launch;
mod layers;
mod manifest;
mod modes;
mod options;
pub mod os;
pub mod program;
mod project;
mod provenance;
pub mod signals;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

pub use build::{Build, Failed, Request};
pub use build_copy::BuildCopy;
pub use config::this_project;
pub use modes::Modes;
pub use options::{BuildSelection, CargoOptions, Goal};
pub use project::Project;

/// The variable that tells a profiled program where to record.
pub fn dir_variable() -> &'static OsStr {
    OsStr::from_bytes(ccprof_recorder::format::DIR_VARIABLE.to_bytes())
}
