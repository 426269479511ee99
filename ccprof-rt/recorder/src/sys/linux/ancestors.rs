//! Finds where to record, for a process that a recording one has started with an emptied environment.

use core::ffi::CStr;
use core::fmt::Write;

use super::read_start;
use crate::sys::file::File;
use crate::sys::{Path, Text, libc};

/// A process's id may pass to another during the walk, which could then go round.
const MAX_GENERATIONS: usize = 256;
/// The tool keeps a run's folder of recordings open, among its first descriptors.
const TOOL: &[u8] = b"cargo-ccprof";
const TOOLS_FOLDER: &[u8] = b"/recordings";
const TOOLS_DESCRIPTORS: u32 = 256;

/// Sets `folder` to that of the nearest ancestor that was given `variable` and has a recording mapped, or
/// that is the tool in a run. There is none if this process has the variable, even an empty one, and the
/// search stops at another user's process, which must not choose where this one writes.
pub fn find_ancestors_folder(variable: &CStr, extension: &str, folder: &mut Path) -> Option<()> {
    // SAFETY: the name ends in a NUL.
    let is_set = !unsafe { libc::secure_getenv(variable.as_ptr()) }.is_null();
    if is_set || libc::getauxval(libc::AT_SECURE) != 0 {
        return None;
    }
    let own = read_start::<512>(c"/proc/self/status");
    let mut status = own.clone();
    for _ in 0..MAX_GENERATIONS {
        let id: u32 = str::from_utf8(field(&status, b"PPid:\t")?)
            .ok()?
            .parse()
            .ok()?;
        status = read_start(file_of(id, format_args!("status")).as_c_str());
        if field(&status, b"Uid:\t")? != field(&own, b"Uid:\t")? {
            return None;
        }
        let is_tool = field(&status, b"Name:\t") == Some(TOOL);
        // To read a process's mappings takes longer, and holds it up.
        if is_tool && find_open_folder(id, folder)
            || has_variable(id, variable, folder) && find_mapped_folder(id, extension, folder)
        {
            return Some(());
        }
    }
    None
}

fn field<'a>(status: &'a [u8], name: &[u8]) -> Option<&'a [u8]> {
    let mut lines = status.split(|&byte| byte == b'\n');
    lines.find_map(|line| line.strip_prefix(name))
}

fn file_of(id: u32, name: core::fmt::Arguments) -> Text<40> {
    let mut path = Text::new();
    _ = write!(path, "/proc/{id}/{name}");
    path
}

fn has_variable(id: u32, variable: &CStr, scratch: &mut Path) -> bool {
    find_part(
        file_of(id, format_args!("environ")).as_c_str(),
        0,
        scratch,
        |entry| {
            let rest = entry.strip_prefix(variable.to_bytes());
            rest.is_some_and(|rest| rest.starts_with(b"="))
        },
    )
}

fn find_mapped_folder(id: u32, extension: &str, folder: &mut Path) -> bool {
    let is_recording = |line: &[u8]| {
        let stem = line.strip_suffix(extension.as_bytes());
        // The kernel writes a newline in a path like this.
        stem.is_some_and(|it| it.ends_with(b".")) && !line.windows(4).any(|it| it == br"\012")
    };
    let is_found = find_part(
        file_of(id, format_args!("maps")).as_c_str(),
        b'\n',
        folder,
        is_recording,
    );
    let is_slash = |&byte: &u8| byte == b'/';
    let (first, last) = (
        folder.iter().position(is_slash),
        folder.iter().rposition(is_slash),
    );
    let Some((first, last)) = first.zip(last).filter(|_| is_found) else {
        return false;
    };
    folder.bytes.copy_within(first..=last, 0);
    folder.truncate(last + 1 - first);
    true
}

fn find_open_folder(id: u32, folder: &mut Path) -> bool {
    (3..TOOLS_DESCRIPTORS).any(|descriptor| {
        let link = file_of(id, format_args!("fd/{descriptor}"));
        // SAFETY: `readlink` writes at most `len` bytes.
        folder.fill(|buffer, len| unsafe { libc::readlink(link.as_c_str().as_ptr(), buffer, len) });
        folder.ends_with(TOOLS_FOLDER)
    })
}

/// Leaves in `part` the start of the first part of a file that is wanted.
fn find_part(path: &CStr, end: u8, part: &mut Path, is_wanted: impl Fn(&[u8]) -> bool) -> bool {
    let Some(file) = File::open(path, 0) else {
        return false;
    };
    let mut block = Text::<2048>::new();
    part.truncate(0);
    loop {
        // SAFETY: `read` writes at most `len` bytes.
        block.fill(|buffer, len| unsafe { libc::read(file.descriptor, buffer, len) });
        if block.is_empty() {
            return false;
        }
        for piece in block.split_inclusive(|&byte| byte == end) {
            let last = piece.strip_suffix(&[end]);
            part.push(last.unwrap_or(piece));
            match last {
                Some(_) if is_wanted(part) => return true,
                Some(_) => part.truncate(0),
                None => {}
            }
        }
    }
}
