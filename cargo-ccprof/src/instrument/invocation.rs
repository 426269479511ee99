//! A command line that cargo has made for rustc.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;

const REMAP_PREFIX: &str = "--remap-path-prefix";
const REMAP_SCOPE: &str = "--remap-path-scope";

pub struct Invocation {
    /// rustc, after the workspace's wrapper if there is one.
    pub program: Vec<OsString>,
    pub arguments: Vec<String>,
    /// Whether the arguments came in a file, because they were too long for a command line.
    pub was_in_file: bool,
    pub crate_name: String,
    /// The position of the crate root in `arguments`.
    root: usize,
    pub out_dir: PathBuf,
}

impl Invocation {
    /// `None` unless cargo is compiling a crate.
    pub fn parse(command: &[OsString]) -> Result<Option<Self>> {
        let starts_arguments =
            |word: &OsString| word == "--crate-name" || word.as_encoded_bytes().starts_with(b"@");
        // Build scripts, which have `CARGO_CFG_*`, probe the compiler and may run cargo themselves.
        let (Some(start), Ok(crate_name), None) = (
            command.iter().position(starts_arguments),
            env::var("CARGO_CRATE_NAME"),
            env::var_os("CARGO_CFG_TARGET_ARCH"),
        ) else {
            return Ok(None);
        };
        let (program, words) = command.split_at(start);
        // rustc itself accepts only UTF-8.
        let mut arguments: Vec<String> = words
            .iter()
            .map(|word| word.to_string_lossy().into_owned())
            .collect();
        let file = arguments[0]
            .strip_prefix('@')
            .map(fs_err::read_to_string)
            .transpose()?;
        if let Some(text) = &file {
            arguments = text.lines().map(str::to_owned).collect();
        }
        let root = (2..arguments.len()).find(|&at| !arguments[at].starts_with('-'));
        let out_dir = values(&arguments, "--out-dir").next().map(PathBuf::from);
        let (Some(root), Some(out_dir)) = (root, out_dir) else {
            return Ok(None);
        };
        Ok(Some(Self {
            program: program.to_vec(),
            arguments,
            was_in_file: file.is_some(),
            crate_name,
            root,
            out_dir,
        }))
    }

    pub fn root(&self) -> &Path {
        Path::new(&self.arguments[self.root])
    }

    pub fn source_folder(&self) -> &Path {
        self.root().parent().unwrap_or(Path::new(""))
    }

    /// For compiling the crate from another root, with every path shown as it would have been.
    pub fn arguments_for_shadow(&self, root: &Path) -> Vec<OsString> {
        let mut arguments = self.arguments.clone();
        arguments[self.root] = root.display().to_string();
        // A scope would also limit the remapping of the shadow. So the user's rules hold everywhere
        // if the program can see them, and otherwise nowhere.
        arguments = without(arguments, REMAP_SCOPE);
        if !self.remaps_macros() {
            arguments = without(arguments, REMAP_PREFIX);
        }
        let shown = self.remapped(self.root());
        let folder = |file: &'_ Path| file.parent().unwrap_or(Path::new("")).to_owned();
        for (from, to) in [(folder(root), folder(&shown)), (root.to_owned(), shown)] {
            arguments.push(format!(
                "{REMAP_PREFIX}={}={}",
                from.display(),
                to.display()
            ));
        }
        arguments.into_iter().map(OsString::from).collect()
    }

    /// Whether the user's remapping reaches `file!()` and the places of panics.
    fn remaps_macros(&self) -> bool {
        self.values(REMAP_SCOPE).last().is_none_or(|scopes| {
            (scopes.split(',')).any(|scope| ["macro", "object", "all"].contains(&scope))
        })
    }

    /// What a program must be compiled with in order to link this crate.
    pub fn arguments_for_dependent(&self) -> Vec<OsString> {
        const OWN: [&str; 12] = [
            "codegen-units",
            "debuginfo",
            "embed-bitcode",
            "embed-metadata",
            "extra-filename",
            "incremental",
            "linker-plugin-lto",
            "lto",
            "metadata",
            "opt-level",
            "split-debuginfo",
            "strip",
        ];
        let mut words = Vec::new();
        for flag in ["--target", "--sysroot", "-L", "-C", "-Z"] {
            let shared = self.values(flag).filter(|value| {
                !OWN.contains(&value.split_once('=').map_or(*value, |(name, _)| name))
            });
            words.extend(shared.flat_map(|value| [flag.into(), value.into()]));
        }
        words
    }

    /// For a run that only checks the crate, and writes into `out_dir`.
    pub fn arguments_of_check(&self, emit: &str, out_dir: &Path) -> Vec<OsString> {
        let mut kept: Vec<OsString> = vec![emit.into(), "--out-dir".into(), out_dir.into()];
        let mut arguments = self.arguments.iter().peekable();
        while let Some(argument) = arguments.next() {
            let is_value_dropped = |value: &&String| {
                argument == "--out-dir" || argument == "-C" && value.starts_with("incremental=")
            };
            if arguments.next_if(is_value_dropped).is_none() && !argument.starts_with("--emit=") {
                kept.push(argument.into());
            }
        }
        kept
    }

