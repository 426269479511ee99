//! Keeps other commands from building between a build and the [copy](super::build_copy) of it.
//! Cargo's own lock ends before it starts a program.

use std::fs::{File, TryLockError};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use anyhow::Result;

use super::Build;

pub struct BuildLock {
    _file: File,
}

impl Build<'_> {
    pub fn lock(&self) -> Result<BuildLock> {
        let build_dir = &self.settings.build_dir;
        let folder = self
            .own_dir()
            .join("locks")
            .join(build_dir.file_name().unwrap_or_default());
        fs_err::create_dir_all(&folder)?;
        let file = File::from(fs_err::File::create(folder.join(self.profile_folder()))?);
        // Some network file systems have no locks, which is another error.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            crate::console::print_status("Waiting for another profiled build to end");
            file.lock()?;
        }
        Ok(BuildLock { _file: file })
    }
}

impl BuildLock {
    /// Holds it until `is_done`, or until the result is dropped.
    pub fn hold_until(self, is_done: impl Fn() -> bool + Send + 'static) -> Sender<()> {
        let (holder, dropped) = mpsc::channel();
        std::thread::spawn(move || {
            let pause = Duration::from_millis(5);
            while !is_done() && dropped.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {}
            drop(self);
        });
        holder
    }
}
