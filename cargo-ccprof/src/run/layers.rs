//! Cargo's configuration, merged as cargo merges it: its files and those that they include, then the
//! environment, then `--config`. Stable cargo cannot print it, and no library reads all of it.

use std::collections::BTreeSet;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cargo_metadata::cargo_platform::{Cfg, Platform};
use serde::Deserialize;
use toml::{Table, Value};

/// In each list, a later layer beats an earlier one.
pub struct Layers {
    files: Vec<Layer>,
    command_line: Vec<Layer>,
    working_directory: PathBuf,
}

struct Layer {
    table: Table,
    /// Where its relative paths start.
    base: PathBuf,
}

/// One layer's value for a key.
struct Setting<'a> {
    value: Value,
    base: &'a Path,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Include {
    Path(PathBuf),
    Table {
        path: PathBuf,
        #[serde(default)]
        optional: bool,
    },
}

/// Reads layers, each after those that it includes.
struct Reader<'a> {
    layers: Vec<Layer>,
    /// The files that are being read, each included by the one before.
    open: Vec<PathBuf>,
    follows_includes: &'a dyn Fn() -> bool,
}

impl Reader<'_> {
    fn file(&mut self, path: &Path) -> Result<()> {
        let canonical = fs_err::canonicalize(path)?;
        ensure!(
            !self.open.contains(&canonical),
            "{} includes itself",
            path.display()
        );
        let table = (fs_err::read_to_string(path)?.parse())
            .with_context(|| format!("could not parse {}", path.display()))?;
        let folder = path.parent().unwrap_or(path);
        self.open.push(canonical);
        self.table(table, folder, folder.parent().unwrap_or(folder))?;
        self.open.pop();
        Ok(())
    }

    fn table(&mut self, mut table: Table, folder: &Path, base: &Path) -> Result<()> {
        let includes = table.remove("include");
        if let Some(includes) = includes.filter(|_| (self.follows_includes)()) {
            let includes: Vec<Include> = (includes.try_into())
                .context("`include` in cargo's configuration must be a list of paths or tables")?;
            for include in includes {
                match include {
                    Include::Table { path, optional }
                        if optional && !folder.join(&path).exists() => {}
                    Include::Path(path) | Include::Table { path, .. } => {
                        self.file(&folder.join(path))?;
                    }
                }
            }
        }
        let base = base.to_owned();
        self.layers.push(Layer { table, base });
        Ok(())
    }
}

impl Layers {
    /// `arguments` are those of `--config`. `follows_includes` is asked only if a layer has some.
    pub fn load(arguments: &[String], follows_includes: &dyn Fn() -> bool) -> Result<Self> {
        let working_directory = env::current_dir()?;
        let mut reader = Reader {
            layers: Vec::new(),
            open: Vec::new(),
            follows_includes,
        };
        for file in files_above(&working_directory).iter().rev() {
            reader.file(file)?;
        }
        let files = std::mem::take(&mut reader.layers);
        for argument in arguments {
            let file = working_directory.join(argument);
            if file.is_file() {
                reader.file(&file)?;
            } else {
                let table = argument.parse().with_context(|| {
                    format!("--config {argument} is neither a TOML file nor a TOML setting")
                })?;
                reader.table(table, &working_directory, &working_directory)?;
            }
        }
        Ok(Self {
            files,
            command_line: reader.layers,
            working_directory,
        })
    }

