use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use ccprof_tests::{Run, is_installed};

use crate::cases::{CASES, Case, after, number};

/// Versions before 21 cannot read MemProf's version 4.
const PROFDATA: &str = "llvm-profdata-22";

/// Allocations and bytes by stack, whose GUIDs are leaf first.
type Sites = BTreeMap<Vec<u64>, [u64; 2]>;

fn guid(name: &str) -> u64 {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, name).unwrap();
    let digest = Command::new("md5sum").arg(file.path()).succeed().stdout;
    u64::from_str_radix(&digest[..16], 16).unwrap().swap_bytes()
}

fn hexadecimal(text: &str) -> u64 {
    let digits = after(text, "0x")
        .split(|c: char| !c.is_ascii_hexdigit())
        .next();
    u64::from_str_radix(digits.unwrap(), 16).unwrap()
}

fn expected(case: &Case) -> Sites {
    let mut guids = BTreeMap::new();
    let sites = case
        .stacks()
        .filter(|(_, row)| row["allocs"] != 0)
        .map(|(names, row)| {
            let stack = names
                .iter()
                .rev()
                .map(|&name| *guids.entry(name).or_insert_with(|| guid(name)));
            (
                stack.collect(),
                ["allocs", "bytes"].map(|key| row[key].as_u64().unwrap()),
            )
        });
    sites.collect()
}

/// The sites, and the functions that have a call site.
fn parse(yaml: &str) -> (Sites, BTreeSet<u64>) {
    let (mut sites, mut callers) = (Sites::new(), BTreeSet::new());
    for record in yaml.split("- GUID:").skip(1) {
        let function = hexadecimal(record);
        let (allocations, calls) = record.split_once("CallSites:").unwrap_or((record, ""));
        for site in allocations.split("- Callstack:").skip(1) {
            let stack = Vec::from_iter(site.split("Function:").skip(1).map(hexadecimal));
            assert_eq!(stack[0], function);
            let figures = ["AllocCount:", "TotalSize:"].map(|field| number(after(site, field)));
            assert_eq!(sites.insert(stack, figures), None);
        }
        for frame in calls.split("Function:").skip(1) {
            assert_eq!(hexadecimal(frame), function);
            callers.insert(function);
        }
    }
    (sites, callers)
}

#[test]
fn llvm_profdata_shows_our_figures_for_every_stack_in_both_versions() {
    if !is_installed(PROFDATA) {
        return;
    }
    for case in CASES.all() {
        let sites = expected(case);
        let callers = BTreeSet::from_iter(sites.keys().flat_map(|stack| stack[1..].to_vec()));
        for version in ["2", "4"] {
            let file = case.file("memprof", &["--memprof-version", version]);
            let yaml = Command::new(PROFDATA)
                .args(["show", "--memory"])
                .arg(&file)
                .succeed()
                .stdout;
            assert_eq!(
                parse(&yaml),
                (sites.clone(), callers.clone()),
                "{} {version}",
                case.name
            );

            assert!(!yaml.contains("Access"), "{yaml}");
            assert_eq!(
                yaml.contains("TotalLifetime:"),
                case.metrics().contains(&"peak"),
                "{yaml}"
            );
            let contexts = yaml
                .split_once("Total contexts:")
                .map_or(0, |(_, rest)| number(rest));
            assert_eq!(contexts, sites.len() as u64, "{yaml}");
            // The header's sixth word is the offset of the section, which starts with its version.
            let bytes = std::fs::read(&file).unwrap();
            let word = |at: usize| u64::from_le_bytes(bytes[at..at + 8].try_into().unwrap());
            assert_eq!(word(word(40) as usize).to_string(), version);
        }
    }
}

#[test]
fn llvm_profdata_shows_lifetimes_in_milliseconds() {
    if !is_installed(PROFDATA) {
        return;
    }
    let case = &CASES.everything;
    let yaml = Command::new(PROFDATA)
        .args(["show", "--memory"])
        .arg(case.file("memprof", &[]))
        .succeed()
        .stdout;
    let lifetime_ms = |bytes: u64| {
        let mut sites = yaml.split("TotalSize:").skip(1);
        number(after(
            sites.find(|site| number(site) == bytes).unwrap(),
            "TotalLifetime:",
        ))
    };
    let end_ms = case.export.list("censuses").last().unwrap()["time"]
        .as_u64()
        .unwrap()
        / 1_000_000;
    let freed = case
        .export
        .list("blocks")
        .iter()
        .find(|row| row["stack"][1] == "MARK")
        .unwrap();
    assert_eq!(
        lifetime_ms(180_000),
        freed["lifetime_ns"].as_u64().unwrap() / 1_000_000
    );
    assert_eq!(lifetime_ms(3000), end_ms, "a leak lasts the whole run");
}
