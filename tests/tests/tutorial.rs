//! Follows the tutorial, command by command, on the published program that it fetches.

use std::fs;
use std::path::Path;

use ccprof_tests::{Export, Page, Run, is_installed, shell};

const UNGROUP: &str = "svgcleaner::task::ungroup_groups::_ungroup_groups";
const SEARCH: &str = "svgcleaner::task::apply_transforms::preproc::prepare_transforms";

/// The sum of a metric over the stacks that end so.
fn cost(profile: &Export, ending: &str, metric: &str) -> u64 {
    let rows = profile.rows().into_iter();
    rows.filter(|(stack, _)| stack.ends_with(ending))
        .map(|(_, row)| row.get(metric))
        .sum()
}

#[test]
fn the_tutorial_finds_a_waste_and_removes_it() {
    if !is_installed("patch") {
        return;
    }
    let page = Page::read("docs/tutorial.md");
    let scratch = tempfile::tempdir().unwrap();
    fs::write(scratch.path().join("fix.diff"), page.block("Fix", "diff")).unwrap();
    let commands = page.blocks.iter().filter(|block| block.language == "sh");
    let script = String::from_iter(commands.map(|block| block.text.as_str()));
    // Kept between runs, so that the program's dependencies are built once.
    let target_dir = Path::new(env!("CARGO_TARGET_TMPDIR")).join("tutorial");
    let followed = shell(&script, scratch.path())
        .env("CARGO_TARGET_DIR", target_dir)
        .succeed();

    let program = scratch.path().join("svgcleaner-0.9.5");
    let [before, after] = ["before", "after"].map(|run| Export::of(&program.join(run)));
    let repeated_search = format!("{UNGROUP};{SEARCH}");
    assert_eq!(cost(&before, &repeated_search, "entries"), 4_000);
    assert_eq!(cost(&after, &repeated_search, "entries"), 0);
    // It is about half.
    assert!(5 * cost(&before, &repeated_search, "ticks") > before.total("ticks"));

    let is_verdict =
        |line: &str| line.starts_with("vanished") && line.ends_with("prepare_transforms");
    assert!(
        followed.stdout.lines().any(is_verdict),
        "{}",
        followed.stdout
    );
    assert!(program.join("change/diff-cpu.svg").exists());
}
