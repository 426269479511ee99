//! `profile.ccprof`: a header that identifies and protects a payload.
//!
//! | offset | size | content, little-endian |
//! |---|---|---|
//! | 0 | 8 | [`MAGIC`] |
//! | 8 | 4 | format version |
//! | 12 | 8 | length of the payload |
//! | 20 | 4 | CRC-32 of the payload |
//! | 24 | | the payload, as that version defines it |

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::{Profile, payload};

const MAGIC: [u8; 8] = *b"\x89CCPROF\n";
const VERSION: u32 = 1;
const HEADER_SIZE: usize = 24;

impl Profile {
    /// The content of a profile file.
    pub fn to_bytes(&self) -> Vec<u8> {
        seal(&payload::encode(self))
    }

    /// Reads a profile file. Whatever it returns keeps every invariant of the model.
    pub fn load(path: &Path) -> Result<Profile> {
        let file = fs_err::File::open(path)?;
        read(file).with_context(|| format!("cannot read the profile {}", path.display()))
    }
}

/// Whether these are the first bytes of a profile file.
pub fn starts_a_file(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC)
}

fn seal(payload: &[u8]) -> Vec<u8> {
    [
        &MAGIC[..],
        &VERSION.to_le_bytes(),
        &(payload.len() as u64).to_le_bytes(),
        &crc32fast::hash(payload).to_le_bytes(),
        payload,
    ]
    .concat()
}

fn read(mut file: impl Read) -> Result<Profile> {
    const REMEDY: &str = "copy it again, or repeat the run";

    // The header is judged first, so that a huge foreign file is never read whole.
    let mut header = Vec::new();
    (&mut file)
        .take(HEADER_SIZE as u64)
        .read_to_end(&mut header)?;
    ensure!(!header.is_empty(), "the file is empty; {REMEDY}");
    ensure!(
        header.starts_with(&MAGIC) || MAGIC.starts_with(&header),
        "it is not a ccprof profile; `cargo ccprof run` writes one, named profile.ccprof"
    );
    ensure!(
        header.len() == HEADER_SIZE,
        "the file is cut short inside its header; {REMEDY}"
    );
    let version = u32::from_le_bytes(header[8..12].try_into()?);
    let length = u64::from_le_bytes(header[12..20].try_into()?);
    let checksum = u32::from_le_bytes(header[20..24].try_into()?);
    match version {
        0 => bail!("the file is damaged: there is no format version 0; {REMEDY}"),
        VERSION => {}
        _ => bail!(
            "it has format version {version}, and this cargo-ccprof reads up to version \
             {VERSION}; install a newer cargo-ccprof"
        ),
    }

    let mut payload = Vec::new();
    file.read_to_end(&mut payload)?;
    let found = payload.len() as u64;
    ensure!(
        found == length,
        "the file is {}: expected {length} bytes after the header, found {found}; {REMEDY}",
        if found < length {
            "cut short"
        } else {
            "damaged"
        }
    );
    ensure!(
        crc32fast::hash(&payload) == checksum,
        "the file is damaged: its checksum does not match its content; {REMEDY}"
    );

    payload::decode(&payload)
        .and_then(|profile| profile.validate().map(|()| profile))
        .context("its content is invalid; repeat the run")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::profile::fixtures;

    fn error_of(bytes: &[u8]) -> String {
        format!("{:#}", read(bytes).unwrap_err())
    }

    #[test]
    fn a_saved_profile_loads_unchanged() {
        for profile in [
            fixtures::interpreter(),
            fixtures::server(),
            fixtures::awkward(),
        ] {
            assert_eq!(read(&profile.to_bytes()[..]).unwrap(), profile);
        }
    }

    /// The samples stand for the files that users have kept: never regenerate them.
    #[test]
    fn version_1_files_still_open() {
        let open = |bytes: &[u8]| read(bytes).unwrap();
        assert_eq!(
            open(include_bytes!("samples/v1-interpreter.ccprof")),
            fixtures::interpreter()
        );
        assert_eq!(
            open(include_bytes!("samples/v1-server.ccprof")),
            fixtures::server()
        );
    }

    #[test]
    fn every_cut_is_noticed() {
        let bytes = fixtures::server().to_bytes();
        assert!(error_of(&[]).contains("empty"));
        for length in 1..bytes.len() {
            assert!(error_of(&bytes[..length]).contains("cut short"), "{length}");
        }
    }

    #[test]
    fn every_altered_byte_is_noticed() {
        let bytes = fixtures::server().to_bytes();
        for index in 0..bytes.len() {
            let mut altered = bytes.clone();
            altered[index] ^= 1;
            assert!(read(&altered[..]).is_err(), "{index}");
        }
        assert!(error_of(&[&bytes[..], b"\n"].concat()).contains("damaged"));
    }

    #[test]
    fn a_newer_file_asks_for_a_newer_tool() {
        let mut bytes = fixtures::server().to_bytes();
        bytes[8] = 9;
        let error = error_of(&bytes);
        assert!(
            error.contains("version 9") && error.contains("install a newer"),
            "{error}"
        );
    }

    #[test]
    fn a_good_checksum_does_not_excuse_bad_content() {
        assert!(error_of(&seal(b"[1, 2]")).contains("content is invalid"));
        assert!(error_of(&Profile::default().to_bytes()).contains("no root stack"));
    }

    #[test]
    fn a_foreign_file_is_named_in_the_error() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("notes.txt");
        fs_err::write(&path, "milk, eggs").unwrap();
        let error = format!("{:#}", Profile::load(&path).unwrap_err());
        assert!(
            error.contains("notes.txt: it is not a ccprof profile"),
            "{error}"
        );
    }
}
