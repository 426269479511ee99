//! Appends to a program the map by which it tells a use of a block from a drop.
//!
//! Going outwards from a read, through inlined calls and then through frames, the first function
//! that is the program's own makes it a use, and the first that drops makes it none.

use std::collections::HashMap;
use std::io::Write;
use std::path::Path;

use addr2line::gimli::{self, AttributeValue, EndianSlice, LittleEndian, UnitOffset};
use anyhow::{Context, Result};
use ccprof_recorder::format::{SiteFooter, site};
use object::read::elf::{Dyn, ElfFile64};
use object::{Object, ObjectSection, ObjectSymbol};

use crate::instrument::compilation::is_packaged;
use crate::instrument::support::RECORDER_SOURCES;

type Reader<'data> = EndianSlice<'data, LittleEndian>;
type Unit<'data> = gimli::Unit<Reader<'data>>;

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
    let sections = |id: gimli::SectionId| {
        file.section_by_name(id.name())
            .map(|section| section.data())
            .transpose()
    };
    let dwarf = gimli::Dwarf::load(|id| {
        sections(id).map(|data| EndianSlice::new(data.unwrap_or_default(), LittleEndian))
    })?;

    let mut units = Vec::new();
    let mut headers = dwarf.units();
    while let Some(header) = headers.next()? {
        units.push(dwarf.unit(header)?);
    }
    let mut map = Map {
        dwarf: &dwarf,
        units: &units,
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
    (0..units.len()).try_for_each(|unit| map.paint(unit))?;
    for symbol in file.symbols().filter(|symbol| {
        symbol
            .name()
            .is_ok_and(|name| name.starts_with("__wrap_") || name.starts_with("__asan_"))
    }) {
        map.code(symbol.address(), symbol.size())
            .fill(site::RECORDER);
    }

    let has_foreign_code = links_native_code || needs_other_libraries(&file)?;
    let footer = [
        code.address(),
        code.size(),
        has_foreign_code.into(),
        SiteFooter::MAGIC,
    ];
    map.sites
        .extend(footer.iter().flat_map(|word| word.to_ne_bytes()));
    Ok(fs_err::OpenOptions::new()
        .append(true)
        .open(program)?
        .write_all(&map.sites)?)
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
    dwarf: &'a gimli::Dwarf<Reader<'data>>,
    units: &'a [Unit<'data>],
    start: u64,
    sites: Vec<u8>,
    /// By the unit and the entry that describe a function.
    known: HashMap<(usize, UnitOffset), u8>,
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
        let unit = &self.units[index];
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
            let mut ranges = self.dwarf.die_ranges(unit, entry)?;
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
        if let Some(&site) = self.known.get(&(index, offset)) {
            return Ok(site);
        }
        let unit = &self.units[index];
        let entry = unit.entry(offset)?;
        let origin = entry
            .attr_value(gimli::DW_AT_abstract_origin)
            .or(entry.attr_value(gimli::DW_AT_specification));
        let site = match origin {
            Some(AttributeValue::UnitRef(origin)) => return self.site_of(index, origin),
            Some(AttributeValue::DebugInfoRef(origin)) => {
                let mut places = self.units.iter().enumerate().filter_map(|(index, unit)| {
                    Some((index, origin.to_unit_offset(&unit.header)?))
                });
                return places.next().map_or(Ok(site::LIBRARY), |(index, origin)| {
                    self.site_of(index, origin)
                });
            }
            _ if self
                .file_of(unit, entry.attr_value(gimli::DW_AT_decl_file))
                .is_some_and(|file| is_own(&file)) =>
            {
                site::OWN
            }
            _ => {
                let name = self
                    .text(unit, entry.attr_value(gimli::DW_AT_name))
                    .unwrap_or_default();
                match name.split('<').next().unwrap_or_default() {
                    name if UPKEEP.contains(&name) => site::UPKEEP,
                    name if WORK.contains(&name) => site::WORK,
                    _ => site::LIBRARY,
                }
            }
        };
        self.known.insert((index, offset), site);
        Ok(site)
    }

    fn file_of(&self, unit: &Unit, number: Option<AttributeValue<Reader>>) -> Option<String> {
        let (AttributeValue::FileIndex(number), header) =
            (number?, unit.line_program.as_ref()?.header())
        else {
            return None;
        };
        let file = header.file(number)?;
        let parts = [
            unit.comp_dir.map(AttributeValue::String),
            file.directory(header),
            Some(file.path_name()),
        ];
        let path = std::path::PathBuf::from_iter(
            parts.into_iter().filter_map(|part| self.text(unit, part)),
        );
        Some(path.to_string_lossy().into_owned())
    }

    fn text(&self, unit: &Unit, value: Option<AttributeValue<Reader>>) -> Option<String> {
        Some(
            self.dwarf
                .attr_string(unit, value?)
                .ok()?
                .to_string_lossy()
                .into_owned(),
        )
    }
}
