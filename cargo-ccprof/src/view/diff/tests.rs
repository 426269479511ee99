use super::*;
use crate::analysis::diff::DEFAULT_DRIFT_PERCENT;
use crate::profile::Profile;
use crate::profile::fixtures::{self, Builder};

fn report<'c>(comparison: &'c Comparison, is_inverted: bool) -> Report<'c> {
    let metrics = comparison.default_metrics().into_iter();
    Report {
        obstacles: Vec::new(),
        comparison,
        differences: metrics
            .map(|metric| comparison.difference(metric))
            .collect(),
        gate: Some(Gate {
            limit_percent: 5.0,
            negligible_percent: 1.0,
        }),
        are_metrics_chosen: false,
        is_inverted,
        cutoff_percent: None,
    }
}

fn named(names: impl Iterator<Item = String>) -> Profile {
    let mut builder = Builder::new();
    for name in names {
        builder.counts(&[&name], 1, 1, 8);
    }
    builder.build()
}

#[test]
fn names_stay_text_in_markdown() {
    let names = [
        "a|b\\|c",
        "`` @someone #1",
        "</details><img src=x>\n# [x](y)",
    ];
    let (old, new) = (
        Builder::new().build(),
        named(names.into_iter().map(String::from)),
    );
    let markdown = report(&Comparison::new(&old, &new, 0.0), false).markdown();
    for cell in [
        "| `MAIN;a¦b\\¦c` |\n",
        "| ``` MAIN;`` @someone #1 ``` |\n",
        "| `MAIN;</details><img src=x>␊# [x](y)` |\n",
    ] {
        assert!(markdown.contains(cell), "{cell}{markdown}");
    }
}

#[test]
fn markdown_fits_a_comment_and_keeps_the_verdict() {
    let long = |side: &str| named((0..300).map(|n| format!("{side}{n}{}", "解".repeat(500))));
    let (old, new) = (long("old"), long("new"));
    let comparison = Comparison::new(&old, &new, 0.0);
    let mut report = report(&comparison, false);
    report.cutoff_percent = Some(0.0);
    report.gate = Some(Gate {
        limit_percent: 0.0,
        negligible_percent: 0.0,
    });
    let markdown = report.markdown();
    assert!(markdown.len() < 65_536 && markdown.contains("### The gate FAILED"));
    assert!(markdown.contains("Too long for a comment"));
}

#[test]
fn every_file_is_known_again_and_every_graph_is_well_formed() {
    let (old, new) = (fixtures::interpreter(), fixtures::awkward());
    let comparison = Comparison::new(&old, &new, DEFAULT_DRIFT_PERCENT);
    for is_inverted in [false, true] {
        for (name, content) in report(&comparison, is_inverted).files().unwrap() {
            assert!(file_names().any(|known| known == name));
            assert!(
                crate::view::starts_a_file(&content[..content.len().min(1024)]),
                "{name}"
            );
            let text = String::from_utf8(content).unwrap();
            assert!(!text.contains('\x1b'), "{name}");
            if name.ends_with(".svg") {
                let options = roxmltree::ParsingOptions {
                    allow_dtd: true,
                    ..Default::default()
                };
                roxmltree::Document::parse_with_options(&text, options).unwrap();
            }
        }
    }
}

#[test]
fn a_metric_of_one_side_is_noted_and_not_compared() {
    let (old, new) = (fixtures::interpreter(), fixtures::server());
    let text = report(&Comparison::new(&old, &new, 0.0), false).text();
    assert!(
        text.contains("the old run did not measure them: wall."),
        "{text}"
    );
    assert!(!text.contains("Wall time"), "{text}");
}
