//! Appends to a program the map by which it tells a use of a block from a drop.
//!
//! Going outwards from a read, through inlined calls and then through frames, the first function
//! that is the program's own makes it a use, and the first that drops makes it none.

use std::collections::HashMap;
use std::io::Write;
use std::path::Path;

use addr2line::gimli::{self, AttributeValue, UnitOffset};
use anyhow::{Context, Result};
use ccprof_recorder::format::{SiteFooter, site};
use object::read::elf::{Dyn, ElfFile64};
use object::{Object, ObjectSection, ObjectSymbol};

use crate::instrument::compilation::is_packaged;
use crate::instrument::debug_info::DebugInfo;
use crate::instrument::recipe::RECORDER_SOURCES;

/// A library's functions whose reads are no use: they drop a value, or move it as it grows.
const UPKEEP: &[&str] = &[
    "drop",
    "drop_in_place",
    "drop_glue",
    "drop_slow",
    "drop_elements",
    "reserve_rehash",
    "handle_capacity_increase",
];

/// Those that a drop may call, and whose reads are a use all the same.
const WORK: &[&str] = &["flush", "flush_buf"];

/// Whether a source file is neither the standard library's nor a dependency's.
pub fn is_own(file: &str) -> bool {
    let elsewhere = ["/lib/rustlib/src/", "/registry/src/", "/git/checkouts/"];
    let virtual_roots = ["/rustc/", "/rust/deps/", RECORDER_SOURCES];
    !elsewhere.iter().any(|part| file.contains(part))
        && !virtual_roots.iter().any(|root| file.starts_with(root))
        && !Path::new(file).ancestors().skip(1).any(is_packaged)
}

/// `links_native_code` is what the compiler's arguments have told.
pub fn append_to(program: &Path, links_native_code: bool) -> Result<()> {
    let bytes = fs_err::read(program)?;
    let file = ElfFile64::<object::LittleEndian>::parse(&*bytes)?;
    let code = file
        .section_by_name(".text")
        .context("the program has no code")?;
    let mut map = map_of_code(&file, &code, site::LIBRARY)?;
    let has_foreign_code = links_native_code || needs_other_libraries(&file)?;
    let footer = [
        code.address(),
        code.size(),
        has_foreign_code.into(),
        SiteFooter::MAGIC,
    ];
    map.extend(footer.iter().flat_map(|word| word.to_ne_bytes()));
    Ok(fs_err::OpenOptions::new()
        .append(true)
        .open(program)?
        .write_all(&map)?)
}

/// A [`site`] for each byte of the code. The recorder's functions count as `recorder`.
pub fn map_of_code<'data>(
    file: &impl Object<'data>,
    code: &impl ObjectSection<'data>,
    recorder: u8,
) -> Result<Vec<u8>> {
    let info = DebugInfo::read(file)?;
    let mut map = Map {
        info: &info,
        recorder,
        start: code.address(),
        sites: vec![site::UNKNOWN; code.size() as usize],
        known: HashMap::new(),
    };
    // Some of the standard library's own dependencies have no debug information.
    for symbol in file
        .symbols()
        .filter(|symbol| symbol.name().is_ok_and(|name| name.starts_with("_R")))
    {
        let site = if symbol.name()?.contains("drop_in_place") {
            site::UPKEEP
        } else {
            site::LIBRARY
        };
        map.code(symbol.address(), symbol.size()).fill(site);
    }
    (0..info.units.len()).try_for_each(|unit| map.paint(unit))?;
    for symbol in file.symbols().filter(|symbol| {
        symbol
            .name()
            .is_ok_and(|name| name.starts_with("__wrap_") || name.starts_with("__asan_"))
    }) {
        map.code(symbol.address(), symbol.size())
            .fill(site::RECORDER);
    }
    Ok(map.sites)
}

/// Than those of the C library, which every program has.
fn needs_other_libraries(file: &ElfFile64<object::LittleEndian>) -> Result<bool> {
    const USUAL: &[&str] = &[
        "ld-",
        "libc.",
        "libm.",
        "libgcc_s.",
        "libdl.",
        "libpthread.",
        "librt.",
        "libutil.",
    ];

    let (table, endian) = (file.elf_section_table(), file.endian());
    let Some((entries, strings)) = table.dynamic(endian, file.data())? else {
        return Ok(false);
    };
    let strings = table.strings(endian, file.data(), strings)?;
    let needed = entries
        .iter()
        .filter(|entry| entry.tag(endian) == object::elf::DT_NEEDED);
    let mut names = needed.filter_map(|entry| entry.string(endian, strings).ok());
    Ok(names.any(|name| !USUAL.iter().any(|usual| name.starts_with(usual.as_bytes()))))
}

struct Map<'a, 'data> {
    info: &'a DebugInfo<'data>,
    recorder: u8,
    start: u64,
    sites: Vec<u8>,
    /// By the unit and the entry that declare a function.
    known: HashMap<(gimli::UnitSectionOffset, UnitOffset), u8>,
}

impl Map<'_, '_> {
    /// Empty for what the linker dropped, whose address is outside the code.
    fn code(&mut self, address: u64, len: u64) -> &mut [u8] {
        let from = self
            .sites
            .get_mut(address.wrapping_sub(self.start) as usize..);
        from.and_then(|from| from.get_mut(..len as usize))
            .unwrap_or_default()
    }

    /// An inlined call comes after the function that it is in, and so is painted over it.
    fn paint(&mut self, index: usize) -> Result<()> {
        let unit = &self.info.units[index];
        let mut entries = unit.entries();
        let language = entries
            .next_dfs()?
            .and_then(|root| root.attr_value(gimli::DW_AT_language));
        if language != Some(AttributeValue::Language(gimli::DW_LANG_Rust)) {
            return Ok(());
        }
        while let Some(entry) = entries.next_dfs()? {
            let is_inlined = entry.tag() == gimli::DW_TAG_inlined_subroutine;
            if !is_inlined && entry.tag() != gimli::DW_TAG_subprogram {
                continue;
            }
            let mut ranges = self.info.dwarf.die_ranges(unit, entry)?;
            while let Some(range) = ranges.next()? {
                let len = range.end.wrapping_sub(range.begin);
                if !self.code(range.begin, len).is_empty() {
                    let site = self.site_of(index, entry.offset())?;
                    if site != site::LIBRARY || !is_inlined {
                        self.code(range.begin, len).fill(site);
                    }
                }
            }
        }
        Ok(())
    }

    fn site_of(&mut self, index: usize, offset: UnitOffset) -> Result<u8> {
        let (info, recorder) = (self.info, self.recorder);
        let Some((unit, entry)) = info.declaration(index, offset)? else {
            return Ok(site::LIBRARY);
        };
        let classify = || match info.file_of(unit, &entry) {
            Some(file) if is_own(&file) => site::OWN,
            Some(file) if file.starts_with(RECORDER_SOURCES) && recorder != site::LIBRARY => {
                recorder
            }
            _ => {
                let name = info.text(unit, entry.attr_value(gimli::DW_AT_name));
                match name
                    .unwrap_or_default()
                    .split('<')
                    .next()
                    .unwrap_or_default()
                {
                    name if UPKEEP.contains(&name) => site::UPKEEP,
                    name if WORK.contains(&name) => site::WORK,
                    _ => site::LIBRARY,
                }
            }
        };
        let key = (unit.header.offset(), entry.offset());
        Ok(*self.known.entry(key).or_insert_with(classify))
    }
}
