//! Processes as libproc shows them.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, UNIX_EPOCH};

use super::Process;

/// What opens a file as the desktop would.
pub const OPENER: &str = "open";

pub fn process_ids() -> Vec<u32> {
    // An id is below 100,000.
    let mut ids = vec![0u32; 100_000];
    // SAFETY: it writes at most that many bytes of ids.
    let count =
        unsafe { libc::proc_listallpids(ids.as_mut_ptr().cast(), size_of_val(&*ids) as i32) };
    ids.truncate(count.max(0) as usize);
    ids
}

/// A process that has not ended, and its parent's id. Its start is in microseconds since 1970.
pub fn status(id: u32) -> Option<(Process, u32)> {
    let size = size_of::<libc::proc_bsdinfo>() as i32;
    // SAFETY: zeros are a `proc_bsdinfo`, and the call writes at most one.
    let info = unsafe {
        let mut info: libc::proc_bsdinfo = std::mem::zeroed();
        let place = (&raw mut info).cast();
        (libc::proc_pidinfo(id as i32, libc::PROC_PIDTBSDINFO, 0, place, size) == size)
            .then_some(info)?
    };
    let started = info.pbi_start_tvsec * 1_000_000 + info.pbi_start_tvusec;
    (info.pbi_status != libc::SZOMB).then_some((Process { id, started }, info.pbi_ppid))
}

/// Of this process's children, only the witness is the tool itself.
pub fn is_witness(id: u32) -> bool {
    program(id) == program(std::process::id())
}

fn program(id: u32) -> Box<OsStr> {
    let mut path = [0u8; libc::PROC_PIDPATHINFO_MAXSIZE as usize];
    // SAFETY: it writes at most that many bytes.
    let len = unsafe { libc::proc_pidpath(id as i32, path.as_mut_ptr().cast(), path.len() as u32) };
    OsStr::from_bytes(&path[..len.max(0) as usize]).into()
}

/// Whether the process that made a recording is alive. A later one with its id is younger than the file.
pub fn is_writing(id: u32, recording: &Path) -> bool {
    let made = recording.metadata().and_then(|file| file.created());
    let started =
        status(id).map(|(process, _)| UNIX_EPOCH + Duration::from_micros(process.started));
    started
        .zip(made.ok())
        .is_some_and(|(started, made)| started <= made)
}

/// There is none.
pub fn plain_path_of_tool() -> Option<String> {
    None
}

/// macOS has no way to have a child killed with its parent.
pub fn tie_to_this_process(_: &mut Command) {}
