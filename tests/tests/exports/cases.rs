//! The profiles that every reader is given, and what it should find in them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use ccprof_tests::{Export, Project, Run, ccprof, tool};
use serde_json::Value;

const METRICS: [&str; 12] = [
    "cpu", "wall", "bytes", "allocs", "words", "entries", "peak", "live", "lag", "use", "drag",
    "void",
];

pub struct Case {
    pub name: &'static str,
    pub export: Export,
    profile: PathBuf,
    options: &'static [&'static str],
}

pub struct Cases {
    pub plain: Case,
    /// Under `--ldv` and `--wall`.
    pub everything: Case,
    pub one_thread: Case,
    pub merged: Case,
    /// Nothing was counted.
    pub idle: Case,
}

pub static CASES: LazyLock<Cases> = LazyLock::new(|| {
    let project = Project::fixture("exports");
    // A static is never dropped, so a temporary folder would be left behind.
    let folder = folder();
    _ = std::fs::remove_dir_all(&folder);
    let run = |name: &str, arguments: &[&str]| {
        let output = folder.join(name);
        project
            .ccprof(&["run", "-o"])
            .arg(&output)
            .args(arguments)
            .succeed();
        output
    };
    let plain = run("plain", &["--bin=varied"]);
    let idle = run("idle", &["--bin=idle"]);
    let everything = run("everything", &["--bin=varied", "--ldv", "--wall"]);
    let merged = folder.join("merged.ccprof");
    ccprof(&["merge", "-o"])
        .args([&merged, &everything, &everything])
        .succeed();
    let case = |name, profile: &PathBuf, options| Case {
        name,
        export: Export::of_with(profile, options),
        profile: profile.clone(),
        options,
    };
    Cases {
        plain: case("plain", &plain, &[]),
        everything: case("everything", &everything, &[]),
        one_thread: case("one thread", &plain, &["--thread=worker"]),
        merged: case("merged", &merged, &[]),
        idle: case("idle", &idle, &[]),
    }
});

/// Under nextest, each test is a process with cases of its own.
fn folder() -> PathBuf {
    let own = format!(
        "exports of {}",
        std::env::var("NEXTEST_TEST_NAME").unwrap_or("all".into())
    );
    tool().parent().unwrap().with_file_name(own)
}

impl Cases {
    pub fn all(&self) -> [&Case; 5] {
        [
            &self.plain,
            &self.everything,
            &self.one_thread,
            &self.merged,
            &self.idle,
        ]
    }
}

/// Individual and inherited figures by centre, for the centres that have any.
pub type ByCentre = BTreeMap<String, [u64; 2]>;

impl Case {
    pub fn command(&self, format: &str) -> Command {
        let mut command = ccprof(&["export", "--format", format]);
        command.arg(&self.profile).args(self.options);
        command
    }

    /// Exports to a new file.
    #[track_caller]
    pub fn file(&self, format: &str, options: &[&str]) -> PathBuf {
        let own_folder = tempfile::tempdir_in(folder()).unwrap().keep();
        let file = own_folder.join("export");
        self.command(format)
            .args(options)
            .arg("-o")
            .arg(&file)
            .succeed();
        file
    }

    /// Those that were measured.
    pub fn metrics(&self) -> Vec<&'static str> {
        let root = &self.export.list("stacks")[0];
        METRICS
            .into_iter()
            .filter(|metric| !root[metric].is_null())
            .collect()
    }

    /// Each stack's names, root first, and its row.
    pub fn stacks(&self) -> impl Iterator<Item = (Vec<&str>, &Value)> {
        self.export.list("stacks").iter().map(|row| {
            let names = row["stack"].as_array().unwrap().iter();
            (names.map(|name| name.as_str().unwrap()).collect(), row)
        })
    }

    pub fn total(&self, metric: &str) -> u64 {
        self.stacks()
            .map(|(_, row)| row[metric].as_u64().unwrap())
            .sum()
    }

    /// A field of `blocks`, summed.
    pub fn blocks(&self, field: &str) -> u64 {
        let rows = self.export.list("blocks").iter();
        rows.map(|row| row[field].as_u64().unwrap()).sum()
    }

    pub fn by_centre(&self, metric: &str) -> ByCentre {
        let mut centres = ByCentre::new();
        for (names, row) in self.stacks() {
            let value = row[metric].as_u64().unwrap();
            centres.entry(shown(names[names.len() - 1])).or_default()[0] += value;
            for name in names {
                centres.entry(shown(name)).or_default()[1] += value;
            }
        }
        centres.retain(|_, figures| *figures != [0, 0]);
        centres
    }
}

/// A name as other tools are given it.
pub fn shown(name: &str) -> String {
    name.replace('\n', "␊")
}

/// The digits at the start of `text`, which may have commas.
#[track_caller]
pub fn number(text: &str) -> u64 {
    let digits = text.trim_start().chars().filter(|&c| c != ',');
    let digits = String::from_iter(digits.take_while(char::is_ascii_digit));
    digits
        .parse()
        .unwrap_or_else(|_| panic!("no number starts {text:?}"))
}

#[track_caller]
pub fn after<'t>(text: &'t str, sign: &str) -> &'t str {
    let split = text.split_once(sign);
    split.unwrap_or_else(|| panic!("no {sign:?} in:\n{text}")).1
}

/// The first `N` words of a line, and the rest.
pub fn columns<const N: usize>(mut line: &str) -> ([&str; N], &str) {
    let words = [(); N].map(|()| {
        let word;
        (word, line) = line.trim_start().split_once(' ').unwrap();
        word
    });
    (words, line.trim_start())
}

#[test]
fn the_cases_have_what_they_are_for() {
    let everything = &CASES.everything;
    assert_eq!(everything.metrics(), METRICS);
    for metric in METRICS {
        assert!(everything.total(metric) > 0, "{metric}");
    }
    assert_eq!(
        everything
            .export
            .row("varied::caller;varied::maker")
            .counts(),
        [0, 1, 3000]
    );
    assert!(!everything.export.list("back_edges").is_empty());
    assert_eq!(CASES.merged.total("bytes"), 2 * everything.total("bytes"));
    assert_eq!(CASES.one_thread.by_centre("entries")["varied::odd"], [3, 5]);
    assert_eq!(CASES.idle.total("entries"), 0);
}
