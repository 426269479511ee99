//! The symbols and debug information of one executable or library.

mod instances;

use std::cell::OnceCell;
use std::collections::HashSet;
use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};

use addr2line::Loader;
use ccprof_recorder::format::DIR_VARIABLE;
use object::{
    BinaryFormat, Object, ObjectSection, ObjectSymbol, ReadCache, SectionKind, SymbolKind,
};

use self::instances::Instances;
use super::malloc;
use crate::instrument::own_code;
use crate::instrument::probes::CALLBACK_PREFIX;
use crate::origin::CodeOrigin;
use crate::paths::Paths;
use crate::profile::Line;

pub struct Binary {
    /// It is a profiled program or library, and has lost the lines that it was built with.
    pub is_stripped: bool,
    debug_info: Loader,
    /// By address.
    functions: Vec<(Range<u64>, String)>,
    allocator: Vec<Range<u64>>,
    path: PathBuf,
    instances: OnceCell<Instances>,
    own_functions: OnceCell<Option<HashSet<String>>>,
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
        let debug_file = separate_debug_file(&file);
        // Mach-O leaves the debug information in the objects, and lists those.
        let has_lines = debug_file.is_some()
            || file.has_debug_symbols()
            || !file.object_map().objects().is_empty();
        Some(Self {
            is_stripped: !has_lines && has_recorder(&file),
            debug_info: Loader::new(debug_file.as_deref().unwrap_or(path)).ok()?,
            functions: match file.format() {
                BinaryFormat::MachO => unsized_functions(&file),
                _ => functions(file.symbols().chain(file.dynamic_symbols())),
            },
            allocator: malloc::addresses(&functions(file.dynamic_symbols().filter(|_| is_library))),
            path: path.to_owned(),
            instances: OnceCell::new(),
            own_functions: OnceCell::new(),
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
        let lines = self.lines_and_columns(address).into_iter();
        lines.map(|(line, _)| line).collect()
    }

    /// Innermost first, just as the debug information has them.
    pub fn lines_and_columns(&self, address: u64) -> Vec<(Line, Option<u32>)> {
        let mut lines = Vec::new();
        if let Ok(mut frames) = self.debug_info.find_frames(address) {
            while let Ok(Some(frame)) = frames.next() {
                let function = frame
                    .function
                    .and_then(|function| Some(function.demangle().ok()?.into_owned()));
                let Some(function) = function.or_else(|| self.symbol(address)) else {
                    continue;
                };
                let at = frame.location.as_ref();
                let line = Line {
                    file: at.and_then(|at| at.file).map(str::to_owned),
                    line: at.and_then(|at| at.line),
                    ..unplaced(function)
                };
                lines.push((line, at.and_then(|at| at.column)));
            }
        }
        if lines.is_empty() {
            lines.extend(self.symbol(address).map(|symbol| (unplaced(symbol), None)));
        }
        lines
    }

    /// The position among the [`lines`](Self::lines) of the innermost function that is the user's own.
    pub fn innermost_own(&self, address: u64, paths: &Paths) -> Option<usize> {
        let own_functions = (self.own_functions).get_or_init(|| own_code::read(&self.path));
        let mut frames = self.debug_info.find_frames(address).ok()?;
        std::iter::from_fn(|| frames.next().ok()?).position(|frame| match own_functions {
            Some(own) => (frame.function)
                .is_some_and(|it| it.raw_name().is_ok_and(|name| own.contains(&*name))),
            // The wrapper did not link the host of a `staticlib`.
            None => (frame.location.and_then(|at| paths.on_disk(at.file?)))
                .is_some_and(|file| CodeOrigin::of_path(&file) == CodeOrigin::Own),
        })
    }

    /// A function's symbol, and its name in the debug information if that may say more.
    pub fn instance(&self, address: u64) -> Option<(String, &str)> {
        let (_, mangled) = self.function(address)?;
        let name = split_legacy_hash(mangled).map(|_| self.instances().names.get(&address));
        Some((
            self.symbol(address)?,
            name.flatten().map_or("", |name| name),
        ))
    }

    /// Where no debug information tells a function from others of its name, its symbol's hash in
    /// brackets. Otherwise nothing.
    pub fn distinction(&self, address: u64) -> String {
        let mangled = self.function(address).map(|(_, mangled)| mangled);
        let own = mangled.and_then(|mangled| split_legacy_hash(mangled));
        let Some((path, hash)) = own.filter(|_| !self.instances().names.contains_key(&address))
        else {
            return String::new();
        };
        let mut others = self
            .functions
            .iter()
            .filter_map(|(_, it)| split_legacy_hash(it));
        match others.any(|other| other.0 == path && other.1 != hash) {
            true => format!(" [{hash}]"),
            false => String::new(),
        }
    }

    /// The function that a word of constant data points to, and how many such words do.
    pub fn function_pointer(&self, address: u64) -> Option<(u64, usize)> {
        let function = *self.instances().pointers.get(&address)?;
        Some((function, *self.instances().holders.get(&function)?))
    }

    fn instances(&self) -> &Instances {
        let is_function = |at| self.function(at).is_some_and(|(code, _)| code.start == at);
        (self.instances)
            .get_or_init(|| Instances::read(&self.path, is_function).unwrap_or_default())
    }

    fn symbol(&self, address: u64) -> Option<String> {
        let (_, mangled) = self.function(address)?;
        Some(match mangled.starts_with(CALLBACK_PREFIX) {
            // These are assembly, so only a name can say that their ticks are the recorder's.
            true => format!("__ccprof::{mangled}"),
            false => addr2line::demangle_auto(mangled.into(), None).into_owned(),
        })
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

/// `None` unless the symbol is in Rust's legacy mangling.
fn split_legacy_hash(mangled: &str) -> Option<(&str, &str)> {
    let (path, rest) = mangled.strip_prefix("_ZN")?.rsplit_once("17h")?;
    Some((path, rest.get(..16)?))
}

/// Known by a constant of the recorder's, which no stripping removes.
fn has_recorder<'data>(file: &impl Object<'data>) -> bool {
    let constant = DIR_VARIABLE.to_bytes();
    let mut sections = file.sections();
    sections.any(|section| {
        matches!(
            section.kind(),
            SectionKind::ReadOnlyData | SectionKind::ReadOnlyString
        ) && (section.data().unwrap_or_default().windows(constant.len())).any(|it| it == constant)
    })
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

/// Mach-O's symbols have no sizes, and one more underscore. Each function ends where the next starts.
fn unsized_functions<'data>(file: &impl Object<'data>) -> Vec<(Range<u64>, String)> {
    let symbols = file.symbols().filter(|it| it.kind() == SymbolKind::Text);
    let mut functions = Vec::from_iter(symbols.filter_map(|symbol| {
        let section = file.section_by_index(symbol.section_index()?).ok()?;
        let name = symbol.name().ok()?.strip_prefix('_')?;
        let end = section.address().saturating_add(section.size());
        Some((symbol.address()..end, name.to_owned()))
    }));
    functions.sort_by_key(|(addresses, _)| addresses.start);
    let mut next = u64::MAX;
    for (addresses, _) in functions.iter_mut().rev() {
        addresses.end = addresses.end.min(next);
        next = addresses.start;
    }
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
