//! What a program's file says of the targets of calls. Reading it takes all of its debug information.

use std::collections::HashMap;
use std::path::Path;

use addr2line::gimli;
use anyhow::Result;
use object::{
    BinaryFormat, Object, ObjectSection, ObjectSegment, ObjectSymbol, ObjectSymbolTable,
    RelocationTarget,
};

use crate::instrument::debug_info::DebugInfo;

#[derive(Default)]
pub struct Instances {
    /// By first address, each function's own name with its generic arguments.
    pub names: HashMap<u64, String>,
    /// The function that each word of constant data points to, if any.
    pub pointers: HashMap<u64, u64>,
    /// How many of those words point to each function.
    pub holders: HashMap<u64, usize>,
}

impl Instances {
    pub fn read(path: &Path, is_function: impl Fn(u64) -> bool) -> Result<Self> {
        let bytes = fs_err::read(path)?;
        let file = object::File::parse(&*bytes)?;
        let is_pointer = |&(_, to): &(u64, u64)| is_function(to);
        let mut instances = Self {
            // Without them there are still the symbols.
            names: names(&file).unwrap_or_default(),
            pointers: match file.format() {
                BinaryFormat::MachO => mach_o_words(&file).filter(is_pointer).collect(),
                _ => elf_words(&file).filter(is_pointer).collect(),
            },
            holders: HashMap::new(),
        };
        for &function in instances.pointers.values() {
            *instances.holders.entry(function).or_default() += 1;
        }
        Ok(instances)
    }
}

/// Each address in the sections that hold vtables, and what is there once the file is loaded.
fn elf_words<'a>(file: &'a object::File) -> impl Iterator<Item = (u64, u64)> + 'a {
    let sections = || {
        let names = [".data.rel.ro", ".rodata"].into_iter();
        names.filter_map(|name| file.section_by_name(name))
    };
    let stored = sections().flat_map(stored_words);
    let ranges = Vec::from_iter(sections().map(|it| it.address()..it.address() + it.size()));
    let relocations = file.dynamic_relocations().into_iter().flatten();
    let relocated = relocations.filter_map(move |(address, relocation)| {
        ranges.iter().find(|range| range.contains(&address))?;
        let base = match relocation.target() {
            RelocationTarget::Symbol(index) => {
                let symbol = file.dynamic_symbol_table()?.symbol_by_index(index);
                symbol.ok()?.address()
            }
            _ => 0,
        };
        Some((address, base.wrapping_add_signed(relocation.addend())))
    });
    stored.chain(relocated)
}

/// The same for Mach-O, which keeps each pointer in its place.
fn mach_o_words<'a>(file: &'a object::File) -> impl Iterator<Item = (u64, u64)> + 'a {
    let is_of_pointers = |section: &object::Section| {
        section.name() == Ok("__const") && section.segment_name() != Ok(Some("__TEXT"))
    };
    let text = file.segments().find(|it| it.name() == Ok(Some("__TEXT")));
    let start = text.map_or(0, |text| text.address());
    let words = file
        .sections()
        .filter(is_of_pointers)
        .flat_map(stored_words);
    words.filter_map(move |(address, word)| Some((address, rebased(word, start)?)))
}

/// A word may be a link in one of dyld's chains of fixups. Its top bit then marks an import, and its
/// low 36 bits are an address, or in newer files an offset from the `start` of the image.
fn rebased(word: u64, start: u64) -> Option<u64> {
    let target = word & ((1 << 36) - 1);
    (word >> 63 == 0).then_some(if target < start {
        start + target
    } else {
        target
    })
}

fn stored_words<'a>(
    section: object::Section<'a, '_>,
) -> impl Iterator<Item = (u64, u64)> + use<'a> {
    let (words, _) = section.data().unwrap_or_default().as_chunks();
    let addresses = (section.address()..).step_by(8);
    addresses.zip(words.iter().copied().map(u64::from_le_bytes))
}

fn names(file: &object::File) -> Result<HashMap<u64, String>> {
    let info = DebugInfo::read(file)?;
    let mut names = HashMap::new();
    for (index, unit) in info.units.iter().enumerate() {
        let mut entries = unit.entries();
        while let Some(entry) = entries.next_dfs()? {
            if entry.tag() == gimli::DW_TAG_subprogram
                && let Some(start) = entry.attr_value(gimli::DW_AT_low_pc)
                && let Some(start) = info.dwarf.attr_address(unit, start)?
                && let Some((unit, declaration)) = info.declaration(index, entry.offset())?
            {
                let name = info.text(unit, declaration.attr_value(gimli::DW_AT_name));
                names.extend(name.map(|name| (start, name)));
            }
        }
    }
    Ok(names)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The first two are as ld64.lld wrote them, with and without `-fixup_chains`.
    #[test]
    fn a_pointer_of_mach_o_is_read_in_each_encoding() {
        let rebased = |word| rebased(word, 0x1_0000_0000);
        assert_eq!(rebased(0x0030_0001_0000_0328), Some(0x1_0000_0328));
        assert_eq!(rebased(0x1_0000_0338), Some(0x1_0000_0338));
        assert_eq!(rebased(0x0030_0000_0000_0328), Some(0x1_0000_0328));
        assert_eq!(rebased(0x8030_0000_0000_0001), None);
    }
}
