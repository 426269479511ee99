//! Finds whether a program may read its heap in a way that the barrier does not see. Its drag and void
//! are then only upper bounds.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;
use std::path::Path;

use addr2line::gimli;
use anyhow::Result;
use object::read::elf::{Dyn, ElfFile64};
use object::{Object, ObjectSection, ObjectSymbol, ObjectSymbolTable, RelocationTarget};

use crate::instrument::debug_info::DebugInfo;
use crate::origin::CodeOrigin;
use crate::paths::Paths;

type Elf<'data> = ElfFile64<'data, object::LittleEndian>;

/// The C library's files, which every program has.
const USUAL_LIBRARIES: &[&str] = &[
    "ld-",
    "libc.",
    "libm.",
    "libgcc_s.",
    "libdl.",
    "libpthread.",
    "librt.",
    "libutil.",
];

/// Common functions of the C library that read no block: what they are given is a number, or is only written.
const READ_NOTHING: &[&str] = &[
    "_Unwind_Resume",
    "__errno_location",
    "__tls_get_addr",
    "_exit",
    "abort",
    "calloc",
    "clock_gettime",
    "close",
    "dup2",
    "exit",
    "fork",
    "free",
    "getpid",
    "getrandom",
    "getrusage",
    "isatty",
    "kill",
    "madvise",
    "malloc",
    "memset",
    "mmap",
    "mmap64",
    "munmap",
    "posix_memalign",
    "pread",
    "raise",
    "read",
    "realloc",
    "recv",
    "sched_getaffinity",
    "sysconf",
    "waitpid",
];

/// Whether it is one of `core::arch`'s loads that LLVM's pass does not check.
pub fn is_unchecked_load(function: &str) -> bool {
    function.starts_with("_mm")
        && ["gather_", "lddqu", "maskload", "expandload"]
            .iter()
            .any(|part| function.contains(part))
}

