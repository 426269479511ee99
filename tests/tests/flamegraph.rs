//! A flamegraph's search, hover and zoom, in a real browser.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::process::Command;

use ccprof_tests::{Project, Run, is_installed};

/// Acts as a user would, and leaves what it saw in the document.
const USER: &str = include_str!("../data/flamegraph-user.js");

#[test]
fn search_hover_and_zoom_work() {
    if !is_installed("chromium") {
        return;
    }
    let project = Project::fixture("ghc");
    let graph = fs::read_to_string(project.profile(&["diamond"]).dir.join("entries.svg")).unwrap();
    let (dir, drawing) = (
        project.scratch(),
        graph.trim_end().strip_suffix("</svg>").unwrap(),
    );
    let page = dir.join("graph.svg");
    fs::write(
        &page,
        format!("{drawing}<script><![CDATA[{USER}]]></script></svg>"),
    )
    .unwrap();

    let mut chromium = Command::new("chromium");
    chromium.args([
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-sync",
    ]);
    chromium.args([
        "--disable-background-networking",
        "--disable-component-update",
    ]);
    // Root cannot have the sandbox.
    chromium.args((dir.metadata().unwrap().uid() == 0).then_some("--no-sandbox"));
    chromium.arg(format!("--user-data-dir={}", dir.join("browser").display()));
    let document = chromium
        .args(["--window-size=1200,600", "--dump-dom"])
        .arg(page)
        .succeed()
        .stdout;

    let seen = document
        .split_once("<desc id=\"seen\">")
        .unwrap()
        .1
        .split_once("</desc>")
        .unwrap()
        .0;
    let seen: serde_json::Value = serde_json::from_str(seen).unwrap();
    assert_eq!(seen["errors"], serde_json::json!([]));
    // Of 11 entries, 4 are `leaf` under `left` and 3 under `right`.
    assert_eq!(seen["matched"], "Matched: 63.6%");
    // A figure is not a name.
    assert_eq!(seen["boxes_matching_a_figure"], 0);
    let tooltip = Vec::from_iter(seen["tooltip"].as_str().unwrap().lines());
    assert!(
        tooltip[0].starts_with("ghc::diamond::leaf (3 entries")
            && tooltip[1].starts_with("at src/main.rs:"),
        "{tooltip:?}"
    );
    assert_eq!(
        tooltip[2..],
        [
            "under ghc::diamond::right",
            "under ghc::diamond::root",
            "under MAIN"
        ]
    );
    assert_eq!(
        seen["zoomed"],
        serde_json::json!([100, "ghc::diamond::right"])
    );
}
