//! Takes out of a linked program the probes that are not in its own code.
//!
//! The pass works on whole crates, and so also on what they instantiate or inline from the standard
//! library, from dependencies and from the recorder. Those probes would cost most of the time.

use std::collections::HashMap;
use std::os::unix::fs::FileExt;
use std::path::Path;

use anyhow::{Context, Result};
use ccprof_recorder::format::site;
use object::read::elf::ElfFile64;
use object::{Object, ObjectSection, ObjectSymbol};

use crate::instrument::barrier::sites::CodeMap;
use crate::instrument::debug_info::DebugInfo;
use crate::instrument::own_code::{self, Crates};
use crate::paths::Paths;

pub const CALLBACK_PREFIX: &str = "__sanitizer_cov_";
/// The opcode of `call` with a displacement of 32 bits.
const CALL: u8 = 0xe8;
/// One instruction of the same length that does nothing.
const NO_OPERATION: [u8; 5] = [0x0f, 0x1f, 0x44, 0x00, 0x00];

/// Gives the callback of each probe that stays.
pub fn prune(program: &Path, crates: &Crates, paths: &Paths) -> Result<Vec<String>> {
    let bytes = fs_err::read(program)?;
    let file = ElfFile64::<object::LittleEndian>::parse(&*bytes)?;
    let text = file.section_by_name(".text");
    let text = text.context("the program has no code")?;
    let (offset, _) = text.file_range().context("the program has no code")?;
    let callbacks = HashMap::<u64, &str>::from_iter(file.symbols().filter_map(|symbol| {
        let name = symbol.name().ok()?;
        (name.starts_with(CALLBACK_PREFIX)).then(|| (symbol.address(), name))
    }));
    let map = CodeMap::new(
        &file,
        &DebugInfo::read(&file)?,
        crates,
        paths,
        site::RECORDER,
    )?;

    let (mut code, mut kept) = (text.data()?.to_vec(), Vec::new());
    for (at, window) in text.data()?.windows(NO_OPERATION.len()).enumerate() {
        // Other bytes would have to match all five by chance, and be in Rust code.
        let Some(&[CALL, displacement @ ..]) = window.first_chunk::<5>() else {
            continue;
        };
        let after = text.address() + (at + window.len()) as u64;
        let target = after.wrapping_add_signed(i32::from_le_bytes(displacement).into());
        match (callbacks.get(&target), map.sites[at]) {
            (None, _) | (_, site::UNKNOWN) => {}
            (Some(&callback), site::OWN) => kept.push(callback.to_owned()),
            (Some(_), _) => code[at..][..window.len()].copy_from_slice(&NO_OPERATION),
        }
    }
    let file = fs_err::OpenOptions::new().write(true).open(program)?;
    file.file().write_all_at(&code, offset)?;
    own_code::append_to(program, &map.own_functions)?;
    Ok(kept)
}
