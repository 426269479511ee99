//! Output for people.

use anyhow::Result;

use crate::analysis::CallTree;
use crate::profile::Profile;

/// The name and content of each file that a run leaves beside its profile.
pub fn files(profile: &Profile) -> Result<Vec<(String, Vec<u8>)>> {
    Ok(vec![("report.txt".into(), summary(profile).into_bytes())])
}

/// What the terminal shows after a run.
pub fn summary(profile: &Profile) -> String {
    format!("{} entries\n", CallTree::new(profile).total().entries)
}

/// The tick table alone.
pub fn tick_table(profile: &Profile, _cutoff_percent: f64) -> String {
    format!("{} ticks\n", CallTree::new(profile).total().ticks)
}