/// Whether it links a shared library other than the C library, or its Rust code outside the standard library
/// has assembly or calls the C library.
pub fn may_read_unseen(file: &Elf, info: &DebugInfo, paths: &Paths) -> Result<bool> {
    if needs_other_libraries(file)? {
        return Ok(true);
    }
    let Some(code) = file.section_by_name(".text") else {
        return Ok(false);
    };
    let (bytes, imports) = (code.data()?, imported_readers(file));
    let calls_reader = |addresses: &Range<u64>| {
        let offset = |address: u64| address.wrapping_sub(code.address()) as usize;
        let instructions = bytes.get(offset(addresses.start)..offset(addresses.end));
        // A call reaches its slot by a displacement from the end of the instruction.
        (addresses.start + 4..)
            .zip(instructions.unwrap_or_default().windows(4))
            .any(|(end, word)| {
                let displacement = i32::from_le_bytes([word[0], word[1], word[2], word[3]]);
                imports.contains(&end.wrapping_add_signed(displacement.into()))
            })
    };
    for (source, rows) in rows_by_file(info, code.address()..code.address() + code.size())? {
        let real = paths
            .on_disk(&source)
            .unwrap_or_else(|| source.clone().into());
        let is_of_toolchain = |file: &Path| {
            matches!(
                CodeOrigin::of_path(file),
                CodeOrigin::Standard | CodeOrigin::Recorder
            )
        };
        if is_of_toolchain(source.as_ref()) || is_of_toolchain(&real) || !source.ends_with(".rs") {
            continue;
        }
        let lines = rows.iter().map(|row| row.line).collect();
        // Of a file that cannot be found, nothing can be ruled out.
        if rows.iter().any(|row| calls_reader(&row.addresses))
            || std::fs::read_to_string(real).map_or(true, |text| has_assembly(&text, &lines))
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Inline assembly counts only on the `lines` that have code in the program. Other assembly has no lines.
fn has_assembly(text: &str, lines: &BTreeSet<u64>) -> bool {
    (1..).zip(text.lines()).any(|(number, line)| {
        let code = line.split("//").next().unwrap_or_default();
        code.contains("global_asm!")
            || code.contains("naked_asm!")
            || code.contains("asm!") && lines.contains(&number)
    })
}

struct Row {
    line: u64,
    addresses: Range<u64>,
}

/// The line tables, without what the linker dropped.
fn rows_by_file(info: &DebugInfo, code: Range<u64>) -> Result<HashMap<String, Vec<Row>>> {
    let mut by_file = HashMap::<_, Vec<_>>::new();
    for unit in &info.units {
        let Some(program) = unit.line_program.clone() else {
            continue;
        };
        let (mut rows, mut by_number) = (program.rows(), HashMap::<_, Vec<_>>::new());
        let (mut before, mut is_kept): (Option<gimli::LineRow>, _) = (None, false);
        while let Some((_, &row)) = rows.next_row()? {
            match before {
                None => is_kept = code.contains(&row.address()),
                Some(before) if is_kept => {
                    by_number.entry(before.file_index()).or_default().push(Row {
                        line: before.line().map_or(0, Into::into),
                        addresses: before.address()..row.address(),
                    })
                }
                Some(_) => {}
            }
            before = Some(row).filter(|row| !row.end_sequence());
        }
        for (number, rows) in by_number {
            if let Some(file) = info.file(unit, number) {
                by_file.entry(file).or_default().extend(rows);
            }
        }
    }
    Ok(by_file)
}

/// [`imported_readers`] for a static program, with the functions' own addresses, since a call may be direct.
fn linked_readers(file: &Elf) -> HashSet<u64> {
    let may_read = |name: &str| !name.starts_with('_') && !READ_NOTHING.contains(&name);
    let functions = file
        .symbols()
        .filter(|it| it.kind() == object::SymbolKind::Text);
    let readers = functions.filter(|it| it.name().is_ok_and(may_read));
    let readers = HashSet::<u64>::from_iter(readers.map(|it| it.address()));
    // A slot is filled by the linker, or in a program that can be moved, by a relocation.
    let table = file.section_by_name(".got");
    let (start, words) = table.map_or((0, &[][..]), |it| {
        (it.address(), it.data().unwrap_or_default())
    });
    let filled = (start..)
        .step_by(8)
        .zip(words.as_chunks().0.iter().copied().map(u64::from_le_bytes));
    let relocations = file.dynamic_relocations().into_iter().flatten();
    let slots = filled.chain(relocations.map(|(slot, it)| (slot, it.addend().cast_unsigned())));
    let slots = slots
        .filter(|(_, target)| readers.contains(target))
        .map(|(slot, _)| slot);
    slots.chain(readers.iter().copied()).collect()
}

/// The slots that hold the addresses of the C library's functions which may read a block.
fn imported_readers(file: &Elf) -> HashSet<u64> {
    if (file.dynamic_symbols()).all(|symbol| !symbol.is_undefined() || symbol.is_weak()) {
        return linked_readers(file);
    }
    let (endian, data) = (file.endian(), file.data());
    let (sections, symbols) = (file.elf_section_table(), file.dynamic_symbol_table());
    let versions = sections.versions(endian, data).ok().flatten();
    let reader = |(slot, relocation): (u64, object::Relocation)| {
        let RelocationTarget::Symbol(index) = relocation.target() else {
            return None;
        };
        let symbol = symbols.as_ref()?.symbol_by_index(index).ok()?;
        let library = (versions.as_ref()).and_then(|table| {
            table
                .version(table.version_index(endian, index).into())
                .ok()??
                .file()
        });
        let is_harmless = READ_NOTHING.contains(&symbol.name().ok()?)
            || library.is_some_and(|library| library.starts_with(b"libm."))
            || symbol.kind() == object::SymbolKind::Data;
        (symbol.is_undefined() && !is_harmless).then_some(slot)
    };
    file.dynamic_relocations()
        .into_iter()
        .flatten()
        .filter_map(reader)
        .collect()
}

fn needs_other_libraries(file: &Elf) -> Result<bool> {
    let (table, endian) = (file.elf_section_table(), file.endian());
    let Some((entries, strings)) = table.dynamic(endian, file.data())? else {
        return Ok(false);
    };
    let strings = table.strings(endian, file.data(), strings)?;
    let needed = entries
        .iter()
        .filter(|entry| entry.tag(endian) == object::elf::DT_NEEDED);
    let mut names = needed.filter_map(|entry| entry.string(endian, strings).ok());
    Ok(names.any(|name| {
        !USUAL_LIBRARIES
            .iter()
            .any(|usual| name.starts_with(usual.as_bytes()))
    }))
}
