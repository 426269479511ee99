//! What a program's `flat::print` runs.

use std::io::{Write, stderr};
use std::path::Path;

use anyhow::Result;

use crate::profile::Profile;
use crate::view;

pub fn run(recording: &Path, cutoff_bits: u64) -> Result<()> {
    let table = view::tick_table(
        &Profile::from_flat_ticks(recording)?,
        f64::from_bits(cutoff_bits),
    );
    _ = stderr().write_all(table.as_bytes());
    Ok(())
}