    pub fn has_flag(&self, flag: &str) -> bool {
        self.arguments.iter().any(|argument| argument == flag)
    }

    /// Whether it makes tests or benchmarks, with any harness.
    pub fn is_test(&self) -> bool {
        self.has_flag("--test") || self.values("--cfg").any(|cfg| cfg == "test")
    }

    pub fn values(&self, flag: &'static str) -> impl Iterator<Item = &str> {
        values(&self.arguments, flag)
    }

    /// The value in force of `-C name=value`.
    pub fn codegen(&self, name: &str) -> Option<&str> {
        self.values("-C")
            .filter_map(|option| option.strip_prefix(name)?.strip_prefix('='))
            .last()
    }

    pub fn has_feature(&self, name: &str) -> bool {
        self.values("--cfg")
            .any(|cfg| cfg == format!("feature=\"{name}\""))
    }

    /// The crate's name and cargo's hash, which together name its outputs.
    pub fn unit(&self) -> String {
        format!(
            "{}{}",
            self.crate_name,
            self.codegen("extra-filename").unwrap_or_default()
        )
    }

    pub fn dep_info(&self) -> PathBuf {
        self.out_dir.join(format!("{}.d", self.unit()))
    }

    pub fn rlib(&self) -> PathBuf {
        self.out_dir.join(format!("lib{}.rlib", self.unit()))
    }

    /// The program or the shared library that it makes, if any.
    pub fn linked_file(&self) -> Option<PathBuf> {
        let is_library = self.is_of_type(&["cdylib", "dylib"]);
        let name = match is_library {
            true => format!("lib{}.so", self.unit()),
            false => self.unit(),
        };
        Some(self.out_dir.join(name))
            .filter(|file| (is_library || self.is_linked()) && file.is_file())
    }

    /// The libraries of its direct dependencies.
    pub fn dependencies(&self) -> impl Iterator<Item = &Path> {
        self.values("--extern")
            .filter_map(|external| Some(Path::new(external.split_once('=')?.1)))
    }

    pub fn is_of_type(&self, types: &[&str]) -> bool {
        self.values("--crate-type")
            .any(|found| types.contains(&found))
    }

    /// Whether it makes a program, or a library for programs in other languages.
    pub fn is_linked(&self) -> bool {
        self.is_of_type(&["bin", "cdylib", "staticlib"])
            || self.values("--crate-type").next().is_none()
    }

    /// Whether it makes a Rust `dylib` that may be one of several in a program.
    pub fn shares_libraries(&self) -> bool {
        let mut options = self.values("-C");
        self.is_of_type(&["dylib"]) && options.any(|option| option.starts_with("prefer-dynamic"))
    }

    /// The user's `--remap-path-prefix` flags, each from an absolute path.
    pub fn remappings(&self) -> impl Iterator<Item = (PathBuf, PathBuf)> {
        self.values(REMAP_PREFIX).filter_map(|rule| {
            let (from, to) = rule.rsplit_once('=')?;
            Some((env::current_dir().ok()?.join(from), to.into()))
        })
    }

    /// What `file!()` calls a path, by the user's own `--remap-path-prefix` flags.
    pub fn remapped(&self, path: &Path) -> PathBuf {
        let remap = |rule: &str| {
            let (from, to) = rule.rsplit_once('=')?;
            Some(Path::new(to).join(path.strip_prefix(from).ok()?))
        };
        self.values(REMAP_PREFIX)
            .filter(|_| self.remaps_macros())
            .filter_map(remap)
            .last()
            .unwrap_or_else(|| path.to_owned())
    }
}

/// The values of `--flag value`, `--flag=value`, `-F value` and `-Fvalue`.
fn values<'a>(arguments: &'a [String], flag: &'static str) -> impl Iterator<Item = &'a str> {
    arguments
        .iter()
        .enumerate()
        .filter_map(move |(at, argument)| match argument.strip_prefix(flag)? {
            "" => arguments.get(at + 1).map(String::as_str),
            attached if flag.starts_with("--") => attached.strip_prefix('='),
            attached => Some(attached),
        })
}

/// The arguments, but for `--flag value` and `--flag=value`.
fn without(arguments: Vec<String>, flag: &str) -> Vec<String> {
    let mut kept = Vec::new();
    let mut arguments = arguments.into_iter();
    while let Some(argument) = arguments.next() {
        match argument.strip_prefix(flag) {
            Some("") => _ = arguments.next(),
            Some(rest) if rest.starts_with('=') => {}
            _ => kept.push(argument),
        }
    }
    kept
}
