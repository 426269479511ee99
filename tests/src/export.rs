//! A profile, as `cargo ccprof export --format json` gives it.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

use crate::{Run, ccprof};

/// A parsed export.
pub struct Export {
    /// All of it.
    pub json: Value,
}

/// One stack's figures.
#[derive(Clone, Copy)]
pub struct Row<'a>(&'a Value);

impl Export {
    /// Exports a profile file, an output folder or a folder of recordings.
    #[track_caller]
    pub fn of(profile: &Path) -> Self {
        Self::of_with(profile, &[])
    }

    /// The same, with more options.
    #[track_caller]
    pub fn of_with(profile: &Path, options: &[&str]) -> Self {
        let exported = ccprof(&["export", "--format", "json"])
            .arg(profile)
            .args(options)
            .succeed();
        Self {
            json: serde_json::from_str(&exported.stdout).unwrap(),
        }
    }

    /// The items of one of its lists.
    #[track_caller]
    pub fn list(&self, name: &str) -> &[Value] {
        self.json[name]
            .as_array()
            .unwrap_or_else(|| panic!("no list named {name}"))
    }

    /// Every stack, by its frames below `MAIN` joined with `;`. `MAIN` itself is the empty path.
    pub fn rows(&self) -> BTreeMap<String, Row<'_>> {
        self.list("stacks")
            .iter()
            .map(|row| (Self::path(&row["stack"]), Row(row)))
            .collect()
    }

    /// A list of frames, as a key of [`Export::rows`].
    pub fn path(frames: &Value) -> String {
        let names: Vec<&str> = frames
            .as_array()
            .unwrap()
            .iter()
            .map(|name| name.as_str().unwrap())
            .collect();
        assert_eq!(names[0], "MAIN");
        names[1..].join(";")
    }

    /// A stack that must be there.
    #[track_caller]
    pub fn row(&self, path: &str) -> Row<'_> {
        let rows = self.rows();
        *rows
            .get(path)
            .unwrap_or_else(|| panic!("no stack {path} among {:#?}", rows.keys()))
    }

    /// The entries of every stack but `MAIN`.
    pub fn entries(&self) -> BTreeMap<String, u64> {
        self.rows()
            .into_iter()
            .skip(1)
            .map(|(path, row)| (path, row.get("entries")))
            .collect()
    }

    /// Compares all stacks with an outline: a line for each, with its entries and then its last frame,
    /// indented two spaces under its parent. `$` stands for `module`.
    #[track_caller]
    pub fn assert_entries(&self, module: &str, outline: &str) {
        let lines = Vec::from_iter(outline.lines().filter(|line| !line.trim().is_empty()));
        let indent = |line: &str| line.len() - line.trim_start().len();
        let mut path = Vec::new();
        let mut expected = BTreeMap::new();
        for line in &lines {
            let (entries, frame) = line.trim().split_once(' ').unwrap();
            path.truncate((indent(line) - indent(lines[0])) / 2);
            path.push(frame.replace('$', module));
            expected.insert(path.join(";"), entries.parse().unwrap());
        }
        assert_eq!(self.entries(), expected);
    }

    /// A metric, summed over all stacks.
    pub fn total(&self, metric: &str) -> u64 {
        self.rows().values().map(|row| row.get(metric)).sum()
    }

    /// What the report says is missing. The notes on trust, which depend on timing, are left out.
    pub fn notes(&self) -> Vec<&str> {
        let list = |name: &str| self.json["run"][name].as_array().unwrap();
        let notes = list("notes").iter();
        let notes = notes.filter(|note| !list("trust_notes").contains(note));
        notes.map(|note| note.as_str().unwrap()).collect()
    }
}

impl Row<'_> {
    /// A figure that must be known.
    #[track_caller]
    pub fn get(self, metric: &str) -> u64 {
        self.0[metric]
            .as_u64()
            .unwrap_or_else(|| panic!("no {metric} in {}", self.0))
    }

    /// Entries, allocations and bytes.
    #[track_caller]
    pub fn counts(self) -> [u64; 3] {
        ["entries", "allocs", "bytes"].map(|metric| self.get(metric))
    }
}