    /// Every value of a key, the strongest last.
    fn settings(&self, keys: &[&str]) -> Vec<Setting<'_>> {
        let variable = env::var(variable_for(keys)).ok().map(|text| Setting {
            value: text.into(),
            base: &self.working_directory,
        });
        let files = self.files.iter().filter_map(|layer| layer.get(keys));
        let given = self.command_line.iter().filter_map(|layer| layer.get(keys));
        files.chain(variable).chain(given).collect()
    }

    /// Whether a file or `--config` gives this key a string, which no list may then replace.
    pub fn is_string(&self, keys: &[&str]) -> bool {
        let mut layers = self.files.iter().chain(&self.command_line);
        layers.any(|layer| layer.get(keys).is_some_and(|it| it.value.is_str()))
    }

    /// A setting that is a list, or a string of words. Lists add up, and a string replaces another,
    /// but the environment's words are added to either.
    fn words(&self, keys: &[&str]) -> Vec<String> {
        let mut settings = self.settings(keys);
        if self.is_string(keys) {
            let from_files = self.files.iter().filter_map(|it| it.get(keys)).count();
            let has_variable = env::var_os(variable_for(keys)).is_some();
            let is_given = settings.len() > from_files + usize::from(has_variable);
            let kept = 1 + usize::from(has_variable && !is_given);
            settings.drain(..settings.len().saturating_sub(kept));
        }
        settings.iter().flat_map(Setting::words).collect()
    }

    pub fn targets(&self) -> Vec<String> {
        let settings = self.settings(&["build", "target"]);
        let lists = settings.iter().rev().take_while(|it| it.value.is_array());
        let mut targets = BTreeSet::from_iter(lists.flat_map(Setting::words));
        targets.extend(
            settings
                .last()
                .and_then(|it| Some(it.value.as_str()?.into())),
        );
        targets.into_iter().collect()
    }

    /// One of the programs in `[build]`, or the variable of its own that beats it. An empty name means none.
    pub fn build_tool(&self, key: &str) -> Option<PathBuf> {
        let variable = env::var(key.to_uppercase().replace('-', "_")).ok();
        let variable = variable.map(|text| Setting {
            value: text.into(),
            base: &self.working_directory,
        });
        let setting = variable.or_else(|| self.settings(&["build", key]).pop())?;
        let name = setting.value.as_str().filter(|name| !name.is_empty())?;
        Some(setting.program(name))
    }

    /// Without `cfgs`, no `cfg(…)` table applies.
    pub fn rustflags(&self, target: &str, cfgs: Option<&[Cfg]>) -> Vec<String> {
        if let Ok(encoded) = env::var("CARGO_ENCODED_RUSTFLAGS") {
            let flags = encoded.split('\x1f').filter(|_| !encoded.is_empty());
            return flags.map(str::to_owned).collect();
        }
        if let Ok(text) = env::var("RUSTFLAGS") {
            return text.split_whitespace().map(str::to_owned).collect();
        }
        let tables = cfgs.map_or(vec![target], |cfgs| self.tables_for(target, cfgs));
        let flags = tables
            .iter()
            .map(|it| self.words(&["target", it, "rustflags"]));
        let flags = Vec::from_iter(flags.flatten());
        match flags.is_empty() {
            true => self.words(&["build", "rustflags"]),
            false => flags,
        }
    }

    pub fn linker(&self, target: &str, cfgs: &[Cfg]) -> Option<PathBuf> {
        let setting = self.for_target("linker", target, cfgs)?;
        Some(setting.program(setting.value.as_str()?))
    }

    /// Empty if there is none.
    pub fn runner(&self, target: &str, cfgs: &[Cfg]) -> Vec<OsString> {
        let Some(setting) = self.for_target("runner", target, cfgs) else {
            return Vec::new();
        };
        let mut words = setting.words().into_iter();
        let program = words.next().map(|name| setting.program(&name).into());
        program.into_iter().chain(words.map(Into::into)).collect()
    }

    fn for_target(&self, key: &str, target: &str, cfgs: &[Cfg]) -> Option<Setting<'_>> {
        let mut tables = self.tables_for(target, cfgs).into_iter();
        tables.find_map(|table| self.settings(&["target", table, key]).pop())
    }

    /// The tables in `[target]` that apply: the triple's, and then each matching `cfg(…)` in order of its text.
    fn tables_for<'a>(&'a self, target: &'a str, cfgs: &[Cfg]) -> Vec<&'a str> {
        let layers = self.files.iter().chain(&self.command_line);
        let names = layers
            .filter_map(|layer| layer.table.get("target")?.as_table())
            .flat_map(Table::keys);
        let matching = names.map(String::as_str).filter(
            |name| matches!(name.parse(), Ok(Platform::Cfg(condition)) if condition.matches(cfgs)),
        );
        let matching = BTreeSet::from_iter(matching);
        [target].into_iter().chain(matching).collect()
    }
}

impl Layer {
    fn get(&self, keys: &[&str]) -> Option<Setting<'_>> {
        let (first, rest) = keys.split_first()?;
        let value = (rest.iter()).try_fold(self.table.get(*first)?, |value, key| value.get(key))?;
        Some(Setting {
            value: value.clone(),
            base: &self.base,
        })
    }
}

impl Setting<'_> {
    /// A value of another type has none; cargo will refuse it.
    fn words(&self) -> Vec<String> {
        match &self.value {
            Value::String(text) => text.split_whitespace().map(str::to_owned).collect(),
            list => list.clone().try_into().unwrap_or_default(),
        }
    }

    /// A bare name is looked up on the `PATH`.
    fn program(&self, name: &str) -> PathBuf {
        match name.contains('/') {
            true => self.base.join(name),
            false => name.into(),
        }
    }
}

/// The environment variable that stands for a key.
pub fn variable_for(keys: &[&str]) -> String {
    format!("CARGO_{}", keys.join("_"))
        .to_uppercase()
        .replace(['-', '.'], "_")
}

/// The files that cargo finds by itself, the strongest first.
fn files_above(working_directory: &Path) -> Vec<PathBuf> {
    let home = env::var_os("CARGO_HOME").filter(|home| !home.is_empty());
    let home = (home.map(|home| working_directory.join(home)))
        .or_else(|| Some(env::home_dir()?.join(".cargo")));
    let folders = working_directory.ancestors().map(|it| it.join(".cargo"));
    let mut seen = BTreeSet::new();
    (folders.chain(home))
        .filter_map(|folder| {
            let mut files = ["config", "config.toml"].iter().map(|it| folder.join(it));
            files.find(|file| file.is_file())
        })
        .filter(|file| seen.insert(file.canonicalize().ok()))
        .collect()
}
