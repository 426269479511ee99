//! Names the function, file and line at a program counter.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::path::PathBuf;
use std::time::SystemTime;

use super::Quoting;
use super::binary::{Binary, unplaced};
use super::process::Process;
use super::quotes::{Quotes, modified};
use crate::profile::Location;

/// A segment of an executable or library, as a process had loaded it.
pub struct Module {
    pub path: PathBuf,
    pub bias: u64,
    pub addresses: Range<u64>,
    pub loaded: SystemTime,
}

/// Each with the time at which it was written.
type Binaries = HashMap<PathBuf, Option<(SystemTime, Binary)>>;

pub struct Symbols {
    quoting: Quoting,
    binaries: Binaries,
    pub quotes: Quotes,
    /// Files that are not what the process ran.
    changed: BTreeSet<PathBuf>,
}

/// What is at a program counter.
pub struct Place {
    pub location: Location,
    /// Whether it is in a C library's allocator.
    pub is_allocator: bool,
    /// See [`Binary::is_stripped`].
    pub is_stripped: bool,
}

impl Symbols {
    pub fn new(quoting: Quoting) -> Self {
        Self {
            quoting,
            binaries: HashMap::new(),
            quotes: Quotes::new(quoting),
            changed: BTreeSet::new(),
        }
    }

    /// `None` if the code at that address is not known.
    pub fn locate(&mut self, process: &Process, address: u64) -> Option<Place> {
        if self.quoting == Quoting::NoPlaces {
            return None;
        }
        let module = process
            .modules
            .iter()
            .find(|module| module.addresses.contains(&address))?;
        let address = address.wrapping_sub(module.bias);
        let (mut built, mut is_stripped) = (module.loaded, false);
        let (mut inlined, is_allocator) = match open(&mut self.binaries, module) {
            // The allocator's insides are not reported, and a C library's are slow to look up.
            Some((_, binary)) if binary.is_allocator(address) => (Vec::new(), true),
            Some((modified, binary)) if *modified <= module.loaded => {
                (built, is_stripped) = (*modified, binary.is_stripped);
                (binary.lines(address), false)
            }
            // Linux's own library has a name but no file, and so has each of macOS's.
            None if module.path.is_relative() => {
                (Vec::new(), module.path.ends_with("libsystem_malloc.dylib"))
            }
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
        for line in &mut inlined {
            let file = line
                .file
                .as_ref()
                .and_then(|file| process.paths.on_disk(file));
            if let Some((file, number)) = file.zip(line.line) {
                let text = self.quotes.lines(&file, number, built).first();
                line.text = text.map(|text| text.trim().to_owned());
            }
        }
        Some(Place {
            location: Location { inlined },
            is_allocator,
            is_stripped,
        })
    }

    /// The same, without the functions that were inlined into the user's own code there.
    pub fn locate_own(&mut self, process: &Process, address: u64) -> Option<Location> {
        let mut location = self.locate(process, address)?.location;
        let module = (process.modules.iter()).find(|module| module.addresses.contains(&address))?;
        let own = (self.binary(module))
            .and_then(|it| it.innermost_own(address.wrapping_sub(module.bias), &process.paths));
        location
            .inlined
            .drain(..own.filter(|&own| own < location.inlined.len()).unwrap_or(0));
        Some(location)
    }

    /// `None` unless the file is what the process ran.
    pub fn binary(&mut self, module: &Module) -> Option<&Binary> {
        if self.quoting == Quoting::NoPlaces || module.path.is_relative() {
            return None;
        }
        let found = open(&mut self.binaries, module).filter(|(time, _)| *time <= module.loaded);
        if found.is_none() {
            self.changed.insert(module.path.clone());
        }
        Some(&found?.1)
    }

    pub fn into_notes(self) -> impl Iterator<Item = String> {
        let binaries = self.binaries.into_iter();
        let stripped = binaries.filter_map(|(path, found)| found?.1.is_stripped.then_some(path));
        let stripped = &BTreeSet::from_iter(stripped) - &self.changed;
        let causes = [
            (self.changed, "has changed or gone since it ran"),
            (stripped, "was stripped of its debug information"),
        ];
        causes.into_iter().flat_map(|(paths, cause)| {
            paths.into_iter().map(move |path| {
                let path = path.display();
                format!("{path} {cause}, so the places of its ticks and sites are unknown.")
            })
        })
    }
}

fn open<'a>(binaries: &'a mut Binaries, module: &Module) -> Option<&'a (SystemTime, Binary)> {
    let open = || Some((modified(&module.path)?, Binary::open(&module.path)?));
    let entry = binaries.entry(module.path.clone());
    entry.or_insert_with(open).as_ref()
}
