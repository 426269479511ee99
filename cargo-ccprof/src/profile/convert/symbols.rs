//! Names the function, file and line at a program counter.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::Quoting;
use super::binary::{Binary, unplaced};
use crate::profile::Location;

/// A longer source line is cut.
const QUOTED_CHARACTERS: usize = 200;

/// An executable or library, as a process had loaded it.
pub struct Module {
    pub path: PathBuf,
    pub bias: u64,
    pub addresses: Range<u64>,
    pub loaded: SystemTime,
}

pub struct Symbols {
    quoting: Quoting,
    /// Each with the time at which it was written.
    binaries: HashMap<PathBuf, Option<(SystemTime, Binary)>>,
    sources: HashMap<String, Vec<String>>,
    /// Files that are not what the process ran.
    changed: BTreeSet<PathBuf>,
}

/// What is at a program counter.
pub struct Place {
    pub location: Location,
    /// Whether it is in a C library's allocator.
    pub is_allocator: bool,
}

impl Symbols {
    pub fn new(quoting: Quoting) -> Self {
        Self {
            quoting,
            binaries: HashMap::new(),
            sources: HashMap::new(),
            changed: BTreeSet::new(),
        }
    }

    /// `None` if the code at that address is not known.
    pub fn locate(&mut self, modules: &[Module], address: u64) -> Option<Place> {
        let module = modules
            .iter()
            .find(|module| module.addresses.contains(&address))?;
        let open =
            || modified(&module.path).and_then(|time| Some((time, Binary::open(&module.path)?)));
        let address = address.wrapping_sub(module.bias);
        let (mut inlined, is_allocator) = match self
            .binaries
            .entry(module.path.clone())
            .or_insert_with(open)
        {
            // The allocator's insides are not reported, and a C library's are slow to look up.
            Some((_, binary)) if binary.is_allocator(address) => (Vec::new(), true),
            Some((modified, binary)) if *modified <= module.loaded => {
                (binary.lines(address), false)
            }
            // The kernel's own library has a name but no file.
            None if module.path.is_relative() => (Vec::new(), false),
            _ => {
                self.changed.insert(module.path.clone());
                return None;
            }
        };
        if inlined.is_empty() {
            inlined.push(unplaced(format!(
                "[{}]",
                module.path.file_name()?.display()
            )));
        }
        if self.quoting == Quoting::Lines {
            for line in &mut inlined {
                line.text = line
                    .file
                    .as_ref()
                    .zip(line.line)
                    .and_then(|(file, number)| self.quote(file, number, module.loaded));
            }
        }
        Some(Place {
            location: Location { inlined },
            is_allocator,
        })
    }

    /// A file that was saved after the program started is no longer its source.
    fn quote(&mut self, file: &str, number: u32, loaded: SystemTime) -> Option<String> {
        let lines = self.sources.entry(file.to_owned()).or_insert_with(|| {
            let text = modified(file.as_ref())
                .filter(|&time| time <= loaded)
                .and_then(|_| std::fs::read_to_string(file).ok());
            text.iter()
                .flat_map(|text| text.lines())
                .map(|line| line.trim().chars().take(QUOTED_CHARACTERS).collect())
                .collect()
        });
        lines.get(number.checked_sub(1)? as usize).cloned()
    }

    pub fn into_notes(self) -> impl Iterator<Item = String> {
        self.changed.into_iter().map(|path| {
            format!(
                "{} has changed or gone since it ran, so the places of its ticks are unknown.",
                path.display()
            )
        })
    }
}

/// `None` for anything but a regular file.
fn modified(path: &Path) -> Option<SystemTime> {
    std::fs::metadata(path)
        .ok()
        .filter(|metadata| metadata.is_file())?
        .modified()
        .ok()
}
