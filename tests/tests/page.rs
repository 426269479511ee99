//! `report.html` in Chromium. The scripts of `browser/page` compare what it shows with the JSON export.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use ccprof_tests::{Browser, Profiled, Project, Run, ccprof};
use serde_json::json;

const NOTICE: &str = "contains source text";
/// In two comments of the fixture, one of them on its hottest line.
const SOURCE_TEXT: &str = "secret";

fn page_of(profiled: &Profiled) -> PathBuf {
    profiled.dir.join("report.html")
}

fn check(script: &str) {
    let Some(browser) = Browser::find() else {
        return;
    };
    let profiled = Project::fixture("page").profile(&["--ldv"]);
    let mut report = ccprof(&["report", "--advice", "--cutoff", "0"]);
    let input = json!({
        "page": page_of(&profiled),
        "export": profiled.export.json,
        "advice": report.arg(&profiled.dir).succeed().stdout,
    });
    browser.run(script, &input);
}

#[test]
fn the_overview_and_the_tables_have_the_exports_figures() {
    check("page/tables.mjs");
}

#[test]
fn the_flamegraph_zooms_searches_and_inverts_by_pointer_and_by_key() {
    check("page/flame.mjs");
}

#[test]
fn the_heap_the_values_and_the_source_are_right_and_markup_stays_text() {
    check("page/documents.mjs");
}

#[test]
fn diff_writes_the_page_for_two_profiles() {
    let Some(browser) = Browser::find() else {
        return;
    };
    let project = Project::fixture("versions");
    let [old, new] = ["old", "new"].map(|version| project.profile(&["--", version]));
    let folder = project.scratch();
    let mut diff = ccprof(&["diff", "--fail-above", "10", "-o"]);
    let status = diff.args([&folder, &old.dir, &new.dir]).finish().status;
    assert_eq!(status.code(), Some(3));
    let page = folder.join("report.html");
    let input = json!({"page": page, "old": old.export.json, "new": new.export.json});
    browser.run("page/diff.mjs", &input);
}

/// The page that a command with `--open` gives to the browser, which here prints its path.
fn opened(command: &mut Command, scratch: &Path) -> PathBuf {
    use std::os::unix::fs::PermissionsExt;

    let browser = scratch.join("browser");
    fs::write(&browser, "#!/bin/sh\necho \"opened $1\" >&2\n").unwrap();
    fs::set_permissions(&browser, fs::Permissions::from_mode(0o755)).unwrap();
    command.arg("--open").env("BROWSER", browser);
    let said = command.env("TMPDIR", scratch).succeed().stderr;
    let path = said.lines().find_map(|line| line.strip_prefix("opened "));
    path.unwrap_or_else(|| panic!("{said}")).into()
}

#[test]
fn each_note_is_shown_where_it_applies() {
    let Some(browser) = Browser::find() else {
        return;
    };
    let project = Project::fixture("page");
    let (run, scratch) = (project.profile(&["--ldv"]), project.scratch());
    let merged = scratch.join("merged.ccprof");
    ccprof(&["merge", "-o"])
        .args([&merged, &run.dir, &run.dir])
        .succeed();
    let page = opened(ccprof(&["report"]).arg(&merged), &scratch);
    browser.run("page/notes.mjs", &json!(page));
}

#[test]
fn no_source_leaves_the_text_out_of_each_commands_page() {
    let project = Project::fixture("page");
    let (with, scratch) = (project.profile(&["--ldv"]), project.scratch());
    let without = project.profile(&["--ldv", "--no-source"]);
    let open = |arguments: &[&str], profiles: &[&PathBuf]| {
        opened(ccprof(arguments).args(profiles), &scratch)
    };
    let pages = [
        (page_of(&with), true),
        (page_of(&without), false),
        (open(&["report"], &[&with.dir]), true),
        (open(&["report", "--no-source"], &[&with.dir]), false),
        (open(&["diff"], &[&without.dir, &with.dir]), true),
        (open(&["diff", "--no-source"], &[&with.dir; 2]), false),
    ];
    for (page, has_source) in &pages {
        let html = fs::read_to_string(page).unwrap();
        for text in [NOTICE, SOURCE_TEXT] {
            assert_eq!(html.contains(text), *has_source, "{text} in {page:?}");
        }
    }

    let Some(browser) = Browser::find() else {
        return;
    };
    let tabs = browser.run("page/every_view.mjs", &json!([pages[1].0, pages[4].0]));
    let all = "Overview,Flamegraph,Centres,Call tree,Source,Heap,Values,Details";
    assert_eq!(tabs[0], json!(Vec::from_iter(all.split(','))));
}
