//! The symbols and debug information of one executable or library.

use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};

use addr2line::Loader;
use object::{Object, ObjectSymbol, ReadCache, SymbolKind};

use super::malloc;
use crate::profile::Line;

pub struct Binary {
    debug_info: Loader,
    /// By address.
    functions: Vec<(Range<u64>, String)>,
    allocator: Vec<Range<u64>>,
}

pub fn unplaced(function: String) -> Line {
    Line {
        function,
        file: None,
        line: None,
        text: None,
    }
}

impl Binary {
    pub fn open(path: &Path) -> Option<Self> {
        let data = ReadCache::new(File::open(path).ok()?);
        let file = object::File::parse(&data).ok()?;
        let is_library = path.file_name()?.to_string_lossy().contains(".so");
        Some(Self {
            debug_info: Loader::new(separate_debug_file(&file).as_deref().unwrap_or(path)).ok()?,
            functions: functions(file.symbols().chain(file.dynamic_symbols())),
            allocator: malloc::addresses(&functions(file.dynamic_symbols().filter(|_| is_library))),
        })
    }

    pub fn is_allocator(&self, address: u64) -> bool {
        self.allocator
            .iter()
            .any(|addresses| addresses.contains(&address))
    }

    /// Innermost first; empty if nothing is known.
    pub fn lines(&self, address: u64) -> Vec<Line> {
        let mut lines = self.lines_at(address);
        // Code that the optimiser merged has no line; that of its function is better than none.
        if let Some(holder) = lines
            .last_mut()
            .filter(|holder| holder.line.is_none_or(|line| line == 0))
            && let Some(start) = self
                .function(address)
                .and_then(|(addresses, _)| self.lines_at(addresses.start).pop())
        {
            (holder.file, holder.line) = (start.file, start.line);
        }
        lines
    }

    fn lines_at(&self, address: u64) -> Vec<Line> {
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

    fn symbol(&self, address: u64) -> Option<String> {
        Some(addr2line::demangle_auto(self.function(address)?.1.as_str().into(), None).into_owned())
    }

    /// Only one that covers the address: in a stripped library the nearest is another function.
    fn function(&self, address: u64) -> Option<&(Range<u64>, String)> {
        let after = self
            .functions
            .partition_point(|(addresses, _)| addresses.start <= address);
        self.functions[..after]
            .last()
            .filter(|(addresses, _)| addresses.contains(&address))
    }
}

fn functions<'data>(
    symbols: impl Iterator<Item: ObjectSymbol<'data>>,
) -> Vec<(Range<u64>, String)> {
    let mut functions: Vec<_> = symbols
        .filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.size() > 0)
        .filter_map(|symbol| {
            Some((
                symbol.address()..symbol.address().saturating_add(symbol.size()),
                symbol.name().ok()?.to_owned(),
            ))
        })
        .collect();
    functions.sort_by_key(|(addresses, _)| addresses.start);
    functions
}

/// Where a distribution's debug package puts the symbols of a system library.
fn separate_debug_file<'data>(file: &impl Object<'data>) -> Option<PathBuf> {
    let (first, rest) = file.build_id().ok()??.split_first()?;
    let rest: String = rest.iter().map(|byte| format!("{byte:02x}")).collect();
    Some(PathBuf::from(format!(
        "/usr/lib/debug/.build-id/{first:02x}/{rest}.debug"
    )))
    .filter(|path| path.exists())
}
