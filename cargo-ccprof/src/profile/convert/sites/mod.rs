//! What one recording says of its value sites.

mod found;
mod keys;
mod targets;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use ccprof_recorder::format::{
    Key, LOAD_SAMPLING, MAX_ANNOTATED_TABLES, MAX_FOUND_TABLES, Summary, ValueTable, class,
};

use super::quotes::modified;
use super::symbols::{Module, Symbols};
use crate::paths::Paths;
use crate::profile::{Line, Site, SiteKind, SiteValue};
use crate::recording::Recording;

/// The site that has the executions of all those without a table.
const OVERFLOW: &str = "(other sites)";

#[derive(Default)]
pub struct ProcessSites {
    /// With an annotation, unless `--values` found the site.
    tables: Vec<(ValueTable, Option<Annotation>)>,
    /// Executions that had no table.
    overflow: u64,
    pub notes: Vec<String>,
}

struct Annotation {
    name: String,
    function: String,
    file: String,
    of_type: String,
}

impl Annotation {
    fn parse(text: &str, table: &ValueTable) -> Option<Self> {
        let mut parts = text.splitn(4, '\0').map(str::to_owned);
        let (function, file, of_type) = (parts.next()?, parts.next()?, parts.next()?);
        let name = match table.is_named_after_function {
            0 => parts.next()?,
            _ => function.clone() + &parts.next()?,
        };
        Some(Self {
            name,
            function,
            file,
            of_type,
        })
    }
}

impl ProcessSites {
    pub fn read(recording: &Recording) -> Result<Self> {
        let mut sites = Self::default();
        for record in recording.records::<ValueTable>() {
            let (table, tail) = record?;
            let class = u32::from(table.class);
            ensure!(
                class <= class::LAST,
                "a site is of the unknown class {class}"
            );
            let annotation = match table.address {
                0 => Some(
                    Annotation::parse(&tail.text(table.text_len)?, &table)
                        .context("a site has no name")?,
                ),
                _ => None,
            };
            match annotation {
                Some(Annotation { name, of_type, .. }) if class == class::OPAQUE => {
                    sites.notes.push(format!(
                        "The site {name} is missing, since a `{of_type}` is no value that can be recorded. Put `value!` round a number or a string instead."
                    ));
                }
                _ if table.summary.executions() == 0 => {}
                _ => sites.tables.push((table, annotation)),
            }
        }
        sites.overflow = recording.header.lost_values.get();
        if sites.overflow > 0 {
            sites.notes.push(format!(
                "Some value sites have no table, and their executions are under {OVERFLOW}: the recording had no room for them, or a thread reached its limit of {MAX_ANNOTATED_TABLES} marked sites or of {MAX_FOUND_TABLES} that --values finds."
            ));
        }
        Ok(sites)
    }

    /// A table for each site and thread, with targets and places named.
    pub fn resolve(self, symbols: &mut Symbols, modules: &[Module], paths: &Paths) -> Vec<Site> {
        let mut code = Code {
            symbols,
            modules,
            paths,
        };
        let overflow = (self.overflow > 0).then(|| Site {
            name: OVERFLOW.to_owned(),
            ..of_unlisted_values(self.overflow)
        });
        let sites = self.tables.iter();
        sites
            .filter_map(|(table, annotation)| code.site(table, annotation.as_ref()))
            .chain(overflow)
            .collect()
    }
}

/// What gives addresses their names.
struct Code<'a> {
    symbols: &'a mut Symbols,
    modules: &'a [Module],
    paths: &'a Paths,
}

impl Code<'_> {
    /// `None` for a site that is not in the workspace's code.
    fn site(&mut self, table: &ValueTable, annotation: Option<&Annotation>) -> Option<Site> {
        let class = u32::from(table.class);
        let kind = match class {
            class::STRIDE => SiteKind::Stride,
            class::FUNCTION | class::VTABLE | class::CALLEE => SiteKind::Icall,
            _ => SiteKind::Value,
        };
        let (name, source) = match annotation {
            Some(annotation) => (annotation.name.clone(), annotation.line(table.line)),
            None => self.found_site(table.address, kind)?,
        };
        let values = counts(&table.summary, |key| match (class, annotation) {
            (class::FUNCTION, _) => self.target(key[0], targets::function),
            (class::VTABLE, _) => self.target(key[0], targets::type_of_vtable),
            (class::CALLEE, Some(annotation)) => annotation.of_type.clone(),
            _ => keys::text(class, key),
        });
        let sampled = annotation.is_none() && kind == SiteKind::Stride;
        let skipped_for_each = if sampled { LOAD_SAMPLING - 1 } else { 0 };
        Some(Site {
            name,
            kind,
            source: Some(self.quoted(source)),
            automatic: annotation.is_none(),
            sampled,
            unobserved: values.executions.saturating_mul(skipped_for_each),
            repeats: table.repeats.get().min(values.executions),
            ..values
        })
    }

    fn quoted(&mut self, mut line: Line) -> Line {
        // The program comes first among the modules.
        let program = self.modules.first();
        let built = program.and_then(|it| Some(modified(&it.path)?.min(it.loaded)));
        if let (Some(file), Some(number), Some(built)) = (&line.file, line.line, built) {
            let path = self.paths.on_disk(file).unwrap_or_default();
            let text = self.symbols.quotes.lines(&path, number, built).first();
            line.text = text.map(|text| text.trim().to_owned());
        }
        (line.file.iter_mut()).for_each(|file| self.paths.shorten(file));
        line
    }
}

impl Annotation {
    fn line(&self, number: u32) -> Line {
        Line {
            function: self.function.clone(),
            file: Some(self.file.clone()),
            line: Some(number),
            text: None,
        }
    }
}

/// The counts of a site, and nothing else of it. Copies of one function have one name, and add up.
fn counts(summary: &Summary, mut name: impl FnMut(Key) -> String) -> Site {
    let mut sums = BTreeMap::<String, (u64, u64)>::new();
    for listed in summary.listed() {
        let (count, error) = sums.entry(name(listed.key)).or_default();
        *count = count.saturating_add(listed.count);
        *error = error.saturating_add(listed.error);
    }
    let mut top = Vec::from_iter(sums.into_iter().map(|(value, (count, error))| SiteValue {
        value,
        count,
        error,
    }));
    top.sort_by_key(|value| std::cmp::Reverse(value.count));
    Site {
        unlisted: summary.unlisted(),
        top,
        ..of_unlisted_values(summary.executions())
    }
}

fn of_unlisted_values(executions: u64) -> Site {
    Site {
        name: String::new(),
        kind: SiteKind::Value,
        source: None,
        automatic: false,
        sampled: false,
        executions,
        unobserved: 0,
        repeats: 0,
        unlisted: executions,
        top: Vec::new(),
    }
}
