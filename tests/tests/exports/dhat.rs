use std::path::{Path, PathBuf};

use ccprof_tests::{Browser, is_installed};
use serde_json::json;

use crate::cases::{CASES, after, number};

fn viewer() -> PathBuf {
    let folders = ["/usr/libexec", "/usr/lib", "/usr/local/libexec"];
    let mut pages = folders
        .iter()
        .map(|folder| Path::new(folder).join("valgrind/dh_view.html"));
    pages
        .find(|page| page.exists())
        .expect("valgrind's dh_view.html")
}

/// The bytes and blocks on the first line that starts with `heading`.
#[track_caller]
fn figures(text: &str, heading: &str) -> [u64; 2] {
    let line = after(text, heading);
    [line, after(line, " in ")].map(number)
}

#[test]
fn dhats_viewer_shows_our_totals() {
    let Some(browser) = Browser::find().filter(|_| is_installed("valgrind")) else {
        return;
    };
    let files = CASES.all().map(|case| case.file("dhat", &[]));
    let texts = browser.run("dhat.mjs", &json!({"viewer": viewer(), "files": files}));
    for (case, text) in CASES.all().iter().zip(texts.as_array().unwrap()) {
        let text = text.as_str().unwrap();
        let root = after(text, "PP 1/1");
        assert_eq!(
            figures(root, "Total:"),
            [case.total("bytes"), case.total("allocs")],
            "{text}"
        );
        if case.metrics().contains(&"peak") {
            assert!(text.contains("each Max is a lower bound"), "{text}");
            assert_eq!(
                figures(root, "At t-gmax:"),
                [case.total("peak"), case.blocks("peak_blocks")]
            );
            assert_eq!(
                figures(root, "At t-end:"),
                [case.total("live"), case.blocks("live_blocks")]
            );
        } else {
            assert!(!root.contains("At t-"), "{text}");
        }
        assert!(
            !text.contains("NaN") && !text.contains("undefined"),
            "{text}"
        );
    }

    let points = Vec::from_iter(texts[0].as_str().unwrap().split("PP 1."));
    for (name, bytes) in [
        ("</script><b>&amp;\"'\\", 130_000),
        ("two␊lines", 150_000),
        ("größe::解析", 160_000),
    ] {
        let frame = format!("#1: {name} (src/bin/varied.rs:");
        let point = points
            .iter()
            .find(|point| point.contains(&frame))
            .expect(name);
        assert_eq!(figures(point, "Total:"), [bytes, 1]);
    }
}
