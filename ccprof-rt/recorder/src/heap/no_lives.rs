//! Stands for `lives` in a build without `--ldv`. Nothing here has a size or does any work.

use super::{Following, Tracker};
use crate::format::{Holding, reads};
use crate::record::Tables;

pub struct Life;
pub struct Eras;
pub struct Share;
pub struct Section;
pub struct Pause;

pub fn prepare(_: Following) -> u32 {
    reads::NONE
}

#[inline(always)]
pub fn forget(_: *mut u8, _: usize) {}

/// Declares a use of a block, which only `--ldv` takes note of.
#[inline(always)]
pub fn used(_: *const u8, _: usize) {}

impl Eras {
    pub fn new() -> Option<Self> {
        Some(Self)
    }

    pub fn admit(&self, _: &'static Share) {}
}

impl Share {
    pub fn new(_: &mut Tables) -> Option<Self> {
        Some(Self)
    }
}

impl Section {
    #[inline(always)]
    pub fn enter(share: &super::Share) -> Option<Self> {
        let Share = share.lives;
        Some(Self)
    }

    #[inline(always)]
    pub fn begin(&self, _: &Holding, _: &Life, _: *mut u8, _: usize) {}

    #[inline(always)]
    pub fn end(&self, _: &Holding, _: &Life, _: *mut u8, _: usize) {}

    pub fn detach(&self, _: &Life) {}

    pub fn resize(&self, _: (&Holding, usize), _: (&Holding, usize), _: &Life, _: *mut u8) {}
}

impl Pause {
    pub(super) fn begin(tracker: &Tracker) -> Self {
        let Eras = tracker.eras;
        Self
    }

    pub fn next_era(self, _: u64, _: usize, _: bool) {}
}
