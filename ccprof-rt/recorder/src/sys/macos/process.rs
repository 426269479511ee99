//! The process, as the kernel and the dynamic loader describe it.

use core::ffi::{CStr, c_char};

use crate::sys::libc::{self, ImageHeader, LoadCommand, TaskInfo};
use crate::sys::process::Segment;
use crate::sys::{Path, Text};

/// The start of the command line, with a NUL after each word. Not after `main` has begun.
pub fn arguments() -> Text<4096> {
    let mut text = Text::new();
    // SAFETY: the loader has set both, and there are that many words, each ended by a NUL.
    unsafe {
        for index in 0..*libc::_NSGetArgc() as usize {
            text.push(CStr::from_ptr(*(*libc::_NSGetArgv()).add(index)).to_bytes_with_nul());
        }
    }
    text
}

pub fn environment() -> *const *const c_char {
    // SAFETY: it gives the address of `environ`.
    unsafe { *libc::_NSGetEnviron() }
}

/// Zero if it is not known.
pub fn resident_bytes() -> u64 {
    let (task, kind) = (libc::mach_task_self_, libc::MACH_TASK_BASIC_INFO);
    // SAFETY: `TaskInfo` is made of integers.
    let info = unsafe { libc::ask(libc::task_info, task, kind, TaskInfo::default()) };
    info.map_or(0, |info| info.resident_size)
}

/// Tells this process from others, and lasts through `exec`.
pub fn key() -> u64 {
    libc::getpid() as u64
}

/// There is no `/proc` to find one in.
pub fn find_ancestors_folder(_: &CStr, _: &str, _: &mut Path) -> Option<()> {
    None
}

pub fn for_each_segment(visit: &mut dyn FnMut(Segment)) {
    for index in 0..libc::_dyld_image_count() {
        let (header, name) = (
            libc::_dyld_get_image_header(index),
            libc::_dyld_get_image_name(index),
        );
        if !header.is_null() && !name.is_null() {
            let bias = libc::_dyld_get_image_vmaddr_slide(index) as u64;
            // SAFETY: the loader has just described the image. It has no lock to offer against a
            // `dlclose` at this moment, which is start-up or exit.
            unsafe { visit_image(header, CStr::from_ptr(name).to_bytes(), bias, visit) };
        }
    }
}

/// # Safety
/// `header` must be that of a loaded image.
unsafe fn visit_image(
    header: *const ImageHeader,
    mut path: &[u8],
    bias: u64,
    visit: &mut dyn FnMut(Segment),
) {
    // SAFETY: the caller's promise. The commands lie end to end after the header, aligned.
    unsafe {
        // The system's libraries have no files, which a bare name tells the tool.
        if (*header).flags & libc::MH_DYLIB_IN_CACHE != 0 {
            path = path.rsplit(|&byte| byte == b'/').next().unwrap_or(path);
        }
        let mut command = header.add(1).cast::<LoadCommand>();
        for _ in 0..(*header).command_count {
            let segment =
                ((*command).kind == libc::LC_SEGMENT_64).then(|| &*command.cast::<libc::Segment>());
            if let Some(segment) = segment.filter(|it| it.protection != 0) {
                let start = bias.wrapping_add(segment.address);
                let addresses = start..start + segment.size;
                visit(Segment {
                    is_code: segment.protection & libc::VM_PROT_EXECUTE != 0,
                    path,
                    bias,
                    addresses,
                });
            }
            command = command.byte_add((*command).size as usize);
        }
    }
}
