//! Processes as `/proc` shows them.

use std::fs;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use super::Process;
use crate::run::signals::WITNESS_COMMAND;

/// What opens a file as the desktop would.
pub const OPENER: &str = "xdg-open";

pub fn process_ids() -> Vec<u32> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    Vec::from_iter(entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()))
}

/// A process that has not ended, and its parent's id.
pub fn status(id: u32) -> Option<(Process, u32)> {
    let stat = fs::read(format!("/proc/{id}/stat")).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    // The name may hold anything. proc(5) counts the fields after it from 3.
    let fields = Vec::from_iter(stat.rsplit_once(") ")?.1.split(' '));
    let field = |number: usize| fields.get(number - 3).copied();
    let (state, parent, threads, started) = (field(3)?, field(4)?, field(20)?, field(22)?);
    let process = Process {
        id,
        started: started.parse().ok()?,
    };
    // The main thread may end before the others.
    let has_ended = matches!(state, "Z" | "X") && matches!(threads, "0" | "1");
    (!has_ended).then_some((process, parent.parse().ok()?))
}

pub fn is_witness(id: u32) -> bool {
    let words = fs::read(format!("/proc/{id}/cmdline")).unwrap_or_default();
    words.split(|&byte| byte == 0).nth(1) == Some(WITNESS_COMMAND.as_bytes())
}

/// Whether a process still has the recording that it made.
pub fn is_writing(id: u32, recording: &Path) -> bool {
    let maps = fs::read(format!("/proc/{id}/maps")).unwrap_or_default();
    let name = recording.file_name().unwrap_or_default().to_string_lossy();
    String::from_utf8_lossy(&maps).contains(&*name)
}

/// A path of this program that has no spaces, for as long as it runs.
pub fn plain_path_of_tool() -> Option<String> {
    Some(format!("/proc/{}/exe", std::process::id()))
}

/// Has the command killed if this process is.
pub fn tie_to_this_process(command: &mut Command) {
    // `prctl` reads a whole word.
    let signal = libc::SIGKILL as libc::c_ulong;
    // SAFETY: the closure makes one system call, which is safe between fork and exec.
    unsafe { command.pre_exec(move || Ok(_ = libc::prctl(libc::PR_SET_PDEATHSIG, signal))) };
}
