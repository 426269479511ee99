//! Tells a use from a drop, by the maps of code that the tool appends to a program and to its Rust libraries.

use core::ops::Range;

use crate::format::{Link, Plain, SiteFooter, reads, site};
use crate::sys::{file, memory, process};

/// A read that is further than this from the program's own code is taken for a use.
const MAX_FRAMES: usize = 32;

struct Map {
    /// The address of the first byte of code.
    start: usize,
    len: usize,
    /// Empty for a library that holds only the recorder.
    sites: &'static [u8],
    /// The code of all maps is numbered from 1 on, and this is the number of its first byte.
    first: u32,
    next: Link<Map>,
}

/// The program's comes first.
static MAPS: Link<Map> = Link::null();

fn maps() -> impl Iterator<Item = &'static Map> {
    core::iter::successors(MAPS.follow(), |map| map.next.follow())
}

/// Gives one of [`reads`].
pub fn load() -> u32 {
    let (own_code, mut is_program) = (load as *const () as u64, true);
    let (mut has_map, mut is_programs_mapped, mut misses_reads) = (false, false, false);
    process::for_each_code(&mut |code| {
        let holds_recorder = code.addresses.contains(&own_code);
        let name = code.path.rsplit(|&byte| byte == b'/').next();
        if let Some((footer, sites)) = map_in(code.path) {
            let start = code.bias.wrapping_add(footer.start) as usize;
            let is_added = add(start, sites.len(), sites).is_some();
            has_map |= is_added && holds_recorder;
            is_programs_mapped |= is_added && is_program;
            misses_reads |= footer.misses_reads != 0;
        } else if holds_recorder && name.is_some_and(|name| name.starts_with(b"lib__ccprof")) {
            let Range { start, end } = code.addresses;
            has_map |=
                add(start as usize, (end - start) as usize, &[]).is_some() && is_programs_mapped;
        }
        is_program = false;
    });
    match (has_map, misses_reads) {
        (false, _) => {
            MAPS.clear();
            reads::WITH_DROPS
        }
        (true, true) => reads::OF_RUST,
        (true, false) => reads::ALL,
    }
}

/// `None` if the file has been stripped, or was linked by another tool.
fn map_in(path: &[u8]) -> Option<(SiteFooter, &'static [u8])> {
    let bytes = file::map_if_ends_with(path, SiteFooter::MAGIC.to_ne_bytes())?;
    let (bytes, footer) =
        bytes.split_at_checked(bytes.len().checked_sub(size_of::<SiteFooter>())?)?;
    let footer = SiteFooter::read(footer)?;
    let sites = bytes.get(bytes.len().checked_sub(footer.len as usize)?..)?;
    Some((footer, sites))
}

fn add(start: usize, len: usize, sites: &'static [u8]) -> Option<()> {
    let last = maps().last();
    let first = last.map_or(1, |last| last.first + last.len as u32);
    first.checked_add(len.try_into().ok()?)?;
    let next = Link::null();
    let map = memory::keep(Map {
        start,
        len,
        sites,
        first,
        next,
    })?;
    last.map_or(&MAPS, |last| &last.next).point_at(map);
    Some(())
}

/// The [`site`] of a byte of code, and its number.
#[inline(always)]
fn site_at(address: usize) -> Option<(u8, u32)> {
    maps().find_map(|map| {
        let offset = address.wrapping_sub(map.start);
        let site = map.sites.get(offset).copied().unwrap_or(site::RECORDER);
        (offset < map.len).then(|| (site, map.first + offset as u32))
    })
}

/// Where in the program the present read comes from, as the number of a byte of code; zero if that
/// is unknown. `None` if it comes from a drop, unless it `is_certain`.
#[inline(always)]
pub fn of_caller(mut is_certain: bool) -> Option<u32> {
    let mut frame: *const [usize; 2];
    // SAFETY: it reads a register. The block may use the stack, so it follows the prologue.
    unsafe { core::arch::asm!("mov {}, rbp", out(reg) frame, options(nomem, preserves_flags)) };
    let mut innermost = 0;
    for _ in 0..MAX_FRAMES {
        // SAFETY: it is the frame of a Rust function, and all of those keep a frame pointer.
        let [outer, return_address] = unsafe { frame.read() };
        match site_at(return_address.wrapping_sub(1)) {
            Some((site::OWN, number)) => return Some(number),
            Some((site::WORK, _)) => is_certain = true,
            Some((site::UPKEEP, _)) if !is_certain => return None,
            Some((site::LIBRARY | site::UPKEEP, number)) if innermost == 0 => innermost = number,
            Some((site::LIBRARY | site::UPKEEP | site::RECORDER, _)) => {}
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
    let map = maps().take_while(|map| map.first <= site).last();
    map.map_or(0, |map| map.start as u64 + u64::from(site - map.first))
}
