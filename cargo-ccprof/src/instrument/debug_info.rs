//! The debug information of a linked program, entry by entry.

use addr2line::gimli::{self, AttributeValue, EndianSlice, LittleEndian, UnitOffset};
use anyhow::Result;
use object::{Object, ObjectSection};

type Reader<'data> = EndianSlice<'data, LittleEndian>;
pub type Unit<'data> = gimli::Unit<Reader<'data>>;
pub type Entry<'data> = gimli::DebuggingInformationEntry<Reader<'data>>;

/// An entry refers to its abstract origin, and that to its specification.
const MAX_REFERENCES: usize = 8;

pub struct DebugInfo<'data> {
    pub dwarf: gimli::Dwarf<Reader<'data>>,
    pub units: Vec<Unit<'data>>,
}

impl<'data> DebugInfo<'data> {
    pub fn read(file: &impl Object<'data>) -> Result<Self> {
        let dwarf = gimli::Dwarf::load(|id| {
            let data = file.section_by_name(id.name()).map(|it| it.data());
            let data = data.transpose()?.unwrap_or_default();
            anyhow::Ok(EndianSlice::new(data, LittleEndian))
        })?;
        let mut units = Vec::new();
        let mut headers = dwarf.units();
        while let Some(header) = headers.next()? {
            units.push(dwarf.unit(header)?);
        }
        Ok(Self { dwarf, units })
    }

    /// The entry that names the function whose code an entry of the unit at `index` describes.
    pub fn declaration(
        &self,
        index: usize,
        mut offset: UnitOffset,
    ) -> Result<Option<(&Unit<'data>, Entry<'data>)>> {
        let mut unit = &self.units[index];
        for _ in 0..MAX_REFERENCES {
            let entry = unit.entry(offset)?;
            let origin = entry.attr_value(gimli::DW_AT_abstract_origin);
            match origin.or(entry.attr_value(gimli::DW_AT_specification)) {
                Some(AttributeValue::UnitRef(origin)) => offset = origin,
                Some(AttributeValue::DebugInfoRef(origin)) => {
                    let within = |unit: &Unit| origin.to_unit_offset(&unit.header);
                    match self.units.iter().find_map(|it| Some((it, within(it)?))) {
                        Some(found) => (unit, offset) = found,
                        None => break,
                    }
                }
                _ => return Ok(Some((unit, entry))),
            }
        }
        Ok(None)
    }

    /// The entries just below a unit's root, in order. Those that are namespaces are crates, and have their names.
    pub fn crates_in(&self, unit: &Unit) -> Result<Vec<(UnitOffset, Option<String>)>> {
        let (mut tree, mut found) = (unit.entries_tree(None)?, Vec::new());
        let mut children = tree.root()?.children();
        while let Some(child) = children.next()? {
            let entry = child.entry();
            let name = (entry.attr_value(gimli::DW_AT_name))
                .filter(|_| entry.tag() == gimli::DW_TAG_namespace);
            found.push((entry.offset(), self.text(unit, name)));
        }
        Ok(found)
    }

    /// The file that holds a declaration.
    pub fn file_of(&self, unit: &Unit, declaration: &Entry) -> Option<String> {
        let AttributeValue::FileIndex(number) = declaration.attr_value(gimli::DW_AT_decl_file)?
        else {
            return None;
        };
        self.file(unit, number)
    }

    /// By its number in the unit's line table.
    pub fn file(&self, unit: &Unit, number: u64) -> Option<String> {
        let header = unit.line_program.as_ref()?.header();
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

    pub fn text(&self, unit: &Unit, value: Option<AttributeValue<Reader>>) -> Option<String> {
        let text = self.dwarf.attr_string(unit, value?).ok()?;
        Some(text.to_string_lossy().into_owned())
    }
}
