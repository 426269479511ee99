//! What one recording says of its value sites.

use anyhow::Result;

use super::symbols::{Module, Symbols};
use crate::profile::Site;
use crate::recording::Recording;

#[derive(Default)]
pub struct ProcessSites;

impl ProcessSites {
    pub fn read(_: &Recording) -> Result<Self> {
        Ok(Self)
    }

    /// A table for each site and thread, with targets and places named.
    pub fn resolve(self, _: &mut Symbols, _: &[Module], _workspace: &str) -> Vec<Site> {
        Vec::new()
    }
}
