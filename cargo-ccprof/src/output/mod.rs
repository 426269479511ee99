//! The output folder.

use std::path::Path;

use anyhow::{Context, Result, bail};

use crate::profile::Profile;

pub fn load_profile(path: Option<&Path>) -> Result<Profile> {
    Profile::load(path.context("name a profile file")?)
}

pub fn open_page(_profile: Option<&Path>) -> Result<()> {
    bail!("open report.html in a browser")
}

pub fn write_export(path: &Path, content: &[u8]) -> Result<()> {
    Ok(fs_err::write(path, content)?)
}
