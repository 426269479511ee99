//! `profile.ccprof`, which `docs/profile-format.md` specifies.
//!
//! | file | job |
//! |---|---|
//! | `header` | what every version starts with |
//! | `pages` | checksums, so that any part can be read and trusted alone |
//! | `layout` | the sections, their rows and the hash tables |
//! | `record` | one stack's costs |
//! | `write`, `read` | a whole profile |
//! | `find` | one stack or one function |
//! | `version1` | the earlier format |
//! | `prose` | the endings and losses of earlier files |

mod find;
mod header;
mod layout;
#[cfg(test)]
pub mod mutation;
mod pages;
mod prose;
mod read;
mod record;
#[cfg(test)]
mod tests;
mod version1;
mod write;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result};

pub use self::find::StoredStack;
use self::header::Header;
pub use self::header::starts_a_file;
pub use self::layout::Store;
use self::pages::Pages;
use super::Profile;

const REMEDY: &str = "copy it again, or repeat the run";

impl Profile {
    /// The content of a profile file.
    pub fn to_bytes(&self) -> Vec<u8> {
        write::encode(self)
    }

    /// Reads a profile file. Whatever it returns keeps every invariant of the model.
    pub fn load(path: &Path) -> Result<Profile> {
        read_whole(open(path)?).with_context(|| unreadable(path))
    }
}

impl Store {
    /// Reads a profile file's header, and later only the pages that a question needs.
    pub fn open(path: &Path) -> Result<Store> {
        let file = open(path)?;
        let open_pages = || {
            let metadata = file.metadata()?;
            let header = Header::read(&file)?;
            if header.version < header::VERSION || !metadata.is_file() {
                return Pages::of(&read_rest(&header, file)?);
            }
            header.check_length(metadata.len())?;
            Pages::on_disk(&header, file, path)
        };
        Store::new(open_pages().with_context(|| unreadable(path))?)
    }

    pub fn of(profile: &Profile) -> Result<Store> {
        Store::new(Pages::of(profile)?)
    }
}

impl Pages {
    fn of(profile: &Profile) -> Result<Pages> {
        let bytes = profile.to_bytes();
        Pages::in_memory(&Header::read(&bytes[..])?, bytes)
    }
}

fn open(path: &Path) -> Result<File> {
    Ok(fs_err::File::open(path)?.into())
}

fn unreadable(path: &Path) -> String {
    format!("cannot read the profile {}", path.display())
}

/// The header is judged first, so that a huge foreign file is never read whole.
fn read_whole(mut file: impl Read) -> Result<Profile> {
    read_rest(&Header::read(&mut file)?, file)
}

fn read_rest(header: &Header, mut file: impl Read) -> Result<Profile> {
    let mut bytes = header.to_bytes();
    file.read_to_end(&mut bytes)?;
    header.check_length(bytes.len() as u64)?;
    let profile = match header.version {
        1 => version1::decode(header, &bytes[header::SIZE..])?,
        _ => read::decode(&Store::new(Pages::in_memory(header, bytes)?)?).context(INVALID)?,
    };
    profile.validate().context(INVALID)?;
    Ok(profile)
}

/// For a file whose checksums are right.
const INVALID: &str = "its content is invalid; repeat the run";
