//! Appends to a program the map by which it tells a use of a block from a drop.
//!
//! Going outwards from a read, through inlined calls and then through frames, the first function
//! that is the program's own makes it a use, and the first that drops makes it none.

use std::collections::hash_map::Entry::{Occupied, Vacant};
use std::collections::{BTreeSet, HashMap};
use std::io::Write;
use std::path::Path;

use addr2line::gimli::{self, AttributeValue, UnitOffset};
use anyhow::{Context, Result};
use ccprof_recorder::format::{SiteFooter, site};
use object::read::elf::ElfFile64;
use object::{Object, ObjectSection, ObjectSymbol};

use super::unseen;
use crate::instrument::debug_info::{DebugInfo, Entry, Unit};
use crate::instrument::own_code::{self, Crates};
use crate::origin::CodeOrigin;
use crate::paths::Paths;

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

/// `links_native_code` is what the compiler's arguments have told.
pub fn append_to(
    program: &Path,
    crates: &Crates,
    paths: &Paths,
    links_native_code: bool,
) -> Result<()> {
    let bytes = fs_err::read(program)?;
    let file = ElfFile64::<object::LittleEndian>::parse(&*bytes)?;
    let info = DebugInfo::read(&file)?;
    let mut map = CodeMap::new(&file, &info, crates, paths, site::LIBRARY)?;
    let misses_reads = links_native_code
        || map.has_unchecked_loads
        || unseen::may_read_unseen(&file, &info, paths)?;
    let footer = [
        map.start,
        map.sites.len() as u64,
        misses_reads.into(),
        SiteFooter::MAGIC,
    ];
    (map.sites).extend(footer.iter().flat_map(|word| word.to_ne_bytes()));
    own_code::append_to(program, &map.own_functions)?;
    Ok(fs_err::OpenOptions::new()
        .append(true)
        .open(program)?
        .write_all(&map.sites)?)
}

/// What each part of a program's code is.
pub struct CodeMap {
    start: u64,
    /// A [`site`] for each byte.
    pub sites: Vec<u8>,
    pub own_functions: BTreeSet<String>,
    has_unchecked_loads: bool,
}

impl CodeMap {
    /// The recorder's functions count as `recorder`.
    pub fn new<'data>(
        file: &impl Object<'data>,
        info: &DebugInfo<'data>,
        crates: &Crates,
        paths: &Paths,
        recorder: u8,
    ) -> Result<Self> {
        let code = file.section_by_name(".text");
        let code = code.context("the program has no code")?;
        let mut painter = Painter {
            map: Self {
                start: code.address(),
                sites: vec![site::UNKNOWN; code.size() as usize],
                own_functions: BTreeSet::new(),
                has_unchecked_loads: false,
            },
            info,
            crates,
            paths,
            recorder,
            known: HashMap::new(),
            namespaces: HashMap::new(),
        };
        let symbols = || {
            file.symbols()
                .filter_map(|it| Some((it.name().ok()?, it.address(), it.size())))
        };
        // Some of the standard library's own dependencies have no debug information.
        for (name, address, len) in symbols().filter(|(name, ..)| name.starts_with("_R")) {
            let is_drop = name.contains("drop_in_place") || name.contains("drop_glue");
            (painter.code(address, len)).fill(if is_drop { site::UPKEEP } else { site::LIBRARY });
        }
        (0..info.units.len()).try_for_each(|unit| painter.paint(unit))?;
        for (name, address, len) in symbols() {
            if name.starts_with("__wrap_") || name.starts_with("__asan_") {
                painter.code(address, len).fill(site::RECORDER);
            }
        }
        Ok(painter.map)
    }
}

struct Painter<'a, 'data> {
    map: CodeMap,
    info: &'a DebugInfo<'data>,
    crates: &'a Crates,
    paths: &'a Paths,
    recorder: u8,
    /// By the unit and the entry that declare a function.
    known: HashMap<(gimli::UnitSectionOffset, UnitOffset), u8>,
    /// Each unit's [`DebugInfo::crates_in`].
    namespaces: HashMap<gimli::UnitSectionOffset, Vec<(UnitOffset, Option<String>)>>,
}

impl Painter<'_, '_> {
    /// Empty for what the linker dropped, whose address is outside the code.
    fn code(&mut self, address: u64, len: u64) -> &mut [u8] {
        let from = (self.map.sites).get_mut(address.wrapping_sub(self.map.start) as usize..);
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
        let Some((unit, entry)) = self.info.declaration(index, offset)? else {
            return Ok(site::LIBRARY);
        };
        let key = (unit.header.offset(), entry.offset());
        if let Some(&site) = self.known.get(&key) {
            return Ok(site);
        }
        let text = |attribute| self.info.text(unit, entry.attr_value(attribute));
        let (name, symbol) = (
            text(gimli::DW_AT_name).unwrap_or_default(),
            text(gimli::DW_AT_linkage_name),
        );
        let plain_name = name.split('<').next().unwrap_or_default();
        self.map.has_unchecked_loads |= unseen::is_unchecked_load(plain_name);
        let site = match self.origin(unit, &entry)? {
            CodeOrigin::Own => {
                self.map.own_functions.insert(symbol.unwrap_or(name));
                site::OWN
            }
            CodeOrigin::Recorder if self.recorder != site::LIBRARY => self.recorder,
            _ if UPKEEP.contains(&plain_name) => site::UPKEEP,
            _ if WORK.contains(&plain_name) => site::WORK,
            _ => site::LIBRARY,
        };
        self.known.insert(key, site);
        Ok(site)
    }

    fn origin(&mut self, unit: &Unit, declaration: &Entry) -> Result<CodeOrigin> {
        let namespaces = match self.namespaces.entry(unit.header.offset()) {
            Occupied(known) => known.into_mut(),
            Vacant(new) => new.insert(self.info.crates_in(unit)?),
        };
        let after = namespaces.partition_point(|(start, _)| *start <= declaration.offset());
        let name = namespaces[..after]
            .last()
            .and_then(|(_, name)| name.as_deref());
        let file = self.info.file_of(unit, declaration);
        Ok((self.crates).origin(name.unwrap_or_default(), file.as_deref(), self.paths))
    }
}
