//! Names the function, file and line at a program counter.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use addr2line::Loader;
use object::{Object, ObjectSymbol, ReadCache, SymbolKind};

use super::Quoting;
use crate::profile::{Line, Location};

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
    binaries: HashMap<PathBuf, Option<Binary>>,
    sources: HashMap<String, Vec<String>>,
    /// Files that are not what the process ran.
    changed: BTreeSet<PathBuf>,
}

struct Binary {
    modified: SystemTime,
    debug_info: Loader,
    /// By address.
    functions: Vec<(Range<u64>, String)>,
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
    pub fn locate(&mut self, modules: &[Module], address: u64) -> Option<Location> {
        let module = modules
            .iter()
            .find(|module| module.addresses.contains(&address))?;
        let binary = self
            .binaries
            .entry(module.path.clone())
            .or_insert_with(|| Binary::open(&module.path));
        let mut inlined = match binary
            .as_ref()
            .filter(|binary| binary.modified <= module.loaded)
        {
            Some(binary) => binary.lines(address.wrapping_sub(module.bias)),
            // The kernel's own library has a name but no file.
            None if module.path.is_relative() => Vec::new(),
            None => {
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
        Some(Location { inlined })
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

fn unplaced(function: String) -> Line {
    Line {
        function,
        file: None,
        line: None,
        text: None,
    }
}

impl Binary {
    fn open(path: &Path) -> Option<Self> {
        let modified = modified(path)?;
        let path = separate_debug_file(path).unwrap_or_else(|| path.to_owned());
        let data = ReadCache::new(std::fs::File::open(&path).ok()?);
        let file = object::File::parse(&data).ok()?;
        let symbols = file
            .symbols()
            .chain(file.dynamic_symbols())
            .filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.size() > 0);
        let mut functions: Vec<_> = symbols
            .filter_map(|symbol| {
                Some((
                    symbol.address()..symbol.address().saturating_add(symbol.size()),
                    symbol.name().ok()?.to_owned(),
                ))
            })
            .collect();
        functions.sort_by_key(|(addresses, _)| addresses.start);
        Some(Self {
            modified,
            debug_info: Loader::new(&path).ok()?,
            functions,
        })
    }

    fn lines(&self, address: u64) -> Vec<Line> {
        let mut lines = Vec::new();
        if let Ok(mut frames) = self.debug_info.find_frames(address) {
            while let Ok(Some(frame)) = frames.next() {
                let function = frame
                    .function
                    .and_then(|function| Some(function.demangle().ok()?.into_owned()));
                let (file, line) = frame
                    .location
                    .map_or((None, None), |at| (at.file.map(str::to_owned), at.line));
                lines.extend(
                    function
                        .or_else(|| self.symbol(address))
                        .map(|function| Line {
                            function,
                            file,
                            line,
                            text: None,
                        }),
                );
            }
        }
        if lines.is_empty() {
            lines.extend(self.symbol(address).map(unplaced));
        }
        lines
    }

    /// Only a symbol that covers the address: in a stripped library the nearest is another function's.
    fn symbol(&self, address: u64) -> Option<String> {
        let after = self
            .functions
            .partition_point(|(addresses, _)| addresses.start <= address);
        let (_, name) = self.functions[..after]
            .last()
            .filter(|(addresses, _)| addresses.contains(&address))?;
        Some(addr2line::demangle_auto(name.into(), None).into_owned())
    }
}

/// Where a distribution's debug package puts the symbols of a system library.
fn separate_debug_file(path: &Path) -> Option<PathBuf> {
    let data = ReadCache::new(std::fs::File::open(path).ok()?);
    let (first, rest) = object::File::parse(&data)
        .ok()?
        .build_id()
        .ok()??
        .split_first()?;
    let rest: String = rest.iter().map(|byte| format!("{byte:02x}")).collect();
    Some(PathBuf::from(format!(
        "/usr/lib/debug/.build-id/{first:02x}/{rest}.debug"
    )))
    .filter(|path| path.exists())
}
