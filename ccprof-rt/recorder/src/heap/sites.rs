//! Tells a use from a drop, by the map of its code that the tool appends to the program.

use crate::format::{Link, Plain, SiteFooter, site};
use crate::sys::{file, memory, process};

/// A read that is further than this from the program's own code is taken for a use.
const MAX_FRAMES: usize = 32;

struct Map {
    /// The address of the first byte of code.
    start: usize,
    sites: &'static [u8],
}

static MAP: Link<Map> = Link::null();

/// `None` if the program has been stripped, or was linked by another tool.
pub fn load() -> Option<SiteFooter> {
    let (own_code, mut found) = (load as *const () as u64, None);
    process::for_each_code(&mut |code| {
        if code.addresses.contains(&own_code) {
            found = file::map_whole(code.path).map(|bytes| (code.bias, bytes));
        }
    });
    let (bias, bytes) = found?;
    let (bytes, footer) =
        bytes.split_at_checked(bytes.len().checked_sub(size_of::<SiteFooter>())?)?;
    let footer = SiteFooter::read(footer).filter(|footer| footer.magic == SiteFooter::MAGIC)?;
    let sites = bytes.get(bytes.len().checked_sub(footer.len as usize)?..)?;
    MAP.point_at(memory::keep(Map {
        start: bias.wrapping_add(footer.start) as usize,
        sites,
    })?);
    Some(footer)
}

/// Where in the program the present read comes from, as an offset in its code plus one; zero if that
/// is unknown. `None` if it comes from a drop, unless it `is_certain`.
#[inline(always)]
pub fn of_caller(mut is_certain: bool) -> Option<u32> {
    let Some(map) = MAP.follow() else {
        return Some(0);
    };
    let mut frame: *const [usize; 2];
    // SAFETY: it reads a register. The block may use the stack, so it follows the prologue.
    unsafe { core::arch::asm!("mov {}, rbp", out(reg) frame, options(nomem, preserves_flags)) };
    let mut innermost = 0;
    for _ in 0..MAX_FRAMES {
        // SAFETY: it is the frame of a Rust function, and all of those keep a frame pointer.
        let [outer, return_address] = unsafe { frame.read() };
        let after_call = return_address.wrapping_sub(map.start);
        match map.sites.get(after_call.wrapping_sub(1)).copied() {
            Some(site::OWN) => return Some(after_call as u32),
            Some(site::WORK) => is_certain = true,
            Some(site::UPKEEP) if !is_certain => return None,
            Some(site::LIBRARY | site::UPKEEP) if innermost == 0 => innermost = after_call as u32,
            Some(site::LIBRARY | site::UPKEEP | site::RECORDER) => {}
            _ => break,
        }
        if outer <= frame.addr() {
            break;
        }
        frame = core::ptr::with_exposed_provenance(outer);
    }
    Some(innermost)
}

/// An address inside the call.
pub fn address(site: u32) -> u64 {
    let map = MAP.follow().filter(|_| site != 0);
    map.map_or(0, |map| map.start as u64 + u64::from(site) - 1)
}
