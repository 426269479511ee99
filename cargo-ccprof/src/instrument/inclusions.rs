//! Finds the rewritten files that a crate also reads as data.
//!
//! `include_str!` opens the same name as `mod` does, so it would put the rewritten text into the
//! program. Any macro can compute its path. But the kernel tells how often rustc opened each file,
//! and one that it opened more often than the crate has it as a module is such a file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// How many times a crate has each rewritten file as a module, by path from the folder of its root.
pub type ModuleCounts = BTreeMap<PathBuf, usize>;

#[cfg(target_os = "linux")]
pub struct Inclusions<'a> {
    inotify: inotify::Inotify,
    root: inotify::WatchDescriptor,
    modules: Vec<(&'a Path, usize, inotify::WatchDescriptor)>,
    opened: BTreeMap<inotify::WatchDescriptor, usize>,
}

#[cfg(target_os = "linux")]
impl<'a> Inclusions<'a> {
    /// `root` is the shadow's. `None` if there is nothing to watch, or the kernel refuses.
    pub fn watch(root: &Path, modules: &'a ModuleCounts) -> Option<Self> {
        use inotify::{Inotify, WatchMask};

        modules.first_key_value()?;
        let inotify = Inotify::init().ok()?;
        // The kernel merges equal events that follow each other, so each closing is reported too.
        let events = WatchMask::OPEN | WatchMask::CLOSE_NOWRITE;
        let watch = |file: &Path| inotify.watches().add(file, events).ok();
        let modules = modules.iter().map(|(file, count)| {
            Some((file.as_path(), *count, watch(&root.parent()?.join(file))?))
        });
        Some(Self {
            root: watch(root)?,
            modules: modules.collect::<Option<_>>()?,
            opened: BTreeMap::new(),
            inotify,
        })
    }

    /// Those found so far, which are all once the crate's macros have been expanded.
    pub fn found(&mut self) -> Vec<PathBuf> {
        let mut buffer = [0; 4096];
        while let Ok(events) = self.inotify.read_events(&mut buffer) {
            for event in events.filter(|it| it.mask.contains(inotify::EventMask::OPEN)) {
                *self.opened.entry(event.wd).or_default() += 1;
            }
        }
        let opened = |watch| self.opened.get(watch).copied().unwrap_or(0);
        // A wrapper such as sccache reads the whole crate several times, and the root once each time.
        let passes = opened(&self.root);
        let included = (self.modules.iter()).filter(|(_, count, it)| opened(it) > count * passes);
        included.map(|(file, ..)| file.to_path_buf()).collect()
    }
}

/// macOS does not tell of a file's opening.
#[cfg(target_os = "macos")]
pub enum Inclusions {}

#[cfg(target_os = "macos")]
impl Inclusions {
    pub fn watch(_: &Path, _: &ModuleCounts) -> Option<Self> {
        None
    }

    pub fn found(&mut self) -> Vec<PathBuf> {
        match *self {}
    }
}
