//! The first bytes of every version.
//!
//! | offset | size | content, little-endian |
//! |---|---|---|
//! | 0 | 8 | [`MAGIC`] |
//! | 8 | 4 | format version |
//! | 12 | 8 | number of bytes after the header |
//! | 20 | 4 | number of pages; in version 1, the CRC-32 of those bytes |

use std::io::Read;

use anyhow::{Result, ensure};

use super::REMEDY;

const MAGIC: [u8; 8] = *b"\x89CCPROF\n";
pub const VERSION: u32 = 2;
pub const SIZE: usize = 24;

pub struct Header {
    pub version: u32,
    pub length: u64,
    pub check: u32,
}

/// Whether these are the first bytes of a profile file.
pub fn starts_a_file(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC)
}

impl Header {
    pub fn read(file: impl Read) -> Result<Self> {
        let mut bytes = Vec::with_capacity(SIZE);
        file.take(SIZE as u64).read_to_end(&mut bytes)?;
        ensure!(!bytes.is_empty(), "the file is empty; {REMEDY}");
        ensure!(
            bytes.starts_with(&MAGIC) || MAGIC.starts_with(&bytes),
            "it is not a ccprof profile; `cargo ccprof run` writes one, named profile.ccprof"
        );
        ensure!(
            bytes.len() == SIZE,
            "the file is cut short inside its header; {REMEDY}"
        );
        let version = u32::from_le_bytes(bytes[8..12].try_into()?);
        ensure!(
            version > 0,
            "the file is damaged: there is no format version 0; {REMEDY}"
        );
        ensure!(
            version <= VERSION,
            "it has format version {version}, and this cargo-ccprof reads up to version {VERSION}; install a newer cargo-ccprof"
        );
        Ok(Self {
            version,
            length: u64::from_le_bytes(bytes[12..20].try_into()?),
            check: u32::from_le_bytes(bytes[20..24].try_into()?),
        })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        [
            &MAGIC[..],
            &self.version.to_le_bytes(),
            &self.length.to_le_bytes(),
            &self.check.to_le_bytes(),
        ]
        .concat()
    }

    pub fn check_length(&self, file_length: u64) -> Result<()> {
        let (expected, found) = (self.length, file_length.saturating_sub(SIZE as u64));
        let fault = if found < expected {
            "cut short"
        } else {
            "damaged"
        };
        ensure!(
            found == expected,
            "the file is {fault}: expected {expected} bytes after the header, found {found}; {REMEDY}"
        );
        Ok(())
    }
}
