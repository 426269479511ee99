//! Writes the recording.
//!
//! What all threads share is added through [`Tables`], which is behind one lock. A thread finds known
//! stacks without it, and adds its own nodes and edges in chunks of its ledger. Counting needs only a
//! [`Node`](crate::format::Node), which belongs to one thread at a time. No record is ever freed
//! or moved, so references to them are `'static`.

mod edges;
mod frames;
mod index;
mod latency;
mod ledger;
mod log;
mod names;
mod samples;
mod sites;
mod stacks;
mod summary;

use core::ffi::CStr;
use core::sync::atomic::Ordering::Relaxed;

use crate::format::{
    Build, Command, Flag, Gaps, Header, Module, Note, Stack, Workspace, frame_kind,
};
use crate::sys::{self, process::Segment};

pub use frames::Centre;
pub use index::Index;
#[cfg(any(ccprof_ldv, ccprof_values))]
pub use index::scatter;
pub use ledger::{DETACHED, Ledger, Tenancy};
pub use log::{Log, tail};
pub use sites::{Place, Site};
pub use stacks::{EARLY_MAIN, Stacks};

/// The recording, and the private indices that find things in it.
pub struct Tables {
    pub log: Log,
    /// The root of the program's tree.
    pub main: &'static Stack,
    pub overflow: &'static Stack,
    frames: frames::Frames,
    stack_count: u32,
    ledgers: ledger::Ledgers,
    /// By first address.
    modules: Index<Module>,
    /// Here and not on the stack, which may be a small one.
    site_function: names::Name,
}

/// A way to the tables: the tables themselves, or a thread that takes their lock only when it must.
pub trait Access: Sized {
    fn header(&self) -> &'static Header;
    fn locked<R>(&mut self, work: impl FnOnce(&mut Tables) -> R) -> R;
}

impl Access for Tables {
    fn header(&self) -> &'static Header {
        self.log.header()
    }

    fn locked<R>(&mut self, work: impl FnOnce(&mut Tables) -> R) -> R {
        work(self)
    }
}

impl Tables {
    pub fn new(mut log: Log) -> Option<Self> {
        let mut frames = frames::Frames::new();
        let main = frames.named(&mut log, frame_kind::ROOT, b"MAIN")?;
        let main = stacks::append(&mut log, 0, None, main)?;
        let overflow = frames.named(&mut log, frame_kind::OVERFLOW, b"OVERFLOW")?;
        let overflow = stacks::append(&mut log, 1, Some(main), overflow)?;
        Some(Self {
            log,
            main,
            overflow,
            frames,
            stack_count: 2,
            ledgers: ledger::Ledgers::new(),
            modules: Index::new(),
            site_function: names::Name::new(),
        })
    }

    pub fn header(&self) -> &'static Header {
        self.log.header()
    }

    pub fn describe_program(&mut self, workspace: &str, build: &str, notes: &[&str], gaps: &str) {
        self.log
            .append_text(&[build.as_bytes()], |build: &mut Build, len| {
                build.text_len = len
            });
        self.log
            .append_text(&[gaps.as_bytes()], |gaps: &mut Gaps, len| {
                gaps.text_len = len
            });
        self.log
            .append_text(&[workspace.as_bytes()], |folder: &mut Workspace, len| {
                folder.text_len = len
            });
        for text in notes {
            self.note(&[text.as_bytes()]);
        }
    }

    pub fn note_arguments(&mut self) {
        let arguments = sys::process::arguments();
        self.log
            .append_text(&[&arguments], |command: &mut Command, len| {
                command.text_len = len
            });
    }

    /// Tells the report of a variable that was passed over. The program's own output has no place for that.
    pub fn note_if_set(&mut self, name: &CStr, wanted: &str) {
        if let Some(value) = sys::process::variable(name) {
            self.note(&[
                name.to_bytes(),
                b"=",
                value.to_bytes(),
                b" was ignored: it must be ",
                wanted.as_bytes(),
                b".",
            ]);
        }
    }

    fn note(&mut self, parts: &[&[u8]]) {
        self.log
            .append_text(parts, |note: &mut Note, len| note.text_len = len);
    }

    pub fn note_segment(&mut self, segment: &Segment) {
        if self.modules.get(segment.addresses.start).is_some() {
            return;
        }
        let module = self
            .log
            .append_text(&[segment.path], |module: &mut Module, len| {
                (module.text_len, module.bias) = (len, segment.bias);
                (module.start, module.end) = (segment.addresses.start, segment.addresses.end);
            });
        if let Some(module) = module {
            self.modules.insert(module.start, module);
        }
    }

    /// In a forked child, moves to a file of its own with every stack kept and every count at zero.
    ///
    /// # Safety
    /// The process must have no other thread, and take no signal.
    pub unsafe fn restart_in_child(&mut self) {
        // SAFETY: the caller's promise.
        unsafe { self.log.leave_parents_file() };
        let header = self.header();
        header.lost.set(0);
        header.lost_blocks.set(0);
        header.lost_forks.store(0, Relaxed);
        header.forks_under_way.store(0, Relaxed);
        // The parent may have exited before the header was copied.
        header.lower(Flag::Exited);
        header.lower(Flag::HasStatus);
        header.raise(Flag::Forked);
        self.clear_counts();
    }
}

/// The address of a value, as a key.
#[inline(always)]
pub fn address<T>(value: &T) -> u64 {
    core::ptr::from_ref(value).expose_provenance() as u64
}
